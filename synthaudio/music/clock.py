"""Musical time is an exact number of quarter notes, and becomes a frame only in this module."""

import math
import re
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from synthaudio.dsp.graph.node import LONGEST, NumberKind, When
from synthaudio.music.ratio import Ratio, plus
from synthaudio.schema.errors import PresetError
from synthaudio.schema.kinds import Text, expected

TEMPO_SPAN = (4, 2000)


@lru_cache(maxsize=256)
def exact(number: float) -> Fraction:
    """Return a float as the decimal that was written, so that 0.1 is exactly a tenth."""
    return Fraction(repr(float(number)))


class Meter(NamedTuple):
    """A meter is a time signature. Its lengths are in quarter notes."""

    beats: int
    unit: int

    @property
    def beat(self) -> Fraction:
        return Fraction(4, self.unit)

    @property
    def bar(self) -> Fraction:
        return Fraction(4 * self.beats, self.unit)

    @property
    def stress(self) -> Fraction:
        """Return the time between strong beats: the downbeat, and mid-bar if a beat is there."""
        return self.bar / 2 if self.beats % 2 == 0 and self.beats > 2 else self.bar

    def is_strong(self, offset: Fraction) -> bool:
        return offset % self.stress == 0

    def __str__(self) -> str:
        return f"{self.beats}/{self.unit}"


class MeterKind(Text):
    def read(self, value: Any) -> Any:
        match = re.fullmatch(r"\s*([1-9][0-9]?)\s*/\s*(1|2|4|8|16|32|64)\s*", str(value))
        if not match:
            raise expected('a meter such as "4/4" or "7/8"', value)
        return Meter(int(match[1]), int(match[2]))


class BarBeat(NamedTuple):
    """A time is given as a bar and a beat, which both count from 1."""

    bar: int
    beat: Fraction

    def __str__(self) -> str:
        return f"{self.bar}:{float(self.beat):.15g}"


class Time(NumberKind):
    """The value is a time, written in seconds or as "bar:beat"."""

    def __init__(self) -> None:
        super().__init__(When.FIXED, (0, LONGEST), "s")

    def read(self, value: Any) -> Any:
        if isinstance(value, BarBeat):
            return value
        if not isinstance(value, str) or ":" not in value:
            return super().read(value)
        match = re.fullmatch(r"\s*([0-9]{1,6})\s*:\s*([0-9]{1,3}(?:\.[0-9]{1,20})?)\s*", value)
        if not match:
            raise expected('seconds, or a bar and beat such as "3:1"', value)
        time = BarBeat(int(match[1]), Fraction(match[2]))
        if time.bar < 1 or time.beat < 1:
            raise PresetError(f'"{value}" is before the start: bars and beats count from 1')
        return time

    def describe(self) -> str:
        return 'seconds or `"bar:beat"`'


class Clock:
    """A clock holds the tempo and meter in force, and where each began. It keeps no history."""

    def __init__(self, rate: int, tempo: float, meter: Meter, origin: int = 0) -> None:
        self.rate, self.meter = rate, meter
        self._first_bar, self._bar_line, self._old_meter = 1, Fraction(0), meter
        self._anchor(Fraction(0), Fraction(origin), tempo)

    def _anchor(self, position: Fraction, frame: Fraction, tempo: float) -> None:
        self.tempo, self._quarter = tempo, 60 * self.rate / exact(tempo)
        # The bound keeps the numbers small over any number of changes, at 1e-12 of a frame each.
        self._zero = (frame - position * self._quarter).limit_denominator(10**12)
        start, step = self._zero + Fraction(1, 2), self._quarter
        self._line = (
            start.numerator * step.denominator,
            step.numerator * start.denominator,
            start.denominator * step.denominator,
        )

    def set_tempo(self, position: Fraction, tempo: float) -> None:
        self._anchor(position, self._zero + position * self._quarter, tempo)

    def set_meter(self, bar_line: Fraction, meter: Meter) -> None:
        if bar_line != self._bar_line:
            self._first_bar, self._old_meter = self.bar_beat(bar_line).bar, self.meter
            self._bar_line = bar_line
        self.meter = meter

    def frame(self, position: Fraction) -> int:
        return self.nearest(position.as_integer_ratio())

    def nearest(self, position: Ratio) -> int:
        """Return the frame nearest to a position. It uses integers, as it runs for every note."""
        (start, step, scale), (top, bottom) = self._line, position
        return (start * bottom + step * top) // (scale * bottom)

    def position(self, frame: int) -> Fraction:
        return (frame - self._zero) / self._quarter

    def position_of(self, time: BarBeat) -> Fraction:
        return Fraction(*self.ratio_of(time))

    def ratio_of(self, time: BarBeat) -> Ratio:
        """Return the position of a time. Beats past the end of their bar run into the next."""
        bars = time.bar - self._first_bar
        beats, unit = self.meter if bars >= 0 else self._old_meter
        top, bottom = time.beat.as_integer_ratio()
        top, bottom = 4 * ((bars * beats - 1) * bottom + top), unit * bottom
        return plus((top, bottom), self._bar_line)

    def snapped(self, frame: int) -> Fraction:
        """Return the position of a frame, which is exactly a beat's if one falls on that frame."""
        beat = self.next_line(frame, self.meter.beat)
        return beat if self.frame(beat) == frame else self.position(frame)

    def bar_beat(self, position: Fraction) -> BarBeat:
        bars, within = divmod(position - self._bar_line, self.meter.bar)
        return BarBeat(self._first_bar + bars, 1 + within / self.meter.beat)

    def in_bar(self, position: Fraction) -> Fraction:
        """Return how many quarter notes a position lies after its bar line."""
        return (position - self._bar_line) % self.meter.bar

    def next_line(self, frame: int, spacing: Fraction) -> Fraction:
        """Return the position of the first beat or bar line that falls on `frame` or after it."""
        earliest = self.position(frame) - 1 / (2 * self._quarter)
        return self._bar_line + math.ceil((earliest - self._bar_line) / spacing) * spacing
