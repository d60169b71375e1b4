"""Band-limited waves are read from a table for every eighth of an octave.

Each table holds only the harmonics that stay under Nyquist at the top of its range, as cubic
pieces: at least eight to a cycle of the highest harmonic.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthaudio.dsp.graph.maths import Lanes, LookupTable, mix

_MOST_HARMONICS = 1024
_ROW_SHIFT = 20  # the top bits of a float32 are its octave and three of its mantissa
_FIRST_ROW = int(np.float32(0.5 / _MOST_HARMONICS).view(np.int32)) >> _ROW_SHIFT
_ROWS = 81  # ten octaves and a last, silent row from Nyquist up
LOWEST_PITCH = 16  # Hz. Below this a wave is a control, and should not overshoot
_MOST_RECORDED = 512  # harmonics of a wave from a file
KNOTS_OF_A_CYCLE = 20_000  # at most, in such a wave


class Wavetables(NamedTuple):
    """An instance holds all the tables of one wave shape, or of each of several in turn."""

    knots: LookupTable  # not coefficients, which are four times as many and overflow the cache
    rows: LookupTable  # for each row: the first knot, and log2 of how many pieces there are

    def read(self, phase: Lanes, freq: Lanes, rate: float, steady: bool, first: Lanes = 0) -> Lanes:
        """Return the wave at a uint32 phase. A moving pitch crossfades tables, to avoid clicks.

        `first` is where its knots begin, if there are several waves.
        """
        bits = np.clip(abs(freq) * (1 / rate), 0.5 / _MOST_HARMONICS, 0.5).view(np.int32)
        row = np.where(abs(freq) < LOWEST_PITCH, 0, (bits >> _ROW_SHIFT) - (_FIRST_ROW - 1))
        start, size, next_start, next_size = self.rows.four(row << 1)
        sample = self._piece(phase, start + first, size)
        if steady:
            return sample
        share = (bits & (2**_ROW_SHIFT - 1)).astype(np.float32) * 2.0**-_ROW_SHIFT
        share = np.where(row == 0, 0, share)
        return mix(sample, self._piece(phase, next_start + first, next_size), share)

    def _piece(self, phase: Lanes, start: Lanes, size: Lanes) -> Lanes:
        # The bits below the piece's number give an offset that runs from -1 to 1 across it.
        offset = ((phase << size) ^ 0x80000000).view(np.int32).astype(np.float32) * 2.0**-31
        a, b, c, d = self.knots.four(start + (phase >> (32 - size)))
        outer, inner, rise, step = a + d, b + c, d - a, c - b
        curve = (outer - inner) + offset * (rise * (1 / 3) - step)
        return (outer + 23 * inner) + (offset * 3) * ((rise + 5 * step) + offset * curve)


def _amplitudes(shape: str, harmonic: NDArray[np.float64]) -> Lanes:
    odd = harmonic % 2
    if shape == "saw":
        return (2 / np.pi) * (2 * odd - 1) / harmonic
    if shape == "square":
        return (4 / np.pi) * odd / harmonic
    return (8 / np.pi**2) * odd * (2 - harmonic % 4) / harmonic**2


def _knots(sines: Lanes, size: int) -> Lanes:
    """Return cubic B-spline knots for each row of sine amplitudes, droop undone, at 1/48 scale."""
    turns = np.arange(1, sines.shape[1] + 1) / size
    spectrum = np.zeros((len(sines), size // 2 + 1), np.complex64)
    spectrum[:, 1 : len(turns) + 1] = sines * (-0.5j * size / 48 / np.sinc(turns) ** 4)
    knots = np.fft.irfft(spectrum)
    return np.concatenate([knots[:, -1:], knots, knots[:, :2]], axis=1)


def _harmonics_by_row() -> Lanes:
    tops = ((np.arange(_ROWS, dtype=np.int32) + _FIRST_ROW + 1) << _ROW_SHIFT).view(np.float32)
    return np.array([_MOST_HARMONICS, *(0.5 // tops), 0], int)


def _log_size(harmonics: Lanes) -> Lanes:
    return np.maximum(8, np.ceil(np.log2(8 * np.maximum(harmonics, 1)))).astype(int)


def wavetables_of(cycles: Lanes) -> Wavetables:
    """Return the tables of waves, given as rows. To save memory, half an octave shares one."""
    size = cycles.shape[1]
    sines = np.fft.rfft(cycles)[:, 1 : (size + 1) // 2][:, :_MOST_RECORDED] * (2j / size)
    strength = abs(sines).max(axis=0)
    top = int(np.flatnonzero(strength >= 1e-5 * strength.max())[-1]) + 1
    steps = np.unique([0, top, *(n for n in (2 ** (np.arange(20) / 2)).astype(int) if n < top)])
    offset = cycles.mean(axis=1, keepdims=True) / 48
    blocks = [_knots(sines[:, :count], 1 << _log_size(count)) + offset for count in steps]
    starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
    rows = np.searchsorted(steps, _harmonics_by_row(), "right") - 1
    index = np.stack([starts[rows], _log_size(steps[rows])], axis=1).astype(np.uint32)
    knots = np.concatenate(blocks, axis=1).astype(np.float32)
    return Wavetables(LookupTable(knots), LookupTable(index))


@cache
def wavetables(shape: str) -> Wavetables:
    # Row 0 is for controls: all harmonics, tapered so that the wave keeps within ±1.
    sizes = _log_size(counts := _harmonics_by_row())
    starts, blocks, filled = np.zeros(len(counts), int), [], 0
    for size in sorted(set(sizes.tolist()), reverse=True):
        rows = np.flatnonzero(sizes == size)
        harmonic = np.arange(1.0, counts[rows].max() + 1)
        sines = _amplitudes(shape, harmonic) * (harmonic <= counts[rows, None])
        sines[rows == 0] *= np.exp(-0.5 * (harmonic / 300) ** 2)
        blocks.append(_knots(sines, 1 << size).ravel())
        starts[rows] = filled + np.arange(len(rows)) * ((1 << size) + 3)
        filled += blocks[-1].size
    index = LookupTable(np.stack([starts, sizes], axis=1).astype(np.uint32))
    knots = np.concatenate(blocks).astype(np.float32, copy=False)
    return Wavetables(LookupTable(knots, ("wavetables", shape, index)), index)
