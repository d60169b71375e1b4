"""The distance between two sounds is how far their spectrograms differ, at several resolutions."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.matching.target import RATE

# Each window's frames, and its bands. A short one tells times apart, and a long one pitches.
_RESOLUTIONS = {512: 20, 2048: 60, 8192: 180}
_FLOOR = 10 ** (-50 / 10)  # of the target's greatest power
_OUTLINE_COLUMNS, _OUTLINE_BANDS = 16, 10


class Difference(NamedTuple):
    """Each array holds differences in dB, scaled so that its norm is their root mean square.

    `outline` compares blurred spectrograms, so it still points the way where no partials meet.
    """

    detail: Samples
    outline: Samples

    @property
    def distance(self) -> float:
        return float(np.linalg.norm(self.detail))


class Comparison:
    """This compares sounds with a target of the same length, whatever their levels."""

    def __init__(self, target: Samples, highest_hz: float) -> None:
        self._analyses = [
            (np.hanning(size + 1)[:-1].astype(np.float32), _bands(size, count, highest_hz))
            for size, count in _RESOLUTIONS.items()
        ]
        powers = self._powers(target)
        self._floors = [_FLOOR * power.max() for power in powers]
        self._levels = self._decibels(powers)

    def difference(self, sound: Samples) -> Difference:
        pairs = zip(self._decibels(self._powers(sound)), self._levels, strict=True)
        *details, outline = ((ours - theirs).ravel() / ours.size**0.5 for ours, theirs in pairs)
        return Difference(np.concatenate(details) / len(details) ** 0.5, outline)

    def _powers(self, sound: Samples) -> list[Samples]:
        """Return a spectrogram for each resolution and then the outline, each with a sum of 1."""
        powers = []
        for window, bands in self._analyses:
            size = len(window)
            slices = sliding_window_view(np.pad(sound, (size // 2, size)), size)[:: size // 2]
            spectra = rfft(slices * window, overwrite_x=True)[:, : len(bands)]
            powers.append(np.square(abs(spectra)) @ bands)
        columns, bands = powers[0].shape
        times = _triangles(np.sqrt(np.arange(columns)), min(columns, _OUTLINE_COLUMNS))
        powers.append(times.T @ powers[0] @ _triangles(np.arange(bands), _OUTLINE_BANDS))
        return [power / (power.sum() + np.float32(1e-30)) for power in powers]

    def _decibels(self, powers: list[Samples]) -> list[Samples]:
        return [10 * np.log10(p + floor) for p, floor in zip(powers, self._floors, strict=True)]


def _bands(size: int, count: int, highest_hz: float) -> Samples:
    """Return each bin's share in each band. Low bands are a bin or so wide, and high ones wider."""
    hertz = np.arange(int(highest_hz * size / RATE) + 1) * RATE / size
    knee = RATE / size * count / 3
    return _triangles(np.log(hertz + knee), min(count, len(hertz)))


def _triangles(places: np.ndarray, count: int) -> Samples:
    """Return the weights, shaped (place, triangle), of overlapping triangles spread evenly."""
    centres, width = np.linspace(places[0], places[-1], count, retstep=True)
    weights: Samples = np.maximum(1 - abs(places[:, None] - centres) / width, 0).astype(np.float32)
    return weights
