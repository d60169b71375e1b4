"""Requests for scenes wait here for their time, and for any transition that leads to them."""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.commands import At, Enter, Request, Span, Timing
from synthaudio.runtime.core.time import Beats, Moment, Ticks
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.scenes import Scenes
from synthaudio.runtime.sequencer.slots import Slot, Slots
from synthaudio.runtime.sequencer.transport import Transport
from synthaudio.runtime.snapshot import Asker, Coming, Wait


class _Waiting(NamedTuple):
    slot: Slot
    command: Enter
    wait: Wait
    transition: int


class SceneRequests:
    """This keeps the requests for scenes that are waiting, in the order of their times.

    A request comes here as soon as it is sent. All but the last are waiting for a set time.
    """

    _waiting: list[_Waiting]
    _slots: Slots
    _scenes: Scenes
    _transport: Transport

    def __init__(self, transport: Transport, slots: Slots, scenes: Scenes) -> None:
        self._transport, self._slots, self._scenes = transport, slots, scenes
        self._waiting = []

    def advance(self, slot: Slot, command: Enter) -> Enter | None:
        """Move a request one stage further, and return the scene to enter now, if any."""
        assert self._transport.score.scenes
        index = self._index_of(slot)
        if index == NONE:
            self._receive(slot, command)
            return None
        waiting = self._waiting[index]
        if waiting.wait == Wait.TRANSITION:
            transition = self._transport.score.transitions[waiting.transition]
            if transition.via != NONE:
                self._waiting[index] = waiting._replace(wait=Wait.BRIDGE)
                self._slots.queue(slot, self._end_of(transition.length))
                return Enter(transition.via, waiting.command.fade)
        del self._waiting[index]
        self._slots.report(slot, False)
        self._slots.free(slot)
        return waiting.command

    def _index_of(self, slot: Slot) -> int:
        for index, waiting in enumerate(self._waiting):
            if waiting.slot is slot:
                return index
        return NONE

    def _receive(self, slot: Slot, command: Enter) -> None:
        at, transition = slot.request.at, NONE
        self._slots.report(slot, True)
        if isinstance(at, Timing) and at == Timing.TRANSITION:
            if self._is_bridging_to(command.scene):
                self._slots.free(slot)
                return
            transition = self._scenes.transition_to(command.scene)
        wait = Wait.QUANTUM if isinstance(at, Timing | Beats) else Wait.TIME
        if transition != NONE:
            wait, fade = Wait.TRANSITION, command.fade
            if isinstance(fade, float) and not fade:
                command = Enter(command.scene, self._transport.score.transitions[transition].fade)
        waiting = _Waiting(slot, command, wait, transition)
        self._add(waiting, self._slots.moment_of(self._time_of(waiting)))

    def _is_bridging_to(self, scene: int) -> bool:
        return any(w.wait == Wait.BRIDGE and w.command.scene == scene for w in self._waiting)

    def _time_of(self, waiting: _Waiting) -> At:
        if waiting.transition == NONE:
            return waiting.slot.request.at
        return self._transport.score.transitions[waiting.transition].at

    def _add(self, new: _Waiting, moment: Moment) -> None:
        """Queue a request. It replaces all others, except those for a set time before its own."""
        clock = self._transport.clock
        while self._waiting:
            last = self._waiting[-1]
            if last.wait == Wait.TIME and clock.frame_of(last.slot.moment) < clock.frame_of(moment):
                break
            self._slots.cancel(self._waiting.pop().slot)
        self._waiting.append(new)
        self._slots.queue(new.slot, moment)

    def _end_of(self, length: Span) -> Moment:
        transport = self._transport
        if isinstance(length, Beats):
            return Ticks(transport.position + length.ticks(transport.clock.meter))
        return transport.after(transport.params.read(length))

    def describe(self, coming: list[Coming]) -> None:
        """Add each request that waits to a snapshot's list."""
        transport = self._transport
        for slot, command, wait, _ in self._waiting:
            fade, due = command.fade, transport.due_of(slot.moment)
            plain = _plain(fade, transport)
            coming.append(Coming(command.scene, plain, due, wait, slot.asker))

    def drop(self, keeps_games: bool) -> None:
        """Cancel every request that waits, or with `keeps_games` only the preset's own."""
        for index in range(len(self._waiting) - 1, -1, -1):
            if not (keeps_games and self._waiting[index].slot.asker == Asker.GAME):
                self._slots.cancel(self._waiting.pop(index).slot)

    def moment_after_jump(self, slot: Slot, distance: Wide) -> Moment:
        """Return when a request is due after a jump.

        One for a beat or a bar waits for the next, and a bridge plays for as long as it had left.
        """
        index, moment = self._index_of(slot), slot.moment
        if index == NONE or self._waiting[index].wait == Wait.TIME:
            return moment
        if self._waiting[index].wait != Wait.BRIDGE:
            return self._slots.moment_of(self._time_of(self._waiting[index]))
        if isinstance(moment, Ticks):
            return Ticks(moment.position + distance)
        return moment

    def resume(self, coming: list[Coming]) -> None:
        """Wait for what a snapshot was waiting for, unless the game has asked for another."""
        if self._waiting or not self._transport.score.scenes:
            return
        for scene, fade, due, wait, asker in coming:
            command = Enter(scene, fade)
            slot = self._slots.new(Request(command, Beats(1.0, True), NONE), asker)
            slot.order = -1
            transition = self._scenes.transition_to(scene) if wait == Wait.TRANSITION else NONE
            found = Wait.QUANTUM if wait == Wait.TRANSITION and transition == NONE else wait
            self._add(_Waiting(slot, command, found, transition), self._transport.moment_of(due))


def _plain(fade: Span, transport: Transport) -> float | Beats:
    if isinstance(fade, Beats):
        return fade
    return transport.params.read(fade)
