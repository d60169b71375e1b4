"""The traced operations that read and write a kernel's memory are written here, as LLVM text."""

from collections.abc import Mapping

import numpy as np

from synthaudio.compiler.kernels.control_rate import LONGEST_INTERVAL
from synthaudio.compiler.kernels.copy_loops import CopyLoops
from synthaudio.compiler.kernels.instructions import Scope
from synthaudio.compiler.kernels.layout import Layout
from synthaudio.compiler.kernels.traced_program import TracedProgram
from synthaudio.dsp.graph.maths import LookupTable
from synthaudio.dsp.graph.trace import BOOL, F32, F64, I32, Value


class MemoryAccess(CopyLoops):
    """This finds the inputs, cells, lines, tables and constants of the group that is running.

    The loop that is being written keeps the registers below up to date.
    """

    whole_numbers = LONGEST_INTERVAL
    pool: str  # the address of the whole numbers from 0, which the constants follow
    addresses_of_tables: list[str]
    frame: str  # the frame that `now` means
    sample: str  # the sample's place in its chunk

    def __init__(self, traced: TracedProgram, layout: Layout, tables: list[LookupTable]) -> None:
        super().__init__(layout)
        self.traced, self.tables = traced, tables
        self._constants: dict[tuple[int, int], int] = {}  # where each lies, by its id and copies
        self._words = [np.arange(self.whole_numbers, dtype=F32).tobytes()]

    def _row(self, base: str, row: int | str, element: str = "i32") -> str:
        return self(f"getelementptr [{self.layout.width} x {element}], ptr {base}, i64 {row}")

    def _counter(self, row: int) -> str:
        count = self(f"load i32, ptr {self._row('%cells', row)}")
        return self(f"zext i32 {count} to i64")

    def _set_counter(self, row: int, value: str) -> None:
        narrow = self(f"trunc i64 {value} to i32")
        self.write(f"store i32 {narrow}, ptr {self._row('%cells', row)}")

    def _for_turn(self, base: str, name: str, stride: int) -> str:
        """Return where a cell or a line is, for the copies that are being worked out."""
        if not self.layout.owners.get(name):
            return base
        return self._row(base, self(f"mul i64 {self.turns[-1].overall}, {stride}"))

    def _cell_address(self, name: str) -> str:
        stride = self.layout.strides[self.layout.owners.get(name)]
        return self._for_turn(self._row("%cells", self.layout.cells[name]), name, stride)

    def _line_address(self, name: str) -> str:
        stride = self.traced.lines[name] * self.layout.rows(self.layout.owners[name])
        return self._for_turn(self._row("%lines", self.layout.lines[name]), name, stride)

    def _storing(self, op: str, values: Mapping[str, Value]) -> list[Value]:
        """Return the operations that put these values in the cells or lines of those names."""
        tape, owners = self.traced.tape, self.layout.owners
        return [
            tape.record(op, value.dtype, value, detail=name, copies=owners.get(name))
            for name, value in values.items()
        ]

    def _load_cell(self, name: str) -> str:
        address = self._cell_address(name)
        return self(f"load {self.vector(self.layout.types[name])}, ptr {address}, align 4")

    def _store_cell(self, name: str, register: str) -> None:
        address = self._cell_address(name)
        self.write(
            f"store {self.vector(self.layout.types[name])} {register}, ptr {address}, align 4"
        )

    def _any_set(self, name: str) -> str:
        return self.any(self(f"icmp ne {self.vector(I32)} {self._load_cell(name)}, splat (i32 0)"))

    def _planar(self, base: str, stride: str, channel: int, frame: str) -> str:
        index = self(f"add i64 {self(f'mul i64 {stride}, {channel}')}, {frame}")
        return self(f"getelementptr float, ptr {base}, i64 {index}")

    def _without_constants(self, scope: Scope) -> Scope:
        """Return the scope less its constants, so that each part of the loop loads its own."""
        pooled = {id for id, _ in self._constants}
        return {id: name for id, name in scope.items() if id not in pooled}

    # Each method below writes the traced operation that it is named after.

    def _constant(self, value: Value) -> str:
        """Load a constant from a pool of whole vectors, which an instruction reads for free."""
        if value.dtype == BOOL or not any(value.detail):
            return self.literal(value)
        return self._from_pool(value)

    def _from_pool(self, value: Value) -> str:
        address = self._pooled(value, self.width)
        return self(f"load {self.vector(value.dtype)}, ptr {address}, align 4")

    def _pooled(self, value: Value, copies: int) -> str:
        """Return the address of so many copies of a constant, which are added if they are new."""
        if (key := (value.id, copies)) not in self._constants:
            self._constants[key] = sum(map(len, self._words))
            self._words.append(value.detail * copies)
        return self(f"getelementptr i8, ptr {self.pool}, i64 {self._constants[key]}")

    def _now(self, value: Value) -> str:
        return self.splat(self(f"sitofp i64 {self.frame} to double"), F64)

    def _input(self, value: Value) -> str:
        address = self._row("%inputs", self.layout.inputs[value.detail], "double")
        return self(f"load {self.vector(F64)}, ptr {address}, align 8")

    def _cell(self, value: Value) -> str:
        return self._load_cell(value.detail)

    def _keep(self, value: Value, register: str) -> str:
        self._store_cell(value.detail, register)
        return register

    def _feed(self, value: Value, register: str) -> str:
        kind, line = self.vector(F32), self._line_address(value.detail)
        row = self(f"and i64 {self.frame}, {self.traced.lines[value.detail] - 1}")
        address = self(f"getelementptr {kind}, ptr {line}, i64 {row}")
        self.write(f"store {kind} {register}, ptr {address}, align 4")
        return register

    def _stream(self, value: Value) -> str:
        frame = self(f"add i64 %first, {self.sample}")
        address = self._planar("%streams", "%stream_stride", value.detail, frame)
        return self.splat(self(f"load float, ptr {address}"), F32)

    def _gather(self, value: Value, indices: str) -> str:
        table = self.addresses_of_tables[self.tables.index(value.detail)]
        return self.load_rows(value, table, indices)

    def _line(self, value: Value, ago: str) -> str:
        ints, floats = self.vector(I32), self.vector(F32)
        present = self.splat(self(f"trunc i64 {self.frame} to i32"), I32)
        rows = self(f"sub {ints} {present}, {ago}")
        rows = self(f"and {ints} {rows}, splat (i32 {self.traced.lines[value.detail] - 1})")
        indices = self(f"mul {ints} {rows}, splat (i32 {self.width})")
        base, samples = self._line_address(value.detail), "poison"
        for lane, row in enumerate(self.addresses(base, indices)):
            sample = self(f"load float, ptr {self(f'getelementptr float, ptr {row}, i64 {lane}')}")
            samples = self(f"insertelement {floats} {samples}, float {sample}, i32 {lane}")
        return samples
