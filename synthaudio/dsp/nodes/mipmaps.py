"""A recording that is played fast is read from a low-passed copy, so that it cannot alias.

Level 0 is the recording itself. Each further level stops a quarter of an octave lower.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, LookupTable, Samples, polynomial, to_int

TOP_LEVEL = 24
_PER_OCTAVE = 4
_HEADROOM = 1.1  # up to this step, what folds back lands above 0.45 of the rate and is not heard
_REACH = 40  # zero crossings of the filter on each side
_CUTOFF = 0.94  # of the frequency from which it is 75 dB down


def level_for(step: Lanes) -> Lanes:
    """Return the level for a playhead that moves `step` frames a sample, as a whole float."""
    octaves = np.log2(np.maximum(abs(step), 1) * (1 / _HEADROOM))
    return np.clip(np.ceil(octaves * _PER_OCTAVE), 0, TOP_LEVEL)


def margin(level: int) -> int:
    """Count the frames past each end of a recording on which that level depends."""
    return math.ceil(_REACH * 2 ** (level / _PER_OCTAVE)) + (4 << _shift(level)) if level else 3


def _shift(level: int) -> int:
    """Return the shift of a level, which keeps every (2 ** shift)th frame: 4 or more a cycle."""
    return max(level // _PER_OCTAVE - 1, 0)


def _filtered(padded: Samples, level: int) -> Samples:
    if not level:
        return padded
    from scipy.signal import firwin, oaconvolve

    width = 2 ** (level / _PER_OCTAVE)
    taps = firwin(2 * math.ceil(_REACH * width) + 1, _CUTOFF / width, window=("kaiser", 7.3))
    filtered: Samples = oaconvolve(padded, taps.astype(np.float32), "same")
    return filtered


class Mipmap(NamedTuple):
    """A mipmap holds some levels of one recording, end to end in a table."""

    levels: Sequence[int]
    samples: LookupTable
    rows: LookupTable  # for each level: its first entry and its shift

    @classmethod
    def of(cls, padded: Samples, pad: int, levels: Sequence[int]) -> "Mipmap":
        """Build these levels. `padded` has `pad` extra frames each end: the top one's `margin`."""
        pieces, rows, filled = [], [], 0
        for level in levels:
            stride = 1 << _shift(level)
            pieces.append(_filtered(padded, level)[pad - stride :: stride])
            rows.append((filled, _shift(level), 0, 0))
            filled += len(pieces[-1])
        return cls(
            levels, LookupTable(np.concatenate(pieces)), LookupTable(np.array(rows, np.uint32))
        )

    def read(self, index: Lanes, fraction: Lanes, step: Lanes) -> Lanes:
        """Interpolate with a Catmull-Rom spline, in the level that suits `step`."""
        first, shift = 0, _shift(self.levels[0])
        if len(self.levels) > 1:
            row = to_int(np.minimum(level_for(step), self.levels[-1]))
            first, shift, _, _ = (word.view(np.int32) for word in self.rows.four(row * 4))
        if _shift(self.levels[-1]):
            stride, skipped = (index * 0 + 1) << shift, index - (index >> shift << shift)
            fraction = (skipped.astype(np.float32) + fraction) / stride.astype(np.float32)
            index = index >> shift
        a, b, c, d = self.samples.four(index + first)
        curve = a - 2.5 * b + 2 * c - 0.5 * d, 0.5 * (d - a) + 1.5 * (b - c)
        return polynomial(fraction, (b, 0.5 * (c - a), *curve))
