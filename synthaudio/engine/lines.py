"""Fades, as pure functions of the frame, so that no block size can change them."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeVar

T = TypeVar("T")

SHORTEST_FADE = 0.005
SHORTEST_MOVE = 0.05  # longer than a game's frame, so that its steps join into a curve


def slope_of(change: float, frames: int) -> float:
    """A fade's change per frame, rounded so that the fade stays between its two ends."""
    slope = change / frames
    return math.nextafter(slope, 0) if abs(slope * frames) > abs(change) else slope


class Line(NamedTuple):
    """A value on its way to `to`, which it reaches at the frame `until` and then keeps."""

    to: float
    slope: float = 0.0
    until: int = 0

    def at(self, frame: int) -> float:
        return self.to - self.slope * (self.until - frame) if frame < self.until else self.to

    def toward(self, to: float, frame: int, until: int) -> "Line":
        """From wherever it is at `frame`."""
        if until <= frame:
            return Line(to)
        return Line(to, slope_of(to - self.at(frame), until - frame), until)


# A line that stays where it is. Notes share these, as making one takes longer than finding it.
steady = lru_cache(maxsize=1024)(Line)


class Readings(Mapping[str, float]):
    """The values of some lines at one frame, as a used preset names them if `scope` is given."""

    def __init__(self, lines: Mapping[str, Line], frame: int, scope: str = "") -> None:
        self._lines, self._frame, self._scope = lines, frame, scope

    def __getitem__(self, name: str) -> float:
        return self._lines[self._scope + name].at(self._frame)

    def __iter__(self) -> Iterator[str]:
        return iter(within(self._scope, self._lines))

    def __len__(self) -> int:
        return len(within(self._scope, self._lines))


def within(scope: str, named: Mapping[str, T]) -> dict[str, T]:
    """The entries whose names begin with `scope`, without it."""
    return {name.removeprefix(scope): v for name, v in named.items() if name.startswith(scope)}
