"""A timeline player hands over a timeline's commands as they fall due."""

from synthaudio.runtime.commands import Command, Play
from synthaudio.runtime.core.time import BarBeat, Moment
from synthaudio.runtime.sequencer.ending import Ending
from synthaudio.runtime.sequencer.event_queue import REQUESTS, SCENE_TIMELINE, NextEntry, Rank
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.score import Timeline, TimelineEntry
from synthaudio.runtime.sequencer.transport import Transport

AFTER_ANY_TIMELINE = 2**40  # the order of a request, among what falls on one frame


class TimelinePlayer:
    """A timeline counts from the moment at which it begins."""

    last_frame: int  # where it will end if the tempo holds
    first_beat: BarBeat
    _first_frame: int
    _owner: int
    _transport: Transport
    _ending: Ending
    _timeline: Timeline
    _left: int

    def __init__(self, owner: int, transport: Transport, ending: Ending) -> None:
        self._owner, self._transport, self._ending, self.last_frame = owner, transport, ending, 0
        self._first_frame, self.first_beat = transport.frame, BarBeat(1, 0)

    @property
    def seconds(self) -> float:
        return (self._transport.frame - self._first_frame) / self._transport.clock.rate

    def begin(self, timeline: Timeline) -> None:
        transport, clock = self._transport, self._transport.clock
        self._timeline, self._left, self.last_frame = timeline, timeline.entries, 0
        self._first_frame, self.first_beat = transport.frame, clock.bar_beat(transport.position)
        transport.tally(timeline.entries // 100)
        for index, queue in enumerate(timeline.queues):
            self._offer(index, 0)
            self.last_frame = max(self.last_frame, clock.frame_of(self._moment_of(queue[-1])))

    def resume(self, timeline: Timeline, seconds: float, first_beat: BarBeat, plays: Plays) -> None:
        """Go on as if it had begun so long ago. Sounds that it would be holding begin now."""
        transport = self._transport
        transport.queue.cancel(self._owner)
        self._first_frame = transport.frame - transport.clock.frames(seconds)
        self._timeline, self.first_beat, self._left = timeline, first_beat, 0
        for index, queue in enumerate(timeline.queues):
            if (first := self._first_to_come(queue)) < len(queue):
                self._left += len(queue) - first
                self._offer(index, first)
        for start, end in timeline.held:
            command = start.command
            if self._is_past(start) and not (end and self._is_past(end)):
                assert isinstance(command, Play)
                plays.play(command, is_written=True)
        if not self._left:
            self._ending.finish(self._owner)

    def _first_to_come(self, queue: list[TimelineEntry]) -> int:
        low, high = 0, len(queue)
        while low < high:
            if self._is_past(queue[middle := (low + high) >> 1]):
                low = middle + 1
            else:
                high = middle
        return low

    def _is_past(self, entry: TimelineEntry) -> bool:
        return self._transport.clock.frame_of(self._moment_of(entry)) < self._transport.frame

    def take(self, due: NextEntry) -> Command:
        queue = self._timeline.queues[due.queue]
        self._transport.tally()
        self._left -= 1
        if due.number + 1 < len(queue):  # before it is obeyed, so that a new scene can cancel it
            self._offer(due.queue, due.number + 1)
        elif not self._left:
            self._ending.finish(self._owner)
        return queue[due.number].command

    def _offer(self, queue: int, number: int) -> None:
        entry, owner = self._timeline.queues[queue][number], self._owner
        rank = Rank.SCENE if owner == SCENE_TIMELINE else Rank.COMMAND
        order = entry.order + AFTER_ANY_TIMELINE * (owner == REQUESTS)
        action = NextEntry(owner, queue, number)
        self._transport.queue.add(self._moment_of(entry), rank, action, owner, order)

    def _moment_of(self, entry: TimelineEntry) -> Moment:
        return self._transport.moment_after(entry.at, self._first_frame, self.first_beat)
