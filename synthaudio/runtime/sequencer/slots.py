"""Each request that waits has a slot, and a place in the event queue."""

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.commands import At, Override, Request, Timing
from synthaudio.runtime.core.time import BarBeat, Beats, Moment
from synthaudio.runtime.cues import NONE, Obeyed
from synthaudio.runtime.sequencer.event_queue import INBOX, Rank, RequestDue
from synthaudio.runtime.sequencer.timeline import AFTER_ANY_TIMELINE
from synthaudio.runtime.sequencer.transport import Transport
from synthaudio.runtime.snapshot import Asker


class Slot:
    """A slot holds one request, and its own copy of a play's params."""

    index: int
    serial: int  # it counts the requests that have come
    order: int  # among what falls on one frame
    asker: Asker
    request: Request
    moment: Moment
    params: list[Override]
    is_waiting: bool

    def __init__(self, index: int) -> None:
        self.index = index
        self.params = []


class Slots:
    """This is a pool of slots, which are used again once they are free."""

    all: list[Slot]
    waiting: int
    _free: list[int]
    _serial: int
    _transport: Transport
    _region: Region

    def __init__(self, transport: Transport, region: Region) -> None:
        self._transport, self._region, self._serial, self.waiting = transport, region, 0, 0
        self.all = []
        self._free = []

    def new(self, request: Request, asker: Asker) -> Slot:
        if not self._free:
            self._free.append(len(self.all))
            with self._region:
                self.all.append(Slot(len(self.all)))
        slot = self.all[self._free.pop()]
        slot.serial = self._serial = self._serial + 1
        slot.order = AFTER_ANY_TIMELINE + slot.serial
        slot.request, slot.asker, slot.is_waiting = request, asker, True
        self.waiting += 1
        return slot

    def queue(self, slot: Slot, moment: Moment) -> None:
        slot.moment = moment
        self._transport.queue.add(moment, Rank.COMMAND, RequestDue(slot.index), INBOX, slot.order)

    def cancel(self, slot: Slot) -> None:
        """Cancel a request. Its slot stays in the event queue, and is freed when it falls due."""
        self.waiting -= slot.is_waiting
        slot.is_waiting = False

    def free(self, slot: Slot) -> None:
        self.cancel(slot)
        self._free.append(slot.index)

    def unqueue_all(self) -> None:
        self._transport.queue.cancel(INBOX)
        self._free.clear()
        for slot in self.all:
            if not slot.is_waiting:
                self._free.append(slot.index)

    def moment_of(self, at: At) -> Moment:
        clock, frame = self._transport.clock, self._transport.frame
        match at:
            case Timing():
                return frame
            case Beats():
                return clock.bar_beat(clock.next_multiple(frame, at))
            case BarBeat():
                return at
        return clock.frames(at)

    def report(self, slot: Slot, is_deferred: bool) -> None:
        """Cue the news that a request has been obeyed, which a take needs."""
        transport, moment = self._transport, slot.moment
        time: BarBeat | None = None
        if isinstance(moment, BarBeat) and transport.clock.frame_of(moment) == transport.frame:
            time = moment
        if (number := slot.request.number) != NONE:
            transport.cues.append(Obeyed(transport.frame, number, time, is_deferred))
