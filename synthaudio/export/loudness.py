"""Loudness and true peak, after ITU-R BS.1770-4. Filtering by FFT saves importing scipy."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthaudio.export.progress import Progress
from synthaudio.export.spool import Spool

_OFFSET = -0.691
_ABSOLUTE_GATE = 10 ** ((-70 - _OFFSET) / 10)
_RELATIVE_GATE = 0.1
_STEPS = 4  # of 100 ms, in a window
_TAPS = 32  # of the interpolator that looks between the samples
_BETWEEN = [
    np.sinc(offsets) * np.cos(np.pi * offsets / _TAPS) ** 2
    for offsets in (np.arange(_TAPS) - _TAPS / 2 + quarter / 4 for quarter in (1, 2, 3))
]


class Measured(NamedTuple):
    """Of one part. A sound under 400 ms is measured as if silence filled the one window."""

    powers: NDArray[np.float64]  # K-weighted, of each window
    true_peak: float

    def loudness(self, gain: float = 1) -> float:
        """In LUFS, after that gain."""
        powers = self.powers * gain**2
        powers = powers[powers > _ABSOLUTE_GATE]
        if not len(powers):
            return -math.inf
        return _OFFSET + 10 * math.log10(powers[powers > _RELATIVE_GATE * powers.mean()].mean())

    def gain_for(self, target: float) -> float:
        """The gain itself decides which windows pass the absolute gate, so close in on it."""
        gain = 1 / math.sqrt(self.powers.max())
        for _ in range(4):
            gain *= 10 ** ((target - self.loudness(gain)) / 20)
        return gain


def measure(spool: Spool, part: int, rate: int, progress: Progress) -> Measured:
    step = round(rate / 10)
    size = 1 << (7 * step).bit_length()
    hop = (size // step - 1) * step  # the step before it is long enough for the filter to settle
    energies, true_peak = [], float(spool.peaks[part])
    for start in range(0, max(spool.frames, _STEPS * step) + _TAPS, hop):
        progress("measuring", min(start / spool.frames, 1))
        block = spool.read(start - step, step + hop)[part].astype(np.float64)
        weighted = np.fft.irfft(np.fft.rfft(block, size) * _k_weighting(rate, size))
        squares = np.square(weighted[:, step : step + hop]).sum(axis=0)
        energies.append(squares.reshape(-1, step).mean(axis=1))
        for channel in block[:, step - _TAPS : step + spool.frames - start + _TAPS]:
            for taps in _BETWEEN if len(channel) else ():
                true_peak = max(true_peak, float(abs(np.convolve(channel, taps, "valid")).max()))
    steps = np.concatenate(energies)[: max(spool.frames // step, _STEPS)]
    return Measured(np.convolve(steps, np.full(_STEPS, 1 / _STEPS), "valid"), true_peak)


@lru_cache(maxsize=4)
def _k_weighting(rate: int, size: int) -> NDArray[np.complex128]:
    """The analogue shelf and high-pass that give the standard's coefficients at 48 kHz."""
    warped = 1j * np.tan(np.pi * np.fft.rfftfreq(size))
    s, lift, q = warped / math.tan(math.pi * 1681.97445 / rate), 1.58486470, 0.70717524
    shelf = (lift * s**2 + lift**0.49966677 * s / q + 1) / (s**2 + s / q + 1)
    s, q = warped / math.tan(math.pi * 38.1354709 / rate), 0.50032704
    response: NDArray[np.complex128] = shelf * 1.00499490 * s**2 / (s**2 + s / q + 1)
    return response
