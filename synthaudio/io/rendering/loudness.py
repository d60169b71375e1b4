"""This module measures loudness and true peak, after ITU-R BS.1770-4."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthaudio.io.sound_files.progress import Progress
from synthaudio.io.sound_files.spool import Spool

_OFFSET = -0.691
_ABSOLUTE_GATE = 10 ** ((-70 - _OFFSET) / 10)
_RELATIVE_GATE = 0.1
_WINDOW_STEPS = 4  # of 100 ms
_LOOP_GRAINS = 20  # a loop's windows are placed to within this fraction of a step
_DENORMAL_GUARD = 1e-100  # a filter that decays to zero is slow on the way
_BLOCK = 2**15  # frames
_TAPS = 32  # of the interpolator that looks between the samples
_INTERPOLATORS = [
    np.sinc(offsets) * np.cos(np.pi * offsets / _TAPS) ** 2
    for offsets in (np.arange(_TAPS) - _TAPS / 2 + quarter / 4 for quarter in (1, 2, 3))
]


class Loudness(NamedTuple):
    """The K-weighted power of each 400 ms window gives a sound's loudness at any gain."""

    powers: NDArray[np.float64]

    def lufs(self, gain: float) -> float:
        """Return the integrated loudness after a gain."""
        powers = self.powers * gain**2
        powers = powers[powers > _ABSOLUTE_GATE]
        if not len(powers):
            return -math.inf
        return _OFFSET + 10 * math.log10(powers[powers > _RELATIVE_GATE * powers.mean()].mean())

    def gain_for(self, target: float) -> float:
        """Find the gain for a loudness, by iteration, as the gain moves windows across the gate."""
        gain = 1 / math.sqrt(self.powers.max())
        for _ in range(4):
            gain *= 10 ** ((target - self.lufs(gain)) / 20)
        return gain


def measure_loudness(spool: Spool, bus: int, rate: int, progress: Progress) -> Loudness:
    """Meter one bus. A loop repeats for ever; silence pads any other sound under 400 ms."""
    step = round(rate / 10)
    window = _WINDOW_STEPS * step
    if spool.loop:
        frames, grain = spool.frames, step // _LOOP_GRAINS
        # As the passes go by, a meter's windows begin at every multiple of this divisor.
        count = frames // max(math.gcd(frames, step), min(grain, frames // _LOOP_GRAINS))
        starts = np.arange(count) * (frames / count)
    else:
        frames, grain = max(spool.frames // step * step, window), step
        starts = np.arange(0, frames - window + 1, step, dtype=np.float64)
    edges = np.append(np.arange(0, frames, grain), frames)
    totals = np.append(0, _weighted_energies(spool, bus, rate, edges, progress).cumsum())
    passes, ends = np.divmod(starts + window, frames)
    energies = (
        passes * totals[-1] + np.interp(ends, edges, totals) - np.interp(starts, edges, totals)
    )
    return Loudness(energies / window)


def _weighted_energies(
    spool: Spool, bus: int, rate: int, edges: NDArray[np.int64], progress: Progress
) -> NDArray[np.float64]:
    """Return the K-weighted energy between each frame in `edges` and the next."""
    from scipy.signal import sosfilt  # this import takes a second

    sections, state = _k_weighting(rate), np.zeros((2, spool.channels, 2))
    # The filter settles on the 100 ms before the start, which in a loop are its end.
    edges = np.append(-rate // 10, edges)
    energies, stride = [], max(_BLOCK // int(edges[2]), 1)
    for first in range(0, len(edges) - 1, stride):
        progress("measuring", first / len(edges))
        bounds = edges[first : first + stride + 1]
        block = spool.read(int(bounds[0]), int(bounds[-1] - bounds[0]))[bus].astype(np.float64)
        weighted, state = sosfilt(sections, block + _DENORMAL_GUARD, zi=state)
        energies.append(np.add.reduceat(np.square(weighted).sum(axis=0), bounds[:-1] - bounds[0]))
    return np.concatenate(energies)[1:]


def measure_true_peak(spool: Spool, bus: int, progress: Progress) -> float:
    """Return the highest value of one bus at four times its rate."""
    return max(float(block.max()) for block in true_peaks(spool, bus, progress))


def true_peaks(spool: Spool, bus: int, progress: Progress) -> Iterator[NDArray[np.float64]]:
    """Yield, in blocks, the highest value of any channel from each frame up to the next."""
    half = _TAPS // 2
    for start in range(0, spool.frames, _BLOCK):
        progress("measuring", start / spool.frames)
        frames = min(_BLOCK, spool.frames - start)
        block = spool.read(start - _TAPS, frames + 2 * _TAPS)[bus].astype(np.float64)
        peaks = abs(block[:, half - 1 : -half]).max(axis=0)
        for channel in block:
            for taps in _INTERPOLATORS:
                np.maximum(peaks, abs(np.convolve(channel, taps, "valid")), out=peaks)
        # What rings just outside the sound counts with its first and last frames.
        own = peaks[half + 1 : half + 1 + frames]
        if start == 0:
            own[0] = peaks[: half + 2].max()
        if start + frames == spool.frames:
            own[-1] = peaks[half + frames :].max()
        yield own


def _k_weighting(rate: int) -> NDArray[np.float64]:
    """Design the shelf and high-pass biquads, whose coefficients at 48 kHz are the standard's."""

    def biquad(hertz: float, q: float, high: float, band: float, low: float) -> NDArray[np.float64]:
        k = math.tan(math.pi * hertz / rate)
        bilinear = np.array([[1, -2, 1], [k / q, 0, -k / q], [k * k, 2 * k * k, k * k]])
        above, below = np.array([high, band, low]) @ bilinear, bilinear.sum(axis=0)
        section: NDArray[np.float64] = np.concatenate([above, below]) / below[0]
        return section

    lift = 1.58486470
    shelf = biquad(1681.97445, 0.70717524, lift, lift**0.49966677, 1)
    return np.array([shelf, biquad(38.1354709, 0.50032704, 1.00499490, 0, 0)])
