"""Frames are converted to MIDI ticks, with a tempo map that gives back the same seconds."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from synthaudio.engine.cues import Pulse
from synthaudio.io.midi.curves import RATE
from synthaudio.music.clock import Meter
from synthaudio.music.midi.controllers import MICROSECONDS_A_MINUTE

_USUAL_RESOLUTION = 960
_LONGEST_TICK = 1100  # microseconds: half of it and the drift together stay under a millisecond
_DRIFT = 300  # microseconds
_CHECK_EVERY = 256  # quarter notes
_SLOWEST = 2**24 - 1


class TickMap:
    """The map derives ticks from musical position, so that notes on the grid stay on it."""

    def __init__(self, pulses: Sequence[Pulse]) -> None:
        self._pulses = list({pulse.frame: pulse for pulse in pulses}.values())
        self._frames = [pulse.frame for pulse in self._pulses]
        self._positions = [float(pulse.position) for pulse in self._pulses]
        quarter = MICROSECONDS_A_MINUTE / min(pulse.tempo for pulse in self._pulses)
        self.resolution = _USUAL_RESOLUTION * math.ceil(quarter / _USUAL_RESOLUTION / _LONGEST_TICK)

    def tick(self, frame: float) -> int:
        index = bisect_right(self._frames, frame) - 1
        quarters = (frame - self._frames[index]) * self._pulses[index].tempo / (60 * RATE)
        return round((self._positions[index] + quarters) * self.resolution)

    def _microseconds(self, tick: int) -> float:
        position = tick / self.resolution
        index = max(bisect_right(self._positions, position) - 1, 0)
        minutes = (position - self._positions[index]) / self._pulses[index].tempo
        return (self._frames[index] / (60 * RATE) + minutes) * MICROSECONDS_A_MINUTE

    def meters(self) -> Iterator[tuple[int, Meter]]:
        meter = None
        for pulse in self._pulses:
            if pulse.meter != meter:
                meter = pulse.meter
                yield self.tick(pulse.frame), meter

    def tempos(self, last: int) -> Iterator[tuple[int, int]]:
        """Yield each tempo change as a tick and microseconds a quarter note.

        MIDI stores whole microseconds, so a long piece gets extra changes that correct the drift.
        """
        written = {self.tick(pulse.frame): pulse.tempo for pulse in self._pulses}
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
