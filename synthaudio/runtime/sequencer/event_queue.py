"""The event queue holds what the sequencer has still to do, in the order in which it falls due."""

from enum import IntEnum
from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.commands import Ask, Set
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.core.time import BarBeat, Meter, Moment, Ticks
from synthaudio.runtime.sequencer.clock import Clock

# An action can be cancelled through its owner, which is one of these or the number of a track.
NOBODY, OUTER_PRESET, MAIN_TIMELINE, SCENE_TIMELINE = -1, -2, -3, -4
REQUESTS, INBOX, BEATS, TEMPOS, METERS = -5, -6, -7, -8, -9


class Rank(IntEnum):
    """Actions that fall on one frame are carried out in the order of their ranks."""

    STOP = 0  # what lasted until this frame is over
    COMMAND = 1
    SCENE = 2  # a scene's timeline follows commands, so leaving on this frame cancels it
    END = 3
    NOTE = 4


class NextStep(NamedTuple):
    track: int


class TrackEntry(NamedTuple):
    track: int


class NextEntry(NamedTuple):
    """An entry of a timeline is due. If `queue` is `NONE`, the lone instrument's note is."""

    timeline: int
    queue: int
    number: int


class NextBeat(NamedTuple):
    position: Wide


class NextTempo(NamedTuple):
    position: Wide


class RequestDue(NamedTuple):
    slot: int


class PassedOn(NamedTuple):
    """This command comes from the preset that is playing this one."""

    command: Set | Ask


class FollowOuter(NamedTuple):
    """The preset that is playing this one has changed its tempo or key."""

    tempo: float | None
    key: float


class MeterChange(NamedTuple):
    bar_line: Wide
    meter: Meter


class Finished(NamedTuple):
    """A track has been through its passes, or a fade, whose owner is `NOBODY`, has arrived."""

    owner: int


class End(NamedTuple):
    """The piece ends. With `only_if_due`, it does so only if it is still waiting for nothing."""

    closes_all_gates: bool = False
    only_if_due: bool = False


_Music = NextStep | TrackEntry | NextBeat | NextTempo | MeterChange
Action = _Music | NextEntry | RequestDue | PassedOn | FollowOuter | Finished | End


class _Entry(NamedTuple):
    frame: int
    tie_break: tuple[Rank, int, int]
    moment: Moment
    action: Action
    owner: int

    def precedes(self, other: "_Entry") -> bool:
        if self.frame != other.frame:
            return self.frame < other.frame
        return self.tie_break < other.tie_break


class EventQueue:
    """The event queue is a binary heap of actions. `frame` is the sequencer's present."""

    frame: int
    order: int  # of the action that is being carried out
    _clock: Clock
    _moment: Moment  # of the action that is being carried out
    _heap: list[_Entry]
    _added: int

    def __init__(self, clock: Clock, frame: int) -> None:
        self._clock, self.frame, self._moment, self._added = clock, frame, frame, 0
        self.order = 0
        self._heap = []

    @property
    def count(self) -> int:
        return len(self._heap)

    @property
    def position(self) -> Wide:
        """Return the present in ticks. It is exact if the present action had a musical time."""
        moment = self._moment
        if self._clock.frame_of(moment) >= self.frame:
            match moment:
                case Ticks():
                    return moment.position
                case BarBeat():
                    return self._clock.position_of(moment)
        return self._clock.position(self.frame)

    def add(
        self, moment: Moment, rank: Rank, action: Action, owner: int = NOBODY, order: int = 0
    ) -> None:
        """Add an action. One whose moment is already past happens at once."""
        frame, heap = max(self._clock.frame_of(moment), self.frame), self._heap
        entry, index = _Entry(frame, (rank, order, self._added), moment, action, owner), len(heap)
        self._added += 1
        heap.append(entry)
        while index and entry.precedes(heap[parent := index - 1 >> 1]):
            heap[index], index = heap[parent], parent
        heap[index] = entry

    @property
    def next_frame(self) -> int:
        return self._heap[0].frame if self._heap else NEVER

    def move_to(self, frame: int) -> None:
        self.frame, self._moment = frame, frame

    def pin(self, position: Wide) -> None:
        """Fix the present position, after the bar lines or the clock have been moved."""
        self._moment = Ticks(position)

    def next_before(self, until: int, last_rank: Rank) -> Action | None:
        """Move on to the next action and return it, if it comes before that frame and that rank."""
        if self.next_frame >= until or self._heap[0].tie_break[0] > last_rank:
            return None
        first = self._heap[0]
        self._remove(0)
        self._sink(0)
        self.frame, self._moment, self.order = first.frame, first.moment, first.tie_break[1]
        return first.action

    def cancel(self, owner: int) -> None:
        self._filter(owner, False)

    def cancel_all_but(self, owner: int) -> None:
        self._filter(owner, True)

    def retime(self) -> None:
        """Work out each action's frame again, after a change of tempo or meter."""
        for index, entry in enumerate(self._heap):
            frame = max(self._clock.frame_of(entry.moment), self.frame)
            self._heap[index] = entry._replace(frame=frame)
        self._reorder()

    def _filter(self, owner: int, keeps_it: bool) -> None:
        for index in range(len(self._heap) - 1, -1, -1):
            if (self._heap[index].owner == owner) != keeps_it:
                self._remove(index)
        self._reorder()

    def _remove(self, index: int) -> None:
        self._heap[index] = self._heap[-1]
        self._heap.pop()

    def _reorder(self) -> None:
        for index in range(len(self._heap) // 2 - 1, -1, -1):
            self._sink(index)

    def _sink(self, index: int) -> None:
        heap = self._heap
        while (child := 2 * index + 1) < len(heap):
            child += child + 1 < len(heap) and heap[child + 1].precedes(heap[child])
            if not heap[child].precedes(heap[index]):
                return
            heap[index], heap[child] = heap[child], heap[index]
            index = child
