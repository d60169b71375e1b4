"""These are the low-pass filters through which sound is read between its samples."""

import math

import numpy as np

from synthaudio.compiler.subset.library import Floats, Region
from synthaudio.runtime.core.maths import exp2, log2, sin
from synthaudio.runtime.core.table import Table

REACH = 16  # frames on each side, at a pace of 1 or less
FASTEST = 16
_FINE = 256  # entries for each frame of `REACH`
_BANDS_AN_OCTAVE = 8
_KAISER = 8.0  # which leaves what is unwanted 80 dB down


class Band:
    """A band holds a filter for each of `phases` + 1 places from one sample to the next."""

    reach: int
    phases: int
    taps: Floats

    def __init__(self, curve: Floats, stretch: float) -> None:
        self.reach, self.phases = math.ceil(REACH * stretch), math.ceil(_FINE / stretch)
        self.taps = np.zeros(2 * self.reach * (self.phases + 1), np.float32)
        for phase in range(self.phases + 1):
            for tap in range(2 * self.reach):
                place = abs(tap + 1 - self.reach - phase / self.phases) / stretch * _FINE
                if (whole := int(place)) < len(curve) - 1:
                    low, high = curve.item(whole), curve.item(whole + 1)
                    value = low + (high - low) * (place - whole)
                    self.taps[2 * self.reach * phase + tap] = value / stretch

    def filter(self, phase: int) -> Floats:
        return self.taps[2 * self.reach * phase : 2 * self.reach * (phase + 1)]


class Sinc:
    """This makes a band of filters for each playback speed, when it is first needed.

    Sound that is sped up needs a lower cutoff.
    """

    _curve: Floats  # one side of the windowed sinc
    _bands: Table[Band]
    _region: Region

    def __init__(self, region: Region) -> None:
        self._region, self._bands = region, Table[Band]()
        self._curve = np.empty(0, np.float32)

    def band_for(self, pace: float) -> Band:
        number = round(_BANDS_AN_OCTAVE * log2(pace)) if pace > 1 else 0
        if band := self._bands.get(number):
            return band
        with self._region:
            if not len(self._curve):
                self._curve = np.zeros(REACH * _FINE + 1, np.float32)
                _draw(self._curve)
            made = Band(self._curve, exp2(number / _BANDS_AN_OCTAVE))
        self._bands.put(number, made)
        return made


def _draw(curve: Floats) -> None:
    curve[0], middle = 1.0, bessel(_KAISER, 1.0)
    for index in range(1, len(curve)):
        if index % _FINE:  # exact zeros, so that a pace of 1 changes nothing
            angle, share = math.pi * index / _FINE, index / (len(curve) - 1)
            curve[index] = sin(angle) / angle * bessel(_KAISER, 1 - share * share) / middle


def bessel(beta: float, square: float) -> float:
    """Return I0 of `beta` times the root of this number, by its series."""
    total, term = 1.0, 1.0
    for k in range(1, 18):
        term *= beta * beta * square / (4 * k * k)
        total += term
    return total
