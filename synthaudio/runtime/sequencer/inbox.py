"""Requests from outside wait in the inbox until their time comes."""

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.commands import (
    At,
    Command,
    Enter,
    Fade,
    Listen,
    Move,
    Override,
    Play,
    Release,
    Request,
    Restore,
    Seek,
    Set,
    SetTempo,
    SetVoice,
    Span,
    Stop,
    Timing,
    TurnLayer,
    TurnVoice,
    voice_of,
)
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import BarBeat, Beats, Moment, Ticks
from synthaudio.runtime.cues import NONE, Obeyed
from synthaudio.runtime.sequencer.event_queue import INBOX, MAIN_TIMELINE, Rank, RequestDue
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.scenes import Scenes
from synthaudio.runtime.sequencer.timeline import AFTER_ANY_TIMELINE
from synthaudio.runtime.sequencer.transport import Transport
from synthaudio.runtime.snapshot import SceneState


class Slot:
    """A slot holds one waiting request, and its own copy of a play's params."""

    index: int
    serial: int  # it counts the requests that have come
    request: Request
    moment: Moment
    params: list[Override]
    is_waiting: bool
    transition: int  # which a request for a scene follows, once that is known
    is_bridging: bool  # whether that transition's bridge is playing

    def __init__(self, index: int) -> None:
        self.index = index
        self.params = []


class Inbox:
    slots: list[Slot]
    _free: list[int]
    _unborn: Table[Slot]  # the plays that are waiting, by voice
    _settings: Table[Slot]  # what was asked for while the clock stood still, by subject
    _scene_requests: list[Slot]
    _serial: int
    _taken: int  # the serial of the request that was taken last
    _transport: Transport
    _plays: Plays
    _scenes: Scenes
    _region: Region

    def __init__(self, transport: Transport, plays: Plays, scenes: Scenes, region: Region) -> None:
        self._transport, self._plays, self._scenes, self._region = transport, plays, scenes, region
        self._unborn, self._settings = Table[Slot](), Table[Slot]()
        self._serial = self._taken = 0
        self.slots = []
        self._free = []
        self._scene_requests = []

    @property
    def waiting(self) -> int:
        return len(self.slots) - len(self._free)

    def submit(self, request: Request, is_paused: bool) -> None:
        """While paused, a setting replaces an earlier one of its subject, so that none pile up."""
        command, transport = request.command, self._transport
        subject = _subject_of(command) if is_paused and isinstance(request.at, Timing) else NONE
        if earlier := self._settings.get(subject):
            if not isinstance(command, Enter):  # asking again for a scene does nothing
                earlier.request = request
            return
        if isinstance(command, Enter | Seek | Restore):  # what follows it must stay after it
            self._settings.clear()
        transport.prepare_for(command)
        slot = self._new_slot(request)
        if isinstance(command, Play):
            slot.params.clear()
            for override in command.params:
                slot.params.append(override)
            slot.request = request._replace(command=command._replace(params=slot.params))
            if command.voice:
                self._unborn.put(command.voice, slot)
        if subject != NONE:
            self._settings.put(subject, slot)
        self._queue(slot, self._moment_of(request.at))
        if isinstance(command, Enter):
            self._scene_requests.append(slot)
            if not isinstance(request.at, Timing):
                self._replace_earlier(slot)
        is_first = transport.frame == transport.opening.origin and isinstance(request.at, Timing)
        if is_first and isinstance(command, Seek | Restore):  # so the opening is never heard
            transport.queue.cancel(MAIN_TIMELINE)

    def _new_slot(self, request: Request) -> Slot:
        if not self._free:
            self._free.append(len(self.slots))
            with self._region:
                self.slots.append(Slot(len(self.slots)))
        slot = self.slots[self._free.pop()]
        slot.serial = self._serial = self._serial + 1
        slot.request, slot.is_waiting = request, True
        slot.transition, slot.is_bridging = NONE, False
        return slot

    def _queue(self, slot: Slot, moment: Moment) -> None:
        slot.moment, order = moment, AFTER_ANY_TIMELINE + slot.serial
        self._transport.queue.add(moment, Rank.COMMAND, RequestDue(slot.index), INBOX, order)

    def _moment_of(self, at: At) -> Moment:
        clock, frame = self._transport.clock, self._transport.frame
        match at:
            case Timing():
                return frame
            case Beats():
                return clock.bar_beat(clock.next_multiple(frame, at))
            case BarBeat():
                return at
        return clock.frames(at)

    def seek_in(self, due: RequestDue) -> Seek | None:
        command = self.slots[due.slot].request.command
        return command if isinstance(command, Seek) else None

    def put_off(self, due: RequestDue, frame: int) -> None:
        self._queue(self.slots[due.slot], frame)

    def take(self, due: RequestDue) -> Command | None:
        """Return the command that has fallen due, unless it has nothing left to act on."""
        slot = self.slots[due.slot]
        command, self._taken = slot.request.command, slot.serial
        self._settings.clear()
        if isinstance(command, Enter):
            return self._take_scene(slot, command)
        voice = voice_of(command)
        unborn = self._unborn.get(voice)
        amends = unborn is not None and not isinstance(command, Play)
        if unborn and amends and not isinstance(command, Release | Stop | Move | SetVoice):
            self._queue(slot, unborn.moment)  # it has to wait for its voice
            return None
        self._free_up(slot)
        self._unborn.pop(voice)
        if unborn and amends:
            self._amend(unborn, command)
        elif voice and not unborn and not self._plays.named.has(voice):
            return None
        self._report(slot, amends, NONE)
        return None if amends else command

    def _free_up(self, slot: Slot) -> None:
        slot.is_waiting = False
        self._free.append(slot.index)

    def _report(self, slot: Slot, amends: bool, scene: int) -> None:
        transport, moment = self._transport, slot.moment
        time: BarBeat | None = None
        if isinstance(moment, BarBeat) and transport.clock.frame_of(moment) == transport.frame:
            time = moment
        if (number := slot.request.number) != NONE:
            cue = Obeyed(transport.frame, number, time, amends, scene, slot.transition)
            transport.cues.append(cue)

    def _amend(self, slot: Slot, command: Command) -> None:
        """A command for a voice that is still to begin changes how it begins, or cancels it."""
        play = slot.request.command
        assert isinstance(play, Play)
        sound = self._transport.sound(play.sound)
        if isinstance(command, Release | Stop) or not sound:
            return
        self._unborn.put(play.voice, slot)
        if isinstance(command, Move):
            slot.request = slot.request._replace(command=play._replace(position=command.position))
        elif isinstance(command, SetVoice):
            control = sound.scope.controls.item(sound.scope.index_of_name(command.name))
            for index in range(len(slot.params) - 1, -1, -1):
                if slot.params[index].control == control:
                    del slot.params[index]
            slot.params.append(Override(control, command.value))

    # Requests for scenes

    def _take_scene(self, slot: Slot, command: Enter) -> Enter | None:
        at = slot.request.at
        if slot.is_waiting and isinstance(at, Timing) and slot.transition == NONE:
            if at == Timing.TRANSITION and self._is_bridging_to(command.scene):
                self._drop(slot)
            else:
                self._replace_earlier(slot)
                if at == Timing.TRANSITION and self._set_out(slot, command):
                    return None
        if not slot.is_waiting:  # it has been replaced
            self._free.append(slot.index)
            return None
        if slot.transition != NONE:
            transition = self._transport.score.transitions[slot.transition]
            command = command if _is_given(command.fade) else Enter(command.scene, transition.fade)
            if transition.via != NONE and not slot.is_bridging:
                self._report(slot, False, transition.via)
                slot.is_bridging = True
                self._queue(slot, self._end_of(transition.length))
                return Enter(transition.via, command.fade)
        self._report(slot, False, command.scene)
        self._drop(slot)
        self._free.append(slot.index)
        return command

    def _set_out(self, slot: Slot, command: Enter) -> bool:
        """Wait for the time that a transition names, and say whether there is one."""
        if command.scene != self._scenes.present:
            slot.transition = self._scenes.transition_to(command.scene)
        if slot.transition != NONE:
            self._queue(
                slot, self._moment_of(self._transport.score.transitions[slot.transition].at)
            )
            if self._scene_requests[-1] is not slot:  # a later one came on the same frame
                self._replace_earlier(self._scene_requests[-1])
        return slot.transition != NONE

    def _end_of(self, length: Span) -> Moment:
        transport = self._transport
        if isinstance(length, Beats):
            return Ticks(transport.position + length.ticks(transport.clock.meter))
        return transport.after(transport.params.read(length))

    def _is_bridging_to(self, scene: int) -> bool:
        return any(slot.is_bridging and _scene_of(slot) == scene for slot in self._scene_requests)

    def _replace_earlier(self, new: Slot) -> None:
        """Drop what a new request overrules. One for a set time that comes first is left alone."""
        clock, now = self._transport.clock, self._transport.frame
        for index in range(len(self._scene_requests) - 1, -1, -1):
            old = self._scene_requests[index]
            frame, at = clock.frame_of(old.moment), old.request.at
            is_overruled = isinstance(at, Timing | Beats) or frame >= clock.frame_of(new.moment)
            if old.serial < new.serial and is_overruled and frame > now:
                self._drop(old)

    def _drop(self, slot: Slot) -> None:
        slot.is_waiting = False
        for index in range(len(self._scene_requests) - 1, -1, -1):
            if self._scene_requests[index] is slot:
                del self._scene_requests[index]

    def coming_scene(self) -> tuple[int, BarBeat | None]:
        """Return the scene that was last asked for, if it waits, and its time if it has one."""
        time: BarBeat | None = None
        if not self._scene_requests:
            return NONE, time
        slot, clock = self._scene_requests[-1], self._transport.clock
        if slot.transition == NONE or slot.is_bridging:
            time = clock.bar_beat(clock.position(clock.frame_of(slot.moment)))
        return _scene_of(slot), time

    def follow_jump(self, state: SceneState) -> None:
        """The music has jumped. Earlier requests for scenes go, and quanta are found anew."""
        self._transport.queue.cancel(INBOX)
        for index in range(len(self._scene_requests) - 1, -1, -1):
            if self._scene_requests[index].serial < self._taken:
                self._drop(self._scene_requests[index])
        self._free.clear()
        for slot in self.slots:
            at = slot.request.at
            if not slot.is_waiting:
                self._free.append(slot.index)
            else:
                self._queue(slot, self._moment_of(at) if isinstance(at, Beats) else slot.moment)
        if state.coming != NONE and not self._scene_requests:
            due: At = Timing.TRANSITION
            if state.coming_at:
                due = state.coming_at
            self.submit(Request(Enter(state.coming, 0.0), due, NONE), False)


def _is_given(fade: Span) -> bool:
    return not isinstance(fade, float) or fade != 0


def _scene_of(slot: Slot) -> int:
    command = slot.request.command
    return command.scene if isinstance(command, Enter) else NONE


def _subject_of(command: Command) -> int:
    """Return a number that is equal for commands which set the same thing, or else `NONE`."""
    match command:
        case Listen():
            return 0
        case SetTempo():
            return 1
        case Set():
            return 2 + 16 * command.control
        case Fade():
            return 3 + 16 * command.layer
        case Move():
            return 4 + 16 * command.voice
        case SetVoice():
            return 5 + 16 * (command.name + (command.voice << 20))
        case Enter():
            return 6 + 16 * command.scene
        case TurnLayer():
            return 7 + 16 * (command.dial + 8 * command.layer)
        case TurnVoice():
            return 8 + 16 * (command.dial + 8 * command.voice)
    return NONE
