"""The reference back end runs node code directly on numpy: slow, exact and open to a debugger."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np

from synthaudio.compiler.kernels.kernel import Kernel
from synthaudio.compiler.kernels.layout import ALIVE, FAULT, Layout
from synthaudio.compiler.kernels.rows import FAILED, SOUNDING
from synthaudio.compiler.kernels.traced_program import TracedProgram, guarded
from synthaudio.compiler.subset.library import Foreign
from synthaudio.dsp.graph.copies import Copies, outwards
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.state import Program

_RUN = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 7)


def reference_kernel(
    program: Program, inputs: Sequence[str], voices: int, recipe: bytes | None = None
) -> Kernel:
    """Return a kernel that the runtime calls as usual, and which calls back to Python."""
    layout = Layout(TracedProgram(program), inputs, 1 if voices == 1 else 4, widest=1)
    run = _RUN(lambda header, *words: _ArrayBackend(program, layout, header).run(*words))
    return Kernel(Foreign.of(run), layout, 0, [])


def _array_at(address: int, dtype: Any, *shape: int) -> Any:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype).reshape(shape)


class _ArrayBackend:
    """Here values are numpy arrays shaped (group, lane), after an axis for each `count`."""

    def __init__(self, program: Program, layout: Layout, header: int) -> None:
        self.program, self.layout = program, layout
        groups, inputs, cells, lines = _array_at(header, np.int64, 4).tolist()
        self.inputs = _array_at(inputs, np.float64, groups, len(layout.inputs), layout.width)
        self.cells = _array_at(cells, np.int32, groups, layout.cell_rows, layout.width)
        self.lines = _array_at(lines, np.float32, groups, layout.line_rows, layout.width)
        self.shape, self.frame = (groups, layout.width), 0
        self._cells_at: dict[str, tuple[Lanes, Lanes, Lanes]] = {}
        self.incoming: list[float] = []
        self.copies: Copies | None = None

    @np.errstate(all="ignore")
    def run(self, now: int, frames: int, out: int, stride: int, streams: int, _: int) -> int:
        outputs, sources = (
            [_array_at(first + 4 * stride * row, np.float32, frames) for row in range(rows)]
            for first, rows in ((out, self.layout.channels), (streams, self.layout.streams))
        )
        for index in range(frames):
            if not self._is_set(ALIVE):
                break
            self.frame, self.incoming = now + index, [source[index] for source in sources]
            for output, lanes in zip(outputs, guarded(self.program, self), strict=True):
                output[index] += lanes.sum()
        return SOUNDING * self._is_set(ALIVE) | FAILED * self._is_set(FAULT)

    def now(self) -> Lanes:
        return self.constant(self.frame, np.float64)

    def constant(self, number: Any, dtype: Any) -> Lanes:
        return np.full(self.shape, number, dtype)

    def input(self, name: str) -> Lanes:
        return self.inputs[:, self.layout.inputs[name]].copy()

    def stream(self, index: int) -> Lanes:
        return self.constant(self.incoming[index], np.float32)

    def _shape(self, copies: Copies | None) -> tuple[int, ...]:
        return *(each.number for each in outwards(copies)), *self.shape

    def index(self, copies: Copies) -> Lanes:
        return np.indices(self._shape(copies), np.int32)[0]

    def across(self, copies: Copies, how: np.ufunc, value: Lanes) -> Lanes:
        return how.reduce(np.broadcast_to(value, self._shape(copies)))

    def _places(self, name: str, first: Lanes, stride: int) -> tuple[Lanes, Lanes, Lanes]:
        """Return the indices of a cell or of a line's sample, for each copy and voice."""
        *counts, _, _ = shape = self._shape(self.layout.owners.get(name))
        turn = np.arange(int(np.prod(counts))).reshape(*counts, 1, 1)
        *_, group, lane = np.indices(shape, sparse=True)
        return group, first + turn * stride, lane

    def _cell(self, name: str) -> tuple[Lanes, Lanes, Lanes]:
        if name not in self._cells_at:
            stride = self.layout.strides[self.layout.owners.get(name)]
            self._cells_at[name] = self._places(name, self.layout.cells[name], stride)
        return self._cells_at[name]

    def _is_set(self, name: str) -> bool:
        return bool(self.cells[:, self.layout.cells[name]].any())

    def load(self, name: str, dtype: Any) -> Lanes:
        return self.cells.view(self.layout.types[name])[self._cell(name)]

    def store(self, name: str, value: Lanes) -> None:
        self.cells.view(self.layout.types[name])[self._cell(name)] = value

    def read_line(self, name: str, size: int, ago: Lanes) -> Lanes:
        rows = self.layout.lines[name] + (self.frame - ago.astype(np.int64)) % size
        return self.lines[self._places(name, rows, size)]

    def write_line(self, name: str, size: int, value: Lanes) -> None:
        self.lines[self._places(name, self.layout.lines[name] + self.frame % size, size)] = value
