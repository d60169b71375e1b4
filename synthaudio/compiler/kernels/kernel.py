"""A kernel is a runnable program, and a kernel instance holds the memory of its voices."""

import math
from collections.abc import Sequence
from ctypes import addressof, c_char
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from synthaudio.compiler import llvm
from synthaudio.compiler.kernels.layout import COUNTERS, SCRATCH_ROWS, Layout
from synthaudio.compiler.kernels.loop import LoopEmitter
from synthaudio.compiler.kernels.traced_program import ALIVE, FAULT, TracedProgram
from synthaudio.dsp.graph.maths import Samples
from synthaudio.dsp.graph.state import Program


class Kernel(Protocol):
    """A kernel is a program that is ready to run, either compiled or on numpy arrays."""

    layout: Layout

    def attach(self, instance: "KernelInstance") -> "Runner": ...


class Runner(Protocol):
    def __call__(self, now: int, out: Samples, streams: Samples | None, /) -> int:
        """Add frames from `now` on to `out`, shaped (channel, frame); return status bits."""


class CompiledKernel:
    """A compiled kernel holds object code and tables. It pickles, and runs without its nodes."""

    def __init__(self, program: Program, inputs: Sequence[str], voices: int) -> None:
        target = llvm.host()
        loop = LoopEmitter(TracedProgram(program), inputs, lanes_for(voices, target))
        self.layout, self.buffers = loop.layout, loop.passes.buffer_count
        self.code = llvm.assemble("\n".join(loop.text), target)
        self.constants, self.tables = loop.constants, [table.numbers for table in loop.tables]
        self._run = llvm.link(self.code)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_run"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _run=llvm.link(state["code"]))

    def attach(self, instance: "KernelInstance") -> Runner:
        layout, function = self.layout, self._run
        scratch = aligned((layout.channels + self.buffers, SCRATCH_ROWS, layout.width), np.float32)
        constants = aligned(self.constants.shape, np.uint32)
        constants[:] = self.constants
        arrays: list[NDArray[Any]] = [
            instance.inputs,
            instance.cells,
            instance.lines,
            scratch,
            constants,
            *self.tables,
        ]
        arrays.append(np.array([len(instance.cells), *map(address, arrays)], np.uint64))
        header, channels, streamed = address(arrays[-1]), layout.channels, layout.streams

        def run(now: int, out: Samples, streams: Samples | None, _keep: object = arrays) -> int:
            frames = out.shape[1]
            target, target_row = _planar(out, channels, frames)
            source, source_row = _planar(streams, streamed, frames) if streamed else (0, 0)
            return function(header, now, frames, target, target_row, source, source_row)

        return run


def lanes_for(voices: int, target: llvm.Target) -> int:
    return 1 if voices == 1 else 4 if voices <= 4 else min(target.lanes, 8 if voices <= 8 else 16)


def address(array: NDArray[Any]) -> int:
    """Return the address of a contiguous array, several times faster than `array.ctypes.data`."""
    return addressof(c_char.from_buffer(array.data)) if array.size else 0


def _planar(block: Samples | None, channels: int, frames: int) -> tuple[int, int]:
    """Return a block's address and row length, after checking that compiled code may use it."""
    if block is None or block.itemsize != 4 or len(block) < channels or block.shape[1] != frames:
        raise ValueError("a kernel needs a row of float32 frames for each channel")
    return addressof(c_char.from_buffer(block[0])), block.strides[0] >> 2


def aligned(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Return an array of zeros that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -address(raw) % 64
    array: NDArray[Any] = raw[start : start + size].view(dtype)
    return array.reshape(shape)


class KernelInstance:
    """An instance is a kernel with memory for some voices, numbered across its groups."""

    inputs: NDArray[np.float64]
    cells: NDArray[np.int32]
    lines: NDArray[np.float32]
    run: Runner

    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.layout, self.width = kernel, kernel.layout, kernel.layout.width
        self._alive, self._group_inputs = (
            self.layout.cells[ALIVE],
            len(self.layout.inputs) * self.width,
        )
        self._newborn = np.zeros(self.layout.cell_rows, np.int32)
        self._newborn[self._alive] = 1
        self._allocate(1)

    def _allocate(self, groups: int) -> None:
        layout = self.layout
        self.inputs = aligned((groups, len(layout.inputs), self.width), np.float64)
        self.cells = aligned((groups, layout.cell_rows, self.width), np.int32)
        self.lines = aligned((groups, layout.line_rows, self.width), np.float32)
        # Single numbers are several times quicker to reach this way than through numpy.
        self._flat_inputs: Any = self.inputs.reshape(-1).data
        self._flat_cells = self.cells.reshape(-1).data
        self.run = self.kernel.attach(self)

    def reserve(self, voices: int) -> None:
        groups, before = -(-voices // self.width), len(self.cells)
        if groups > before:
            old = self.inputs, self.cells, self.lines
            self._allocate(groups)
            self.inputs[:before], self.cells[:before], self.lines[:before] = old

    def alive(self) -> list[int]:
        """Return 1 for each lane that holds a voice, and 0 for each other lane."""
        flags: list[int] = self.cells[:, self._alive].ravel().tolist()
        return flags

    def start(self, lanes: Sequence[int], rows: Sequence[Sequence[float]]) -> None:
        """Begin a voice in each of these lanes, with these inputs."""
        group, lane = divmod(np.array(lanes) if len(lanes) > 1 else lanes[0], self.width)
        self.inputs[group, :, lane] = rows if len(lanes) > 1 else rows[0]
        self.cells[group, :, lane] = self._newborn
        self.cells[group, :COUNTERS, 0] = 0

    def is_alive(self, voice: int) -> bool:
        return bool(self.cells[voice // self.width, self._alive, voice % self.width])

    def stop(self, voice: int) -> None:
        group, lane = divmod(voice, self.width)
        self.inputs[group, :, lane] = self.cells[group, COUNTERS:, lane] = 0
        self.cells[group, :COUNTERS, 0] = 0

    def read(self, voice: int, name: str, count: int = 1) -> list[float]:
        """Return the values of `count` consecutive inputs of a voice, starting at `name`."""
        width = self.width
        first = (
            voice // width * self._group_inputs + self.layout.inputs[name] * width + voice % width
        )
        values: list[Any] = self._flat_inputs[first : first + count * width : width].tolist()
        return values

    def write(self, voice: int, name: str, *values: float) -> None:
        """Set consecutive inputs of a voice to `values`, starting at `name`."""
        width, inputs, cells = self.width, self._flat_inputs, self._flat_cells
        group, lane = divmod(voice, width)
        index = group * self._group_inputs + self.layout.inputs[name] * width + lane
        for value in values:
            inputs[index] = value
            index += width
        index = group * self.layout.cell_rows * width
        cells[index] = cells[index + width] = cells[index + 2 * width] = 0  # the counters

    def input(self, name: str) -> NDArray[np.float64]:
        """Return an input's value in every lane."""
        return self.inputs[:, self.layout.inputs[name]].ravel()

    def reading(self, name: str) -> NDArray[Any]:
        """Return a state cell's value in every lane."""
        return self.cells[:, self.layout.cells[name]].view(self.layout.types[name]).ravel()

    def drop_failed(self) -> None:
        for voice in np.flatnonzero(self.reading(FAULT)).tolist():
            self.stop(voice)
