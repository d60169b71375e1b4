"""A sound that throbs or ticks loops well only at some lengths. This module finds the nearest."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

_Curve = NDArray[np.float64]

STEP = 0.001  # seconds between the points of an envelope
_SMOOTHING = 0.05  # seconds: anything faster is a pitch, and not a rhythm
_LONGEST_BEAT, _COMPARED = 8, 16  # seconds
_LEAST_DEPTH = 0.1  # of the envelope's mean
_ALIKE, _UNLIKE = 0.7, 0.2  # correlations
_NEARLY = 0.93


def fitting_length(powers: Callable[[int], _Curve], length: float) -> float | None:
    """Return the nearest length that is in step with a sound's rhythm, or None if this one will do.

    `powers(n)` gives its power at the first n points. Lengths count those points.
    """
    longest = round(_LONGEST_BEAT / STEP)
    if (beat := _beat(_likeness(powers, 2 * longest + 2), longest)) is None:
        return None
    first, last = max(round(length) - beat, beat // 2), round(length) + beat + 1
    likeness = _likeness(powers, last + 2)
    peaks = _peaks(likeness[: last + 1], first)
    if not len(peaks) or likeness[round(length)] > max(_NEARLY * likeness[peaks].max(), 0):
        return None
    good = peaks[likeness[peaks] >= max(_NEARLY * likeness[peaks].max(), _ALIKE)]
    if not len(good):  # its rhythm drifts, so no length fits
        return None
    best = int(good[abs(good - length).argmin()])
    before, at, after = likeness[best - 1 : best + 2].tolist()
    return best + float(0.5 * (before - after) / (before - 2 * at + after))


def _likeness(powers: Callable[[int], _Curve], lags: int) -> _Curve:
    """Correlate the first stretch of the envelope with that which begins at each later point."""
    from scipy.signal import fftconvolve

    size, window = round(_COMPARED / STEP), np.hanning(round(2 * _SMOOTHING / STEP))
    envelope = np.sqrt(np.convolve(powers(lags + size + len(window)), window, "valid"))
    first = envelope[:size] - envelope[:size].mean()
    if first.std() <= _LEAST_DEPTH * envelope[:size].mean():
        return np.zeros(lags)
    mean, square = (fftconvolve(x, np.ones(size) / size, "valid") for x in (envelope, envelope**2))
    spread = np.sqrt(np.maximum(square - mean**2, 1e-6 * first.var()))
    likeness: _Curve = fftconvolve(envelope, first[::-1], "valid") / (size * first.std() * spread)
    return likeness[:lags]


def _peaks(curve: _Curve, first: int) -> NDArray[np.int64]:
    places = np.arange(max(first, 1), len(curve) - 1)
    is_peak = (curve[places] > curve[places - 1]) & (curve[places] >= curve[places + 1])
    return places[is_peak]


def _beat(likeness: _Curve, longest: int) -> int | None:
    """Return the period of a rhythm, or None: the first lag that is alike, as is its double."""
    strays = np.flatnonzero(likeness[:longest] < _UNLIKE)
    peaks = _peaks(likeness[:longest], int(strays[0]) if len(strays) else longest)
    again = peaks[np.minimum(likeness[peaks], likeness[2 * peaks]) > _ALIKE]
    if not len(again):
        return None
    return int(again[likeness[again] >= _NEARLY * likeness[again].max()][0])
