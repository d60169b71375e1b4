"""Frames are converted to MIDI ticks, with a tempo map that gives back the same seconds."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from synthaudio.io.midi.curves import RATE
from synthaudio.music.midi.controllers import MICROSECONDS_A_MINUTE
from synthaudio.music.time import Meter
from synthaudio.plan.times import written_meter
from synthaudio.runtime.core.time import QUARTER
from synthaudio.runtime.cues import TempoChange

_USUAL_RESOLUTION = 960
_LONGEST_TICK = 1100  # microseconds: half of it and the drift together stay under a millisecond
_DRIFT = 300  # microseconds
_CHECK_EVERY = 256  # quarter notes
_SLOWEST = 2**24 - 1


class TickMap:
    """The map derives ticks from musical position, so that notes on the grid stay on it."""

    def __init__(self, changes: Sequence[TempoChange]) -> None:
        self._short_bars = [change for change in changes if change.short_bar]
        self._changes = list({change.frame: change for change in _unbroken(changes)}.values())
        self._frames = [change.frame for change in self._changes]
        self._positions = [change.position / QUARTER for change in self._changes]
        quarter = MICROSECONDS_A_MINUTE / min(change.tempo for change in self._changes)
        self.resolution = _USUAL_RESOLUTION * math.ceil(quarter / _USUAL_RESOLUTION / _LONGEST_TICK)

    def tick(self, frame: float) -> int:
        index = bisect_right(self._frames, frame) - 1
        quarters = (frame - self._frames[index]) * self._changes[index].tempo / (60 * RATE)
        return round((self._positions[index] + quarters) * self.resolution)

    def _microseconds(self, tick: int) -> float:
        position = tick / self.resolution
        index = max(bisect_right(self._positions, position) - 1, 0)
        minutes = (position - self._positions[index]) / self._changes[index].tempo
        return (self._frames[index] / (60 * RATE) + minutes) * MICROSECONDS_A_MINUTE

    def meters(self) -> list[tuple[int, Meter]]:
        """Return each meter with its tick. A bar that a scene cuts short gets one of its own."""
        meters, meter = {}, None
        for change in self._changes:
            if change.meter != meter:
                meter = change.meter
                meters[self.tick(change.frame)] = written_meter(meter)
        for change in self._short_bars:
            end, wholes = self.tick(change.frame), Fraction(change.short_bar, 4 * QUARTER)
            near = Fraction(max(round(wholes * 64), 1), 64)
            unit = max(near.denominator, 1 << change.meter.halvings)
            start = end - round(4 * wholes * self.resolution)
            meters[start] = Meter(min(int(near * unit), 255), unit)
            meters[end] = written_meter(change.meter)
        return sorted(meters.items())

    def tempos(self, last: int) -> Iterator[tuple[int, int]]:
        """Yield each tempo change as a tick and microseconds a quarter note.

        MIDI stores whole microseconds, so a long piece gets extra changes that correct the drift.
        """
        written = {self.tick(change.frame): change.tempo for change in self._changes}
        checks = range(0, last, _CHECK_EVERY * self.resolution)
        elapsed, tempo, previous = 0.0, written[0], None
        for start, end in pairwise(sorted({*written, *checks, max(last, *written) + 1})):
            tempo, quarters = written.get(start, tempo), (end - start) / self.resolution
            length, wanted = round(MICROSECONDS_A_MINUTE / tempo), self._microseconds(end) - elapsed
            if abs(length * quarters - wanted) > _DRIFT:
                length = min(max(round(wanted / quarters), 1), _SLOWEST)
            elapsed += length * quarters
            if length != previous:
                previous = length
                yield start, length


def _unbroken(changes: Sequence[TempoChange]) -> Iterator[TempoChange]:
    """Yield the changes with positions that run on through a seek, as a file's ticks must."""
    last, offset = changes[0], 0
    for change in changes:
        quarters = (change.frame - last.frame) * last.tempo / (60 * RATE)
        jump = last.position + round(quarters * QUARTER) - change.position - offset
        offset += jump if abs(jump) > QUARTER // 256 else 0
        yield (last := change._replace(position=change.position + offset))
