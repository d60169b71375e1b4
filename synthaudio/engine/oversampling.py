"""A kernel may run on a clock of its own. This filters the sum of its voices to the output's."""

import math
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from synthaudio.compiler.kernels.kernel import KernelInstance
from synthaudio.compiler.kernels.layout import SOUNDING
from synthaudio.dsp.graph.maths import Samples

REACH = 32  # frames of the slower clock that the filter sees on each side
_MOST_PHASES = 1024
_BATCH = 1024  # frames whose windows are held at once


class Clock(NamedTuple):
    """`speed` is the kernel's rate over the output's, and `cutoff` a share of the lower Nyquist."""

    speed: Fraction = Fraction(1)
    cutoff: float = 1.0

    @classmethod
    def of(cls, rate: int, oversample: int, native_rate: int | None) -> "Clock":
        # At 0.91 the filter is flat to 0.41 of the output's rate, and 90 dB down from half of it.
        cutoff = 0.91 if oversample > 1 else 1.0
        return cls(Fraction((native_rate or rate) * oversample, rate), cutoff)


IN_STEP = Clock()


@cache
def _taps(clock: Clock) -> Samples:
    """Return a Kaiser low-pass for each place where an output frame can fall between two inputs."""
    width, phases = max(float(clock.speed), 1), min(clock.speed.denominator, _MOST_PHASES)
    reach = math.ceil(REACH * width)
    offsets = (np.arange(-reach, reach + 1) - np.arange(phases)[:, None] / phases) / width
    window = np.i0(9 * np.sqrt(np.maximum(1 - (offsets / REACH) ** 2, 0)))
    taps = np.sinc(clock.cutoff * offsets) * window
    scaled: Samples = (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)
    return scaled


class Oversampler:
    """The filter must see ahead. To add no delay, the voices run on and are then wound back."""

    def __init__(self, machine: KernelInstance, clock: Clock) -> None:
        self.machine, self._taps = machine, _taps(clock)
        self._up, self._down = clock.speed.as_integer_ratio()
        self._reach = self._taps.shape[1] // 2
        self._past = np.zeros((machine.layout.channels, self._reach + 1), np.float32)

    @property
    def ringing(self) -> bool:
        return bool(self._past.any())

    def run(self, now: int, out: Samples, streams: None = None) -> int:
        machine, behind = self.machine, self._reach + 1
        first, last = (-(-frame * self._up // self._down) for frame in (now, now + out.shape[1]))
        own = np.zeros((len(self._past), behind + last - first + self._reach), np.float32)
        own[:, :behind] = self._past
        status = SOUNDING
        if last > first:
            status = machine.run(first, own[:, behind : -self._reach], None)
        present = machine.cells.copy()
        machine.run(last, own[:, -self._reach :], None)
        machine.cells[:] = present
        self._past = own[:, last - first : -self._reach]
        for channel, row in zip(out, own, strict=True):
            if self._down == 1:
                self._decimate(row[1:], channel)
            else:
                self._interpolate(row, channel, now * self._up - (first - 1) * self._down)
        return status

    def _decimate(self, samples: Samples, out: Samples) -> None:
        step = self._up
        taps = np.append(self._taps, np.zeros(step - 1, np.float32))
        for phase in range(step):
            out += np.correlate(samples[phase::step], taps[phase::step])

    def _interpolate(self, samples: Samples, out: Samples, start: int) -> None:
        """`start` is where the first output frame falls, in parts of an input frame."""
        windows = sliding_window_view(samples, self._taps.shape[1])
        places, parts = np.divmod(start + np.arange(len(out)) * self._up, self._down)
        phases = parts * len(self._taps) // self._down
        for at in range(0, len(out), _BATCH):
            batch = slice(at, at + _BATCH)
            out[batch] += (windows[places[batch]] * self._taps[phases[batch]]).sum(axis=1)
