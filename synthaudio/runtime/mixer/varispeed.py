"""A varispeed reads a stream of sound faster or slower, as a tape machine does."""

import numpy as np

from synthaudio.compiler.subset.library import Floats, dot
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.sinc import FASTEST, REACH, Band, Sinc

LEG = 120  # frames of output, over which the pace moves in a straight line
SLOWEST = 1 / 64
_PAST = REACH * FASTEST + 1  # the frames that the widest filter sees behind it
_SLIDE_AT = 1024
_LENGTH = _SLIDE_AT + LEG * FASTEST + 2 * _PAST


class Varispeed:
    """A varispeed works in legs of `LEG` frames.

    Call `begin_leg`, and then `wanted`, `write` and `read` until `left` is 0.
    """

    left: int  # frames of this leg
    _samples: Floats  # the left side, and from `_LENGTH` on the right
    _filled: int
    _place: float  # where this leg began
    _pace: float  # at that place
    _slope: float
    _makes_up_past: bool
    _band: Band
    _sinc: Sinc

    def __init__(self, sinc: Sinc) -> None:
        self._samples, self._sinc = np.empty(2 * _LENGTH, np.float32), sinc
        self.restart(1.0, False)

    def restart(self, pace: float, is_under_way: bool) -> None:
        """Start at the next sample that it is given. `is_under_way` says that sound preceded it."""
        self._filled, self._pace, self._slope, self.left = _PAST, _limited(pace), 0.0, 0
        self._place, self._makes_up_past = _PAST - LEG * self._pace, is_under_way
        self._band = self._sinc.band_for(1.0)
        self._samples[:_PAST] = 0
        self._samples[_LENGTH : _LENGTH + _PAST] = 0

    def keep_time_with(self, other: "Varispeed") -> None:
        """Read silence from the same place as another, so that a voice can pass between the two."""
        self.left, self._filled, self._place = other.left, other._filled, other._place
        self._pace, self._slope, self._band = other._pace, other._slope, other._band
        self._makes_up_past = False
        self._samples[: self._filled] = 0
        self._samples[_LENGTH : _LENGTH + self._filled] = 0

    def begin_leg(self, goal: float) -> None:
        self._place, self._pace = self._place_after(LEG), self._pace + self._slope * LEG
        self._slope, self.left = (_limited(goal) - self._pace) / LEG, LEG
        self._band = self._sinc.band_for(max(_limited(goal), self._pace))
        if self._place > _SLIDE_AT:
            gone = int(self._place) - _PAST
            for first in range(0, 2 * _LENGTH, _LENGTH):
                side = self._samples[first : first + self._filled]
                side[: self._filled - gone] = side[gone:]
            self._place, self._filled = self._place - gone, self._filled - gone

    def _place_after(self, frames: int) -> float:
        return self._place + frames * (self._pace + 0.5 * frames * self._slope)

    def wanted(self, frames: int) -> int:
        """Return how many more samples it needs, to read that many frames of this leg."""
        place = self._place_after(LEG - self.left + frames)
        return max(int(place) + self._band.reach + 1 - self._filled, 0)

    def write(self, source: Block) -> None:
        first, last = self._filled, self._filled + source.frames
        for channel in range(2):
            side = self._samples[channel * _LENGTH : (channel + 1) * _LENGTH]
            if source.is_silent:
                side[first:last] = 0
            else:
                side[first:last] = source.side(channel)
            # What has already been heard was not kept. A mirror image has its level and slope.
            for back in range(1, REACH + 1 if self._makes_up_past else 0):
                side[first - back] = 2 * side.item(first) - side.item(first + back)
        self._filled, self._makes_up_past = last, False

    def read(self, out: Block) -> None:
        """Write all of a block, which must lie within this leg."""
        band, left, right, done = self._band, out.side(0), out.side(1), LEG - self.left
        for index in range(out.frames):
            place = self._place_after(done + index)
            whole = int(place)
            phase = (place - whole) * band.phases
            before, after = band.filter(int(phase)), band.filter(int(phase) + 1)
            share, first = phase - int(phase), whole + 1 - band.reach
            left[index] = _blend(self._samples[first:], before, after, share)
            right[index] = _blend(self._samples[_LENGTH + first :], before, after, share)
        self.left -= out.frames
        out.is_silent = False


def _blend(samples: Floats, before: Floats, after: Floats, share: float) -> float:
    window = samples[: len(before)]
    low = dot(window, before)
    return low + (dot(window, after) - low) * share if share else low


def _limited(pace: float) -> float:
    return min(max(pace, SLOWEST), FASTEST)
