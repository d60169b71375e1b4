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
    Quantum,
    Release,
    Request,
    Set,
    SetTempo,
    SetVoice,
    voice_of,
)
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import BarBeat, Moment
from synthaudio.runtime.cues import NONE, Obeyed
from synthaudio.runtime.sequencer.event_queue import Rank, RequestDue
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.transport import Transport

_AFTER_ANY_TIMELINE = 2**40


class Slot:
    """A slot holds one waiting request, and its own copy of a play's params."""

    request: Request
    moment: Moment
    params: list[Override]
    is_waiting: bool

    def __init__(self) -> None:
        self.params = []


class Inbox:
    slots: list[Slot]
    _free: list[int]
    _unborn: Table[Slot]  # the plays that are waiting, by voice
    _settings: Table[Slot]  # what was asked for while the clock stood still, by subject
    _transport: Transport
    _plays: Plays
    _region: Region

    def __init__(self, transport: Transport, plays: Plays, region: Region) -> None:
        self._transport, self._plays, self._region = transport, plays, region
        self._unborn, self._settings = Table[Slot](), Table[Slot]()
        self.slots = []
        self._free = []

    def submit(self, request: Request, is_paused: bool) -> None:
        """While paused, a setting replaces an earlier one of its subject, so that none pile up."""
        command = request.command
        subject = _subject_of(command) if is_paused and _is_now(request.at) else NONE
        if earlier := self._settings.get(subject):
            if not isinstance(command, Enter):  # asking again for a scene does nothing
                earlier.request = request
            return
        if isinstance(command, Enter):  # it sets faders, so what follows must stay after it
            self._settings.clear()
        index = self._free_slot()
        slot = self.slots[index]
        slot.request, slot.moment, slot.is_waiting = request, self._moment_of(request.at), True
        if isinstance(command, Play):
            slot.params.clear()
            for override in command.params:
                slot.params.append(override)
            slot.request = request._replace(command=command._replace(params=slot.params))
            if command.voice:
                self._unborn.put(command.voice, slot)
        if subject != NONE:
            self._settings.put(subject, slot)
        due = RequestDue(index)
        self._transport.queue.add(slot.moment, Rank.COMMAND, due, order=_AFTER_ANY_TIMELINE)

    def _free_slot(self) -> int:
        if self._free:
            return self._free.pop()
        with self._region:
            self.slots.append(Slot())
        return len(self.slots) - 1

    def _moment_of(self, at: At) -> Moment:
        clock, frame = self._transport.clock, self._transport.frame
        if not isinstance(at, Quantum):
            return at if isinstance(at, BarBeat) else clock.frames(at)
        if _is_now(at):
            return frame
        quantum: Quantum = at
        spacing = clock.meter.beat if quantum == Quantum.BEAT else clock.meter.bar
        return clock.bar_beat(clock.next_line(frame, spacing))

    def take(self, due: RequestDue) -> Command | None:
        """Return the command that has fallen due, unless it has nothing left to act on."""
        slot, transport = self.slots[due.slot], self._transport
        command, moment = slot.request.command, slot.moment
        voice, slot.is_waiting = voice_of(command), False
        self._free.append(due.slot)
        self._settings.clear()
        unborn = self._unborn.pop(voice)
        amends = unborn is not None and not isinstance(command, Play)
        if unborn and amends:
            self._amend(unborn, command)
        elif voice and not unborn and not self._plays.named.has(voice):
            return None
        is_on_time = (
            isinstance(moment, BarBeat) and transport.clock.frame_of(moment) == transport.frame
        )
        time: BarBeat | None = moment if isinstance(moment, BarBeat) and is_on_time else None
        transport.cues.append(Obeyed(transport.frame, slot.request.number, time, amends))
        return None if amends else command

    def _amend(self, slot: Slot, command: Command) -> None:
        """A command for a voice that is still to begin changes how it begins, or cancels it."""
        play = slot.request.command
        assert isinstance(play, Play)
        if isinstance(command, Release):
            return
        self._unborn.put(play.voice, slot)
        if isinstance(command, Move):
            slot.request = slot.request._replace(command=play._replace(position=command.position))
        elif isinstance(command, SetVoice):
            scope = self._transport.score.sounds[play.sound].scope
            control = scope.controls.item(scope.index_of_name(command.name))
            for index in range(len(slot.params) - 1, -1, -1):
                if slot.params[index].control == control:
                    del slot.params[index]
            slot.params.append(Override(control, command.value))


def _is_now(at: At) -> bool:
    match at:
        case Quantum():
            return at == Quantum.NOW
    return False


def _subject_of(command: Command) -> int:
    """Return a number that is equal for commands which set the same thing, or else `NONE`."""
    match command:
        case Listen():
            return 0
        case SetTempo():
            return 1
        case Set():
            return 2 + 8 * command.control
        case Fade():
            return 3 + 8 * command.layer
        case Move():
            return 4 + 8 * command.voice
        case SetVoice():
            return 5 + 8 * (command.name + (command.voice << 20))
        case Enter():
            return 6 + 8 * command.scene
    return NONE
