"""A kernel's memory is laid out in groups of `width` SIMD lanes, with a voice in each lane."""

from collections.abc import Sequence, Sized
from itertools import accumulate
from typing import Any, Protocol

import numpy as np

from synthaudio.compiler.kernels.rows import COUNTERS

ALIVE, FAULT = "#alive", "#fault"  # the cells that say whether a lane has a voice, and if it failed


class _Traced(Protocol):
    @property
    def outputs(self) -> Sized: ...

    streams: int
    types: dict[str, np.dtype[Any]]
    lines: dict[str, int]


class Layout:
    """A layout gives each input, state cell and delay line its rows in a kernel's memory.

    The three arrays (inputs, cells and lines) are each shaped (group, row, lane).
    """

    def __init__(self, traced: _Traced, inputs: Sequence[str], width: int) -> None:
        self.width, self.channels, self.streams = width, len(traced.outputs), traced.streams
        self.inputs = {name: row for row, name in enumerate(inputs)}
        self.types: dict[str, np.dtype[Any]] = dict(traced.types)
        self.cells = {name: row for row, name in enumerate(self.types, COUNTERS)}
        self.cell_rows = COUNTERS + len(self.cells)
        starts = list(accumulate(traced.lines.values(), initial=0))
        self.lines = dict(zip(traced.lines, starts, strict=False))
        self.line_rows = starts[-1]
