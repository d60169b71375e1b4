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
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.state import Program

_RUN = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 7)


def reference_kernel(
    program: Program, inputs: Sequence[str], voices: int, recipe: bytes | None = None
) -> Kernel:
    """Return a kernel that the runtime calls as usual, and which calls back to Python."""
    layout = Layout(TracedProgram(program), inputs, 1 if voices == 1 else 4)
    run = _RUN(lambda header, *words: _ArrayBackend(program, layout, header).run(*words))
    return Kernel(Foreign.of(run), layout, 0, [])


def _array_at(address: int, dtype: Any, *shape: int) -> Any:
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(address), dtype).reshape(shape)


class _ArrayBackend:
    """In this back end, values are numpy arrays shaped (group, lane)."""

    def __init__(self, program: Program, layout: Layout, header: int) -> None:
        self.program, self.layout = program, layout
        groups, inputs, cells, lines = _array_at(header, np.int64, 4).tolist()
        self.inputs = _array_at(inputs, np.float64, groups, len(layout.inputs), layout.width)
        self.cells = _array_at(cells, np.int32, groups, layout.cell_rows, layout.width)
        self.lines = _array_at(lines, np.float32, groups, layout.line_rows, layout.width)
        self.shape, self.frame = (groups, layout.width), 0
        self.incoming: list[float] = []

    @np.errstate(all="ignore")
    def run(self, now: int, frames: int, out: int, stride: int, streams: int, _: int) -> int:
        outputs, sources = (
            [_array_at(first + 4 * stride * row, np.float32, frames) for row in range(rows)]
            for first, rows in ((out, self.layout.channels), (streams, self.layout.streams))
        )
        for index in range(frames):
            if not self._cell(ALIVE).any():
                break
            self.frame, self.incoming = now + index, [source[index] for source in sources]
            for output, lanes in zip(outputs, guarded(self.program, self), strict=True):
                output[index] += lanes.sum()
        return SOUNDING * bool(self._cell(ALIVE).any()) | FAILED * bool(self._cell(FAULT).any())

    def now(self) -> Lanes:
        return self.constant(self.frame, np.float64)

    def constant(self, number: Any, dtype: Any) -> Lanes:
        return np.full(self.shape, number, dtype)

    def input(self, name: str) -> Lanes:
        return self.inputs[:, self.layout.inputs[name]].copy()

    def stream(self, index: int) -> Lanes:
        return self.constant(self.incoming[index], np.float32)

    def _cell(self, name: str) -> Lanes:
        return self.cells[:, self.layout.cells[name]].view(self.layout.types[name])

    def load(self, name: str, dtype: Any) -> Lanes:
        return self._cell(name).copy()

    def store(self, name: str, value: Lanes) -> None:
        self._cell(name)[:] = value

    def read_line(self, name: str, size: int, ago: Lanes) -> Lanes:
        rows = self.layout.lines[name] + (self.frame - ago.astype(np.int64)) % size
        return np.take_along_axis(self.lines, rows[:, None], axis=1)[:, 0]

    def write_line(self, name: str, size: int, value: Lanes) -> None:
        self.lines[:, self.layout.lines[name] + self.frame % size] = value
