"""Written times and lengths are converted to the runtime's ticks here, and back."""

from fractions import Fraction

from synthaudio.music.time import BarBeat, Beats, Meter
from synthaudio.runtime.commands import At, Timing
from synthaudio.runtime.core import time
from synthaudio.runtime.core.time import QUARTER

_LONGEST = 2**29  # quarter notes: about the most that the runtime can count


def ticks(quarters: Fraction) -> int:
    top, bottom = quarters.as_integer_ratio()
    return min((2 * top * QUARTER + bottom) // (2 * bottom), _LONGEST * QUARTER)


def meter_of(meter: Meter) -> time.Meter:
    return time.Meter(meter.beats, meter.unit.bit_length() - 1)


def written_meter(meter: time.Meter) -> Meter:
    return Meter(meter.beats, 1 << meter.halvings)


def bar_beat_of(moment: BarBeat) -> time.BarBeat:
    return time.BarBeat(moment.bar, ticks(moment.beat) - QUARTER)


def written_bar_beat(moment: time.BarBeat) -> BarBeat:
    return BarBeat(moment.bar, 1 + Fraction(moment.beats, QUARTER))


def beats_of(length: Beats) -> time.Beats:
    return time.Beats(*length)


def timing_of(when: str | float | Beats | BarBeat) -> At:
    """Convert a quantum, or a time that a request waits for."""
    if isinstance(when, float | int):
        return when
    if isinstance(when, str):
        return Timing[when.upper()]
    return beats_of(when) if isinstance(when, Beats) else bar_beat_of(when)
