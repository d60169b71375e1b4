"""The reference back end runs node code directly on numpy: slow, exact and open to a debugger."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from synthaudio.compiler.kernels.kernel import KernelInstance, Runner
from synthaudio.compiler.kernels.layout import FAILED, SOUNDING, Layout
from synthaudio.compiler.kernels.traced_program import ALIVE, FAULT, TracedProgram, guarded
from synthaudio.dsp.graph.maths import Lanes, Samples
from synthaudio.dsp.graph.state import Program


class ReferenceKernel:
    def __init__(self, program: Program, inputs: Sequence[str], voices: int) -> None:
        self.program = program
        self.layout = Layout(TracedProgram(program), inputs, min(voices, 4))

    def attach(self, instance: KernelInstance) -> Runner:
        return _ArrayBackend(self.program, instance).run


class _ArrayBackend:
    """In this back end, values are numpy arrays shaped (group, lane)."""

    def __init__(self, program: Program, instance: KernelInstance) -> None:
        self.program, self.instance, self.layout = program, instance, instance.layout
        self.shape = (len(instance.cells), instance.width)
        self.frame = 0
        self.incoming: Any = None

    def run(self, now: int, out: Samples, streams: Samples | None) -> int:
        with np.errstate(all="ignore"):
            for index in range(out.shape[1]):
                if not self.instance.reading(ALIVE).any():
                    break
                self.frame = now + index
                self.incoming = None if streams is None else streams[:, index]
                for channel, lanes in enumerate(guarded(self.program, self)):
                    out[channel, index] += lanes.sum()
        reading = self.instance.reading
        return SOUNDING * bool(reading(ALIVE).any()) | FAILED * bool(reading(FAULT).any())

    def now(self) -> Lanes:
        return self.constant(self.frame, np.float64)

    def constant(self, number: Any, dtype: Any) -> Lanes:
        return np.full(self.shape, number, dtype)

    def input(self, name: str) -> Lanes:
        return self.instance.inputs[:, self.layout.inputs[name]].copy()

    def stream(self, index: int) -> Lanes:
        return self.constant(self.incoming[index], np.float32)

    def _cell(self, name: str) -> Lanes:
        return self.instance.cells[:, self.layout.cells[name]].view(self.layout.types[name])

    def load(self, name: str, dtype: Any) -> Lanes:
        return self._cell(name).copy()

    def store(self, name: str, value: Lanes) -> None:
        self._cell(name)[:] = value

    def read_line(self, name: str, size: int, ago: Lanes) -> Lanes:
        rows = self.layout.lines[name] + (self.frame - ago.astype(np.int64)) % size
        return np.take_along_axis(self.instance.lines, rows[:, None], axis=1)[:, 0]

    def write_line(self, name: str, size: int, value: Lanes) -> None:
        self.instance.lines[:, self.layout.lines[name] + self.frame % size] = value
