"""What is still to happen, in order of time."""

from collections.abc import Callable
from enum import IntEnum
from fractions import Fraction
from heapq import heapify, heappop, heappush
from itertools import count

from synthaudio.music.clock import BarBeat, Clock
from synthaudio.music.ratio import Ratio

# A frame, a bar and beat, or a position in quarter notes. All but the first follow the tempo.
Moment = int | BarBeat | Fraction | Ratio
Action = Callable[[], object]


class Rank(IntEnum):
    """The order of what falls on one frame."""

    STOP = 0  # what lasted until this frame is over
    COMMAND = 1
    SCENE = 2  # its timeline comes last, so a game that leaves on this frame cancels it
    END = 3
    NOTE = 4


class Agenda:
    def __init__(self, clock: Clock, frame: int) -> None:
        self.clock, self.origin, self.frame = clock, frame, frame
        self._heap: list[tuple[int, Rank, int, int, Moment, Action, object]] = []
        self._serial = count()
        self._moment: Moment = frame

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def position(self) -> Fraction:
        """The present in quarter notes: exactly on the grid if what is happening was put there."""
        moment = self._moment
        if isinstance(moment, int) or self.frame_of(moment) < self.frame:
            return self.clock.snapped(self.frame)
        if isinstance(moment, BarBeat):
            return self.clock.position_of(moment)
        return Fraction(*moment) if isinstance(moment, tuple) else moment

    def frame_of(self, moment: Moment) -> int:
        if isinstance(moment, int):
            return moment
        if isinstance(moment, BarBeat):
            return self.clock.nearest(self.clock.ratio_of(moment))
        return self.clock.nearest(moment) if isinstance(moment, tuple) else self.clock.frame(moment)

    def add(
        self, moment: Moment, rank: Rank, action: Action, owner: object = None, order: int = 0
    ) -> None:
        """What is already past happens at once."""
        frame = self.frame_of(moment)
        if frame < self.frame:
            frame = self.frame
        heappush(self._heap, (frame, rank, order, next(self._serial), moment, action, owner))

    def run(self, until: int) -> None:
        heap = self._heap
        while heap and heap[0][0] < until:
            self.frame, _, _, _, self._moment, action, _ = heappop(heap)
            action()
        self.frame = self._moment = until

    def cancel(self, *owners: object) -> None:
        cancelled = set(owners)
        self._heap[:] = [entry for entry in self._heap if entry[-1] not in cancelled]
        heapify(self._heap)

    def keep(self, owner: object) -> None:
        """Cancel everything else."""
        self._heap[:] = sorted(entry for entry in self._heap if entry[-1] is owner)

    def retime(self) -> None:
        """Follow a change of tempo or meter."""
        self._heap[:] = [(max(self.frame_of(e[4]), self.frame), *e[1:]) for e in self._heap]
        heapify(self._heap)
