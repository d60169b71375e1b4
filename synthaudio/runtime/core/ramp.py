"""Fades are pure functions of the frame, so that no block size can change them."""

from typing import NamedTuple

SHORTEST_FADE = 0.005  # seconds
SHORTEST_MOVE = 0.05  # longer than a game's frame, so that its steps join into a curve
NEVER = 2**53  # the frame of what is not going to happen


class Ramp(NamedTuple):
    """A ramp is a value on its way to `to`, which it reaches at frame `until` and then keeps."""

    to: float
    slope: float = 0.0
    until: int = 0

    def at(self, frame: int) -> float:
        return self.to - self.slope * (self.until - frame) if frame < self.until else self.to

    def toward(self, to: float, frame: int, until: int) -> "Ramp":
        """Return the ramp that sets out from where this one is at `frame`."""
        if until <= frame:
            return Ramp(to)
        change = to - self.at(frame)
        slope = change / (until - frame)
        if abs(slope * (until - frame)) > abs(change):  # rounding must not carry it past its start
            slope *= 1 - 2.0**-53
        return Ramp(to, slope, until)
