"""What is still to happen, in order of time."""

from collections.abc import Callable
from enum import IntEnum
from fractions import Fraction
from heapq import heapify, heappop, heappush
from itertools import count

from synthaudio.music.clock import BarBeat, Clock

Moment = int | Fraction | BarBeat  # a frame, a position in quarter notes, or a bar and beat
Action = Callable[[], object]


class Rank(IntEnum):
    """The order of what falls on one frame."""

    STOP = 0
    COMMAND = 1
    SCENE = 2  # its timeline comes last, so a game that leaves on this frame cancels it
    END = 3
    NOTE = 4


class Agenda:
    def __init__(self, clock: Clock, frame: int) -> None:
        self.clock, self.frame = clock, frame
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
            return self.clock.position(self.frame)
        return self.clock.position_of(moment) if isinstance(moment, BarBeat) else moment

    def frame_of(self, moment: Moment) -> int:
        if isinstance(moment, int):
            return moment
        return self.clock.frame(
            self.clock.position_of(moment) if isinstance(moment, BarBeat) else moment
        )

    def add(
        self, moment: Moment, rank: Rank, action: Action, owner: object = None, order: int = 0
    ) -> None:
        """What is already past happens at once."""
        frame = max(self.frame_of(moment), self.frame)
        heappush(self._heap, (frame, rank, order, next(self._serial), moment, action, owner))

    def run(self, until: int) -> None:
        heap = self._heap
        while heap and heap[0][0] < until:
            self.frame, _, _, _, self._moment, action, _ = heappop(heap)
            action()
        self.frame = self._moment = until

    def cancel(self, owner: object) -> None:
        self._heap[:] = [entry for entry in self._heap if entry[-1] is not owner]
        heapify(self._heap)

    def keep(self, owner: object) -> None:
        """Cancel everything else."""
        self._heap[:] = sorted(entry for entry in self._heap if entry[-1] is owner)

    def retime(self) -> None:
        """Follow a change of tempo or meter."""
        self._heap[:] = [(max(self.frame_of(e[4]), self.frame), *e[1:]) for e in self._heap]
        heapify(self._heap)
