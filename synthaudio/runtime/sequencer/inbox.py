"""Requests from outside wait in the inbox until their time comes."""

from synthaudio.compiler.subset.library import Region, Wide
from synthaudio.runtime.commands import (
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
    Stop,
    Timing,
    TurnLayer,
    TurnVoice,
    voice_of,
)
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.scene_requests import SceneRequests
from synthaudio.runtime.sequencer.scenes import Scenes
from synthaudio.runtime.sequencer.slots import Slot, Slots
from synthaudio.runtime.sequencer.transport import Transport
from synthaudio.runtime.snapshot import Asker, Coming


class Inbox:
    """The inbox gives each request a slot, and decides what it does when it falls due."""

    slots: Slots
    scene_requests: SceneRequests
    _unborn: Table[Slot]  # the plays that are waiting, by voice
    _settings: Table[Slot]  # what was asked for while the clock stood still, by subject
    _transport: Transport
    _plays: Plays

    def __init__(self, transport: Transport, plays: Plays, scenes: Scenes, region: Region) -> None:
        self._transport, self._plays, self.slots = transport, plays, Slots(transport, region)
        self.scene_requests = SceneRequests(transport, self.slots, scenes)
        self._unborn, self._settings = Table[Slot](), Table[Slot]()

    def submit(self, request: Request, is_paused: bool) -> None:
        """Queue a request.

        During a pause, a setting replaces any earlier one of the same thing, so that none pile up.
        """
        command, at = request.command, request.at
        subject = _subject_of(command, at) if is_paused and isinstance(at, Timing) else NONE
        if earlier := self._settings.get(subject):
            if not isinstance(command, Enter):  # asking again for a scene does nothing
                earlier.request = request
            return
        if isinstance(command, Enter | Seek | Restore):  # what follows it must stay after it
            self._settings.clear()
        self._transport.prepare_for(command)
        slot = self.slots.new(request, Asker.GAME)
        if isinstance(command, Play):
            slot.params.clear()
            for override in command.params:
                slot.params.append(override)
            slot.request = request._replace(command=command._replace(params=slot.params))
            if command.voice:
                self._unborn.put(command.voice, slot)
        if subject != NONE:
            self._settings.put(subject, slot)
        self.queue(slot)

    def queue(self, slot: Slot) -> None:
        """Queue a request. One for a scene is looked at straight away, as it may replace others."""
        command, at, _ = slot.request
        self.slots.queue(
            slot, self.slots.moment_of(Timing.NOW if isinstance(command, Enter) else at)
        )

    def pop(self, slot: Slot) -> Command | None:
        """Return the command that has fallen due, unless it has nothing left to act on."""
        command, slots = slot.request.command, self.slots
        self._settings.clear()
        if not slot.is_waiting:  # it has been replaced
            slots.free(slot)
            return None
        if isinstance(command, Enter):
            return self.scene_requests.advance(slot, command)
        voice = voice_of(command)
        unborn = self._unborn.get(voice)
        amends = unborn is not None and not isinstance(command, Play)
        if unborn and amends and not isinstance(command, Release | Stop | Move | SetVoice):
            slots.queue(slot, unborn.moment)  # it has to wait for its voice
            return None
        slots.free(slot)
        self._unborn.pop(voice)
        if unborn and amends:
            self._amend(unborn, command)
        elif voice and not unborn and not self._plays.named.has(voice):
            return None
        slots.report(slot, amends)
        return None if amends else command

    def _amend(self, slot: Slot, command: Command) -> None:
        """Apply a command to a play that is still waiting. A release or a stop cancels the play."""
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

    def follow_jump(self, distance: Wide, coming: list[Coming], is_seek: bool) -> None:
        """Queue the game's requests again after a jump, and cancel the preset's own."""
        slots, scene_requests = self.slots, self.scene_requests
        scene_requests.drop(is_seek)
        for slot in slots.all:
            if slot.asker != Asker.GAME:
                slots.cancel(slot)
        slots.unqueue_all()
        for slot in slots.all:
            if slot.is_waiting and isinstance(slot.request.command, Enter):
                slots.queue(slot, scene_requests.moment_after_jump(slot, distance))
            elif slot.is_waiting:
                self.queue(slot)
        scene_requests.resume(coming)


def _subject_of(command: Command, at: Timing) -> int:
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
            return 6 + 16 * (at + 2 * command.scene)
        case TurnLayer():
            return 7 + 16 * (command.dial + 8 * command.layer)
        case TurnVoice():
            return 8 + 16 * (command.dial + 8 * command.voice)
    return NONE
