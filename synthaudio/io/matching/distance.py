"""The distance between two sounds is how far their spectrograms differ, at several resolutions."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.matching.target import RATE, Target

# Each window's frames, and its bands. A short one tells times apart, and a long one pitches.
_RESOLUTIONS = {512: 20, 2048: 60, 8192: 180}
_FLOOR = 10 ** (-50 / 10)  # of the target's greatest power
_OVER_HISS = 10 ** (20 / 10)
_TINY = 1e-20
_BLURRED_COLUMNS, _BLURRED_BANDS = 16, 10


class Difference(NamedTuple):
    """A difference between two spectrograms is held in dB, at three levels of detail.

    Each array is scaled so that its norm is its root mean square. `pitches` is blurred in time, so
    that beats and noise do not roughen it. `outline` is blurred in pitch too, so it still guides a
    search when no partials coincide.
    """

    detail: Samples
    pitches: Samples
    outline: Samples

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.detail))


class Comparison:
    """This compares sounds with a target, whatever their levels."""

    def __init__(self, target: Target) -> None:
        self._analyses = [
            (np.hanning(size + 1)[:-1].astype(np.float32), _bands(size, count, target.highest_hz))
            for size, count in _RESOLUTIONS.items()
        ]
        powers = self._spectrograms(target.samples)
        hisses = self._spectrograms(target.hiss)
        self._floors = [*map(partial(_floor, target.step), _RESOLUTIONS, powers, hisses)]
        (columns, bands), (long_columns, _) = powers[0].shape, powers[-1].shape
        self._times, self._long_times = _time_blur(columns), _time_blur(long_columns)
        self._pitch_blur = _triangles(np.arange(bands), min(bands, _BLURRED_BANDS))
        self._levels = self._decibels(powers)

    def difference(self, sound: Samples) -> Difference:
        """Compare a sound that `Target.aligned` has given."""
        pairs = zip(self._decibels(self._spectrograms(sound)), self._levels, strict=True)
        *details, pitches, outline = ((a - b).ravel() / a.size**0.5 for a, b in pairs)
        return Difference(np.concatenate(details) / len(details) ** 0.5, pitches, outline)

    def _spectrograms(self, sound: Samples) -> list[Samples]:
        """Return the power at each resolution, shaped (time, band)."""
        powers = []
        for window, bands in self._analyses:
            size = len(window)
            slices = sliding_window_view(np.pad(sound, (size // 2, size)), size)[:: size // 2]
            spectra = rfft(slices * window, overwrite_x=True)[:, : len(bands)]
            powers.append(np.square(abs(spectra)) @ bands)
        return powers

    def _decibels(self, powers: list[Samples]) -> list[Samples]:
        """Return the spectrograms as shares of their whole energy, and then the blurred two."""
        pairs = zip(powers, self._floors, strict=True)
        shares = [power / (power.sum() + _TINY) + floor for power, floor in pairs]
        blurred = self._long_times @ shares[-1], self._times @ shares[0] @ self._pitch_blur
        return [10 * np.log10(share) for share in (*shares, *blurred)]


def _floor(step: float, size: int, power: Samples, hiss: Samples) -> Samples:
    """Return the share of a target's energy, in each band, under which differences count little."""
    # Rounding can leave a tone, in any band. This is the power of one that is two steps high.
    rounding = 1.5 * (2 * step * size / 4) ** 2
    floor: Samples = _FLOOR * power.max() + _OVER_HISS * hiss.mean(axis=0) + rounding
    return floor / (float(power.sum()) + _TINY) + _TINY


def _bands(size: int, count: int, highest_hz: float) -> Samples:
    """Return each bin's share in each band. Low bands are a bin or so wide, and high ones wider."""
    hertz = np.arange(int(highest_hz * size / RATE) + 1) * RATE / size
    knee = RATE / size * count / 3
    return _triangles(np.log(hertz + knee), min(count, len(hertz)))


def _time_blur(columns: int) -> Samples:
    """Return the weights that pool a spectrogram's columns, the attack's less than the tail's."""
    places = np.sqrt(np.arange(columns))
    return _triangles(places, min(int(places[-1]) + 1, _BLURRED_COLUMNS)).T


def _triangles(places: np.ndarray, count: int) -> Samples:
    """Return the weights, shaped (place, triangle), of overlapping triangles spread evenly."""
    centres, width = np.linspace(places[0], places[-1], count, retstep=True)
    weights: Samples = np.maximum(1 - abs(places[:, None] - centres) / width, 0).astype(np.float32)
    return weights
