"""A timeline player hands over a timeline's commands as they fall due."""

from synthaudio.runtime.commands import Command, Play, Restore, Seek
from synthaudio.runtime.core.formula import Formula
from synthaudio.runtime.core.time import BarBeat, Moment, is_held
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.ending import Ending
from synthaudio.runtime.sequencer.event_queue import REQUESTS, SCENE_TIMELINE, NextEntry, Rank
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.saved_params import SavedParams
from synthaudio.runtime.sequencer.score import Timeline, TimelineEntry
from synthaudio.runtime.sequencer.transport import Transport
from synthaudio.runtime.snapshot import Progress

AFTER_ANY_TIMELINE = 2**40  # the order of a request, among what falls on one frame


class TimelinePlayer:
    """A timeline player puts entries in the event queue. Their times count from `begin`."""

    last_frame: int  # where it will end if the tempo holds
    _first_beat: BarBeat
    _began_with: SavedParams  # of the params, which its times may depend on
    _first_frame: int
    _owner: int
    _transport: Transport
    _ending: Ending
    _timeline: Timeline
    _left: int

    def __init__(self, owner: int, transport: Transport, ending: Ending) -> None:
        self._owner, self._transport, self._ending, self.last_frame = owner, transport, ending, 0
        self._first_frame, self._first_beat = transport.frame, BarBeat(1, 0)
        self._began_with = SavedParams(transport.params)

    def progress(self) -> Progress:
        seconds = (self._transport.frame - self._first_frame) / self._transport.clock.rate
        return Progress(seconds, self._first_beat, self._began_with.values)

    def begin(self, timeline: Timeline) -> None:
        transport, clock = self._transport, self._transport.clock
        self._timeline, self._left, self.last_frame = timeline, timeline.entries, 0
        self._first_frame, self._first_beat = transport.frame, clock.bar_beat(transport.position)
        self._began_with.save(len(transport.score.ranges) * timeline.has_formulas)
        transport.tally(timeline.entries // 100)
        for index, queue in enumerate(timeline.queues):
            self._offer(index, 0)
            self.last_frame = max(self.last_frame, self._frame_of(queue[-1]))

    def resume(self, timeline: Timeline, progress: Progress, plays: Plays) -> None:
        """Start a timeline partway through. Sounds that it would be holding by then begin now."""
        transport = self._transport
        transport.queue.cancel(self._owner)
        self._first_frame = transport.frame - transport.clock.frames(progress.seconds)
        self._timeline, self._first_beat, self._left = timeline, progress.first_beat, 0
        self._began_with.save(len(transport.score.ranges) * timeline.has_formulas)
        self._began_with.amend(progress.params)
        for index, queue in enumerate(timeline.queues):
            if (first := self._first_to_come(queue)) < len(queue):
                self._left += len(queue) - first
                self._offer(index, first)
        for entries in timeline.held:
            last = self._last_past(entries)
            if isinstance(last, Play) and is_held(transport.params.optional(last.gate)):
                plays.play(last, is_written=True)
        if self._left:
            self._ending.wait_for(self._owner)
        else:
            self._ending.finish(self._owner)

    def opens_with_jump(self) -> bool:
        """Tell whether the timeline has a seek or a restore on its first frame."""
        for queue in self._timeline.queues:
            for entry in queue:
                if self._frame_of(entry) > self._first_frame:
                    break
                if isinstance(entry.command, Seek | Restore):
                    return True
        return False

    def _last_past(self, entries: list[TimelineEntry]) -> Command | None:
        last = NONE
        for index, entry in enumerate(entries):
            is_later = last == NONE or self._frame_of(entry) >= self._frame_of(entries[last])
            if is_later and self._is_past(entry):
                last = index
        if last == NONE:
            return None
        return entries[last].command

    def _first_to_come(self, queue: list[TimelineEntry]) -> int:
        low, high = 0, len(queue)
        while low < high:
            if self._is_past(queue[middle := (low + high) >> 1]):
                low = middle + 1
            else:
                high = middle
        return low

    def _is_past(self, entry: TimelineEntry) -> bool:
        return self._frame_of(entry) < self._transport.frame

    def _frame_of(self, entry: TimelineEntry) -> int:
        return self._transport.clock.frame_of(self._moment_of(entry))

    def pop(self, due: NextEntry) -> Command:
        """Return the command that has fallen due, and queue the one after it."""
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
        if isinstance(entry.at, Formula):
            self._began_with.apply()
        moment = self._transport.moment_after(entry.at, self._first_frame, self._first_beat)
        self._began_with.unapply()
        return moment
