"""A beam search finds the pitches of a melody that best follow its contour and its motif."""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide

_BEAM = 6  # the lines that the search keeps open
_LOOKAHEAD = 8  # the notes that it weighs before it settles one
_BITS = 10  # of each pitch in a line, of which a Wide then holds twelve
_MIDDLE = 512  # added to each pitch, so that none is negative


class _Line(NamedTuple):
    """A line is a run of pitches, packed into one number with the latest in the lowest bits."""

    cost: float
    pitches: Wide

    def pitch(self, back: int) -> int:
        return int(self.pitches >> _BITS * back & (1 << _BITS) - 1) - _MIDDLE

    def then(self, pitch: int, cost: float) -> "_Line":
        return _Line(self.cost + cost, self.pitches << _BITS | pitch + _MIDDLE)


class BeamSearch:
    """A beam search is given one note at a time, and adds pitches to `tune` as they settle."""

    tune: list[int]
    _lines: list[_Line]  # the cheapest first
    _arrivals: list[_Line]
    _past: int  # how many of a line's pitches are settled
    _length: int

    def __init__(self) -> None:
        self.tune = []
        self._lines = []
        self._arrivals = []

    def begin(self) -> None:
        """Start a search that follows on from the last two pitches of `tune`."""
        self._past = self._length = min(len(self.tune), 2)
        line = _Line(0.0, 0)
        for index in range(len(self.tune) - self._past, len(self.tune)):
            line = line.then(self.tune[index], 0.0)
        self._lines.clear()
        self._lines.append(line)

    def add(self, pitches: list[int], height: float, wish: int | None) -> None:
        """Add a note from among `pitches`, which aims for `height` and to move by `wish`."""
        self._arrivals.clear()
        for pitch in pitches:
            best = self._extended(self._lines[0], pitch, wish)
            for line in self._lines:
                best = min(best, self._extended(line, pitch, wish))
            self._arrive(best._replace(cost=best.cost + 0.3 * abs(pitch - height)))
        self._lines, self._arrivals = self._arrivals, self._lines
        self._length += 1
        if self._length > self._past + _LOOKAHEAD:
            self._settle()

    def finish(self) -> None:
        for back in range(self._length - self._past - 1, -1, -1):
            self.tune.append(self._lines[0].pitch(back))

    def _arrive(self, line: _Line) -> None:
        self._arrivals.insert(sum(other < line for other in self._arrivals), line)
        if len(self._arrivals) > _BEAM:
            self._arrivals.pop()

    def _settle(self) -> None:
        """Fix the oldest open pitch as the best line has it, and drop the lines that disagree."""
        settled = self._lines[0].pitch(_LOOKAHEAD)
        self.tune.append(settled)
        self._length -= 1
        for index in range(len(self._lines) - 1, -1, -1):
            line = self._lines[index]
            oldest = line.pitches >> _BITS * self._length << _BITS * self._length
            self._lines[index] = _Line(line.cost, line.pitches - oldest)
            if line.pitch(_LOOKAHEAD) != settled:
                del self._lines[index]

    def _extended(self, line: _Line, pitch: int, wish: int | None) -> _Line:
        if not self._length:
            return line.then(pitch, 0.0)
        rocks = self._length > 1 and line.pitch(1) == pitch
        return line.then(pitch, _move_cost(pitch - line.pitch(0), wish, rocks))


def _move_cost(move: int, wish: int | None, rocks: bool) -> float:
    """Return the cost of a move. One that `rocks` goes back to the last note but one."""
    size = abs(move)
    if wish is not None:
        if move == wish:
            return 0
        if _alike(move, wish) and size != 6:
            return 1
    cost = (8 if size == 0 else max(size - 2, 0) * 1.5) + 20 * (size == 6 or size > 7)
    return cost + 2 * rocks + 5 * (wish is not None)


def _alike(move: int, wish: int) -> bool:
    """Tell whether two moves match in direction and size, allowing for a scale's uneven steps."""
    return move * wish > 0 and abs(move - wish) <= 1 and (abs(move) > 2) == (abs(wish) > 2)
