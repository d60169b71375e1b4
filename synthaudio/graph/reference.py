"""Node code run as it stands, on numpy arrays: slow, exact, and open to a debugger."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from synthaudio.graph.layout import FAILED, SOUNDING, Layout
from synthaudio.graph.machine import Machine, Runner
from synthaudio.graph.maths import Lanes, Samples
from synthaudio.graph.state import Program
from synthaudio.graph.traced_program import ALIVE, FAULT, TracedProgram, guarded


class Reference:
    def __init__(self, program: Program, inputs: Sequence[str], voices: int) -> None:
        self.program = program
        self.layout = Layout(TracedProgram(program), inputs, min(voices, 4))

    def attach(self, machine: Machine) -> Runner:
        return _Arrays(self.program, machine).run


class _Arrays:
    """The back end whose values are arrays shaped (group, lane)."""

    def __init__(self, program: Program, machine: Machine) -> None:
        self.program, self.machine, self.layout = program, machine, machine.layout
        self.shape = (len(machine.cells), machine.width)
        self.frame = 0
        self.incoming: Any = None

    def run(self, now: int, out: Samples, streams: Samples | None) -> int:
        with np.errstate(all="ignore"):
            for index in range(out.shape[1]):
                if not self.machine.reading(ALIVE).any():
                    break
                self.frame = now + index
                self.incoming = None if streams is None else streams[:, index]
                for channel, lanes in enumerate(guarded(self.program, self)):
                    out[channel, index] += lanes.sum()
        reading = self.machine.reading
        return SOUNDING * bool(reading(ALIVE).any()) | FAILED * bool(reading(FAULT).any())

    def now(self) -> Lanes:
        return self.constant(self.frame, np.float64)

    def constant(self, number: Any, dtype: Any) -> Lanes:
        return np.full(self.shape, number, dtype)

    def input(self, name: str) -> Lanes:
        return self.machine.inputs[:, self.layout.inputs[name]].copy()

    def stream(self, index: int) -> Lanes:
        return self.constant(self.incoming[index], np.float32)

    def _cell(self, name: str) -> Lanes:
        return self.machine.cells[:, self.layout.cells[name]].view(self.layout.types[name])

    def load(self, name: str, dtype: Any) -> Lanes:
        return self._cell(name).copy()

    def store(self, name: str, value: Lanes) -> None:
        self._cell(name)[:] = value

    def read_line(self, name: str, size: int, ago: Lanes) -> Lanes:
        rows = self.layout.lines[name] + (self.frame - ago.astype(np.int64)) % size
        return np.take_along_axis(self.machine.lines, rows[:, None], axis=1)[:, 0]

    def write_line(self, name: str, size: int, value: Lanes) -> None:
        self.machine.lines[:, self.layout.lines[name] + self.frame % size] = value
