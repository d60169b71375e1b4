"""A kernel's memory is laid out in groups of `width` SIMD lanes, with a voice in each lane."""

import math
from collections.abc import Sequence, Sized
from typing import Any, Protocol

import numpy as np

from synthaudio.compiler.kernels.rows import COUNTERS
from synthaudio.dsp.graph.copies import Copies, outwards

ALIVE, FAULT = "#alive", "#fault"  # the cells that say whether a lane has a voice, and if it failed
WIDEST = 16  # lanes: a cache line


class _Traced(Protocol):
    @property
    def outputs(self) -> Sized: ...

    streams: int
    types: dict[str, np.dtype[Any]]
    lines: dict[str, int]
    owners: dict[str, Copies | None]


class Layout:
    """A layout gives each input, state cell and delay line its rows in a kernel's memory.

    The three arrays (inputs, cells and lines) are each shaped (group, row, lane). The copies of a
    node are worked out in a loop, as many abreast as fill `widest` lanes. Their cells and lines
    have a row for each of those, and are repeated `strides` rows apart for each turn of the loop.
    """

    def __init__(
        self, traced: _Traced, inputs: Sequence[str], width: int, widest: int = WIDEST
    ) -> None:
        self.width, self.channels, self.streams = width, len(traced.outputs), traced.streams
        self.inputs = {name: row for row, name in enumerate(inputs)}
        self.types: dict[str, np.dtype[Any]] = dict(traced.types)
        self.owners, self._widest = dict(traced.owners), max(widest, width)
        self.cells: dict[str, int] = {}
        self.lines: dict[str, int] = {}
        self.strides: dict[Copies | None, int] = {}
        self.cell_rows, self.line_rows = COUNTERS, 0
        for copies in dict.fromkeys([None, *self.owners.values()]):
            self._add_cells(copies)
        if len(self.strides) > 1:
            self.cell_rows = self.aligned(self.cell_rows)
        for name, size in traced.lines.items():
            self.lines[name], copies = self.line_rows, self.owners.get(name)
            self.line_rows += size * self.rows(copies) * self.all_turns(copies)

    def _add_cells(self, copies: Copies | None) -> None:
        names = [name for name in self.types if self.owners.get(name) == copies]
        first, rows = self.aligned(self.cell_rows) if copies else COUNTERS, self.rows(copies)
        self.cells |= {name: first + rows * place for place, name in enumerate(names)}
        self.strides[copies] = rows * len(names)
        self.cell_rows = first + self.strides[copies] * self.all_turns(copies)

    def aligned(self, row: int) -> int:
        return row + -row % (self._widest // self.width)

    def abreast(self, copies: Copies) -> int:
        """Count the copies in one turn of their loop. The last turn may have some to spare."""
        room = self._widest // self.width // self.rows(copies.outer)
        return min(room, 1 << (copies.number - 1).bit_length())

    def rows(self, copies: Copies | None) -> int:
        """Count the rows that one vector of these copies fills."""
        return math.prod(map(self.abreast, outwards(copies)))

    def turns(self, copies: Copies) -> int:
        return -(-copies.number // self.abreast(copies))

    def all_turns(self, copies: Copies | None) -> int:
        return math.prod(map(self.turns, outwards(copies)))
