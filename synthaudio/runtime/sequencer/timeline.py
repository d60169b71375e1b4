"""A timeline player hands over a timeline's commands as they fall due."""

from synthaudio.runtime.commands import Command
from synthaudio.runtime.core.time import BarBeat, Moment
from synthaudio.runtime.sequencer.ending import Ending
from synthaudio.runtime.sequencer.event_queue import MAIN_TIMELINE, NextEntry, Rank
from synthaudio.runtime.sequencer.score import Timeline, TimelineEntry
from synthaudio.runtime.sequencer.transport import Transport


class TimelinePlayer:
    """A timeline counts from the moment at which it begins."""

    last_frame: int  # where it will end if the tempo holds
    _owner: int
    _transport: Transport
    _ending: Ending
    _timeline: Timeline
    _left: int
    _first_frame: int
    _first_beat: BarBeat

    def __init__(self, owner: int, transport: Transport, ending: Ending) -> None:
        self._owner, self._transport, self._ending, self.last_frame = owner, transport, ending, 0

    def begin(self, timeline: Timeline) -> None:
        transport, clock = self._transport, self._transport.clock
        self._timeline, self._left, self.last_frame = timeline, timeline.entries, 0
        self._first_frame, self._first_beat = transport.frame, clock.bar_beat(transport.position)
        transport.tally(timeline.entries // 100)
        for index, queue in enumerate(timeline.queues):
            self._offer(index, 0)
            self.last_frame = max(self.last_frame, clock.frame_of(self._moment_of(queue[-1])))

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
        rank = Rank.COMMAND if owner == MAIN_TIMELINE else Rank.SCENE
        action = NextEntry(owner, queue, number)
        self._transport.queue.add(self._moment_of(entry), rank, action, owner, entry.order)

    def _moment_of(self, entry: TimelineEntry) -> Moment:
        at, first, transport = entry.at, self._first_beat, self._transport
        if isinstance(at, BarBeat):
            return BarBeat(at.bar + first.bar - 1, at.beats + first.beats)
        return self._first_frame + transport.clock.frames(transport.params.read(at))
