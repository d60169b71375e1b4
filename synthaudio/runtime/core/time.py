"""Musical time is a whole number of ticks, which are so fine that written lengths are exact."""

import math
from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide, wide

# The ticks in a quarter note. Any tuplet up to 64 divides it, and a Wide holds 800 million of it.
QUARTER = math.lcm(*range(1, 65)) * 2**5 * 5
ONE = 2**100  # the scale of `exact`


def exact(number: float) -> Wide:
    """Return a number times `ONE`, as the decimal that was written: 0.1 is then a tenth."""
    scale = 1
    while abs(number * scale) < 2.0**50 and scale < 10**18:
        digits = round(number * scale)
        if float(digits) / scale == number:
            return digits * ONE // scale
        scale *= 10
    high = math.floor(number * 2.0**40)
    return (wide(high) << 60) + int((number * 2.0**40 - high) * 2.0**60)


def share_of(ticks: Wide, share: Wide) -> Wide:
    """Multiply a length by an `exact` number, to the nearest tick."""
    return (ticks * share >> 99) + 1 >> 1


def is_held(gate: float | None) -> bool:
    """Tell whether a gate of so many seconds stays open until it is released."""
    return gate is not None and gate == math.inf


class Meter(NamedTuple):
    """A meter is a time signature. Its beat is a whole note, halved `halvings` times."""

    beats: int
    halvings: int

    @property
    def beat(self) -> Wide:
        return 4 * QUARTER >> self.halvings

    @property
    def bar(self) -> Wide:
        return self.beats * self.beat

    @property
    def stress(self) -> Wide:
        """Return the time between strong beats: the downbeat, and mid-bar if a beat is there."""
        return self.bar >> 1 if self.beats % 2 == 0 and self.beats > 2 else self.bar

    def is_strong(self, offset: Wide) -> bool:
        return offset % self.stress == 0


class BarBeat(NamedTuple):
    """This is a time in bars and beats. `bar` counts from 1, and `beats` from 0 in `QUARTER`s."""

    bar: int
    beats: Wide

    @property
    def beat(self) -> float:
        """Return the beat as a musician counts it, from 1."""
        return (self.beats + QUARTER) / QUARTER


class Beats(NamedTuple):
    """This is a length of so many beats, or bars."""

    number: float
    are_bars: bool

    def ticks(self, meter: Meter) -> Wide:
        return share_of(meter.bar if self.are_bars else meter.beat, exact(self.number))


class Ticks(NamedTuple):
    """This is a time in ticks from the start of the piece."""

    position: Wide


# A plain number is a frame. The other two follow the tempo.
Moment = int | BarBeat | Ticks
