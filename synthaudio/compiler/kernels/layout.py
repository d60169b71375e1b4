"""A kernel's memory is laid out in groups of `width` SIMD lanes, with a voice in each lane."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from synthaudio.compiler.kernels.traced_program import TracedProgram

CHUNK = 256  # frames that all groups make before their lanes are summed
SCRATCH_ROWS = CHUNK + 50  # buffers a power of two apart would alias in the cache
SOUNDING, FAILED = 1, 2  # bits of a run's result
# Rows of counters, before the cells. Zeroing them starts a new interval from scratch.
INTERVAL, POSITION, NEXT_INTERVAL = range(3)
COUNTERS = 3


class Layout:
    """A layout gives each input, state cell and delay line its rows in a kernel's memory.

    The three arrays (inputs, cells and lines) are each shaped (group, row, lane).
    """

    def __init__(self, traced: TracedProgram, inputs: Sequence[str], width: int) -> None:
        self.width, self.channels, self.streams = width, len(traced.outputs), traced.streams
        self.inputs = {name: row for row, name in enumerate(inputs)}
        self.types: dict[str, np.dtype[Any]] = dict(traced.types)
        self.cells = {name: row for row, name in enumerate(self.types, COUNTERS)}
        self.cell_rows = COUNTERS + len(self.cells)
        starts = list(accumulate(traced.lines.values(), initial=0))
        self.lines = dict(zip(traced.lines, starts, strict=False))
        self.line_rows = starts[-1]
