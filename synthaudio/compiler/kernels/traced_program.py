"""Running a program once on traced values records the operations of one sample."""

from functools import reduce
from operator import and_
from typing import Any

import numpy as np

import synthaudio.compiler.kernels.approximations  # noqa: F401 (teaches the tracer numpy's functions)
from synthaudio.compiler.kernels.layout import ALIVE, FAULT
from synthaudio.dsp.graph.copies import Copies
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.state import Backend, Program
from synthaudio.dsp.graph.trace import F32, F64, I32, Tape, UpdateRate, Value
from synthaudio.schema.errors import PresetError

RUNAWAY = 1e6  # +120 dB: a voice this loud has failed
_RUNAWAY_BITS = int(np.float32(RUNAWAY).view(np.int32))


def guarded(program: Program, backend: Backend) -> list[Lanes]:
    """Return a program's outputs with finished and failed voices silenced, and mark failures."""
    outputs, alive = program(backend)
    living, fault, safe = alive.astype(np.int32), backend.load(FAULT, np.int32), []
    for output, gains in outputs:
        gains = [backend.constant(gain, F32) if np.isscalar(gain) else gain for gain in gains]
        sound = [abs(gain) < RUNAWAY for gain in gains]
        # A finished voice gets a limit of 0, so one comparison also silences it.
        limit = reduce(and_, sound, alive).astype(np.int32) * _RUNAWAY_BITS
        sane = abs(output) < limit.view(np.float32)
        fault = fault | np.where(sane, 0, living)
        output = np.where(sane, output, 0)
        safe += [output * np.where(ok, gain, 0) for ok, gain in zip(sound, gains, strict=True)]
    backend.store(FAULT, fault)
    backend.store(ALIVE, living)
    return safe


class TracedProgram:
    """As a back end, a traced program records what a program reads, computes and stores."""

    def __init__(self, program: Program) -> None:
        self.tape = Tape()
        self.types: dict[str, np.dtype[Any]] = {ALIVE: I32, FAULT: I32}
        self.stores: dict[str, Value] = {}
        self.lines: dict[str, int] = {}
        self.writes: dict[str, Value] = {}
        self.owners: dict[str, Copies | None] = {}  # of each cell and line
        self.streams = 0
        self.copies: Copies | None = None
        with np.errstate(all="ignore"):  # constants are folded as the kernel would work them out
            self.outputs = [output.astype(F32) for output in guarded(program, self)]
        for name in sorted(self.types.keys() - self.stores.keys()):
            raise PresetError(f"a node reads state.{name.rpartition('.')[2]}, but never assigns it")

    def now(self) -> Value:
        return self.tape.record("now", F64, update_rate=UpdateRate.SLOW)

    def constant(self, number: Any, dtype: Any) -> Value:
        return self.tape.constant(number, np.dtype(dtype))

    def input(self, name: str) -> Value:
        return self.tape.record("input", F64, detail=name, update_rate=UpdateRate.NOTE)

    def stream(self, index: int) -> Value:
        self.streams = max(self.streams, index + 1)
        return self.tape.record("stream", F32, detail=index, update_rate=UpdateRate.AUDIO)

    def load(self, name: str, dtype: Any) -> Value:
        if name in self.stores:
            return self.stores[name]
        return self.cell(name, self._type(name, dtype), self.copies)

    def cell(self, name: str, dtype: np.dtype[Any], copies: Copies | None) -> Value:
        """Return what a cell held before this sample."""
        self.types.setdefault(name, dtype)
        self.owners.setdefault(name, copies)
        return self.tape.record(
            "cell", dtype, detail=name, update_rate=UpdateRate.AUDIO, copies=copies
        )

    def store(self, name: str, value: Value) -> None:
        self.stores[name] = value.astype(self._type(name, value.dtype))

    def _type(self, name: str, dtype: Any) -> np.dtype[Any]:
        dtype = np.dtype(dtype)
        self.owners.setdefault(name, self.copies)
        return self.types.setdefault(name, dtype if dtype.kind in "iu" else F32)

    def read_line(self, name: str, size: int, ago: Value) -> Value:
        self.lines[name], self.owners[name], rate = size, self.copies, UpdateRate.AUDIO
        return self.tape.record(
            "line", F32, ago.astype(I32), detail=name, update_rate=rate, copies=self.copies
        )

    def write_line(self, name: str, size: int, value: Value) -> None:
        self.lines[name], self.owners[name] = size, self.copies
        self.writes[name] = value.astype(F32)

    def index(self, copies: Copies) -> Lanes:
        place: Lanes = self.tape.record(
            "index", I32, detail=copies, update_rate=UpdateRate.NOTE, copies=copies
        )
        return np.minimum(place, copies.number - 1)

    def across(self, copies: Copies, how: np.ufunc, value: Value) -> Value:
        return self.tape.across(copies, how.__name__, value)
