"""The loop that runs a traced program for many frames and voices is written here, as LLVM text.

for each chunk of frames:
    for each group that has a live voice:
        work out what only commands change
        for each interval (see control_rate.py):
            for each pass (see passes.py and stages.py):
                for each sample: work (see copy_loops.py), and at last add the lanes to scratch
    sum scratch's lanes into the output
"""

from collections.abc import Sequence

import numpy as np

from synthaudio.compiler.kernels.control_rate import LONGEST_INTERVAL, ControlRate
from synthaudio.compiler.kernels.instructions import ELEMENTS, Scope, operations
from synthaudio.compiler.kernels.layout import ALIVE, FAULT, Layout
from synthaudio.compiler.kernels.memory_access import MemoryAccess
from synthaudio.compiler.kernels.passes import Passes
from synthaudio.compiler.kernels.rows import (
    CHUNK,
    INTERVAL,
    NEXT_INTERVAL,
    POSITION,
    RESUME_SHIFT,
    SCRATCH_ROWS,
)
from synthaudio.compiler.kernels.traced_program import TracedProgram
from synthaudio.dsp.graph.trace import BOOL, F32, UpdateRate, Value


class LoopEmitter(MemoryAccess):
    """The emitter writes `run(header, now, frames, out, out_stride, streams, stream_stride)`.

    The header holds 64-bit words: the number of groups, then the addresses of the inputs, cells,
    lines, scratch, and of each table. The first table is the whole numbers, then the constants.
    """

    def __init__(
        self, traced: TracedProgram, inputs: Sequence[str], width: int, at_once: int = 1
    ) -> None:
        """A group has `width` voices. A parallel pass makes `at_once` samples of each a turn."""
        self.control = control = ControlRate(traced)
        self.passes, self._at_once = Passes(traced, control, at_once > 1), at_once
        roots = [*control.roots, *control.updates.values(), control.too_long, control.long_enough]
        self.values = operations(roots, lambda _: False)
        tables = list({value.detail: None for value in self.values if value.op == "gather"})
        super().__init__(traced, Layout(traced, inputs, width), tables)
        self._first_spill = self.layout.aligned(self.passes.buffer_count * SCRATCH_ROWS)
        self._chunks()
        rows = self._first_spill + self.spill_rows
        self.buffers = -(-rows // SCRATCH_ROWS) if self.spill_rows else self.passes.buffer_count
        self.constants = np.frombuffer(b"".join(self._words), np.uint32)

    def _header(self, word: int, kind: str = "ptr") -> str:
        return self(f"load {kind}, ptr {self(f'getelementptr i64, ptr %header, i64 {word}')}")

    def _as_floats(self, counter: str) -> str:
        return self.splat(self(f"sitofp i64 {counter} to float"), F32)

    def _chunks(self) -> None:
        layout = self.layout
        input_words = len(layout.inputs) * self.width
        self.write(
            "define i32 @run(ptr %header, i64 %now, i64 %frames, ptr %out, i64 %out_stride,"
            ' ptr %streams, i64 %stream_stride) nounwind "no-stack-arg-probe" {\nentry:'
        )
        groups = self._header(0, "i64")
        inputs, cells, lines, self.scratch, self.pool = map(self._header, range(1, 6))
        self.addresses_of_tables = [self._header(6 + n) for n in range(len(self.tables))]
        spills = layout.channels * SCRATCH_ROWS + self._first_spill
        self.write(f"""%spills = getelementptr i32, ptr {self.scratch}, i64 {spills * self.width}
            br label %chunk
            chunk:
            %first = phi i64 [0, %entry], [%next_first, %chunk_done]
            %left = sub i64 %frames, %first
            %count = call i64 @llvm.smin(i64 %left, i64 {CHUNK})
            %chunk_frame = add i64 %now, %first
            br label %group
            group:
            %g = phi i64 [0, %chunk], [%next_g, %group_done]
            %status = phi i32 [0, %chunk], [%next_status, %group_done]
            %inputs = getelementptr [{input_words} x double], ptr {inputs}, i64 %g
            %cells = getelementptr [{layout.cell_rows * self.width} x i32], ptr {cells}, i64 %g
            %lines = getelementptr [{layout.line_rows * self.width} x i32], ptr {lines}, i64 %g""")
        self.write(f"br i1 {self._any_set(ALIVE)}, label %notes, label %group_done\nnotes:")
        notes: Scope = {}
        self.emit(
            [v for v in self.values if v.update_rate <= UpdateRate.NOTE and v.op != "constant"],
            notes,
        )
        notes = self._without_constants(notes)
        self.write("""br label %noted
            noted:
            br label %interval
            interval:
            %i = phi i64 [0, %noted], [%i, %accepted], [%next_i, %samples_done]
            %frame = add i64 %chunk_frame, %i""")
        interval, position = self._counter(INTERVAL), self._counter(POSITION)
        remaining = self(f"sub i64 {interval}, {position}")
        self.write(f"br i1 {self(f'icmp sgt i64 {remaining}, 0')}, label %samples, label %plan")
        self._plan(dict(notes), interval)
        self._samples(dict(notes), position, remaining)
        self.write("group_done:")
        sounding = self(f"zext i1 {self._any_set(ALIVE)} to i32")
        failed = self(f"select i1 {self._any_set(FAULT)}, i32 2, i32 0")
        self.write(f"""%group_status = or i32 {sounding}, {failed}
            %next_status = or i32 %status, %group_status
            %next_g = add i64 %g, 1
            %more_groups = icmp slt i64 %next_g, {groups}
            br i1 %more_groups, label %group, label %sum""")
        self._sum()
        self.write(f"""chunk_done:
            %next_first = add i64 %first, {CHUNK}
            %more_chunks = icmp slt i64 %next_first, %frames
            %sounding = trunc i32 %next_status to i1
            %go_on = and i1 %more_chunks, %sounding
            br i1 %go_on, label %chunk, label %done
            done:
            ret i32 %next_status
            }}""")

    def _plan(self, scope: Scope, previous: str) -> None:
        """Emit code that picks the next interval. One of length 0 only reads the slow values."""
        control = self.control
        self.write("plan:")
        counter = self._counter(NEXT_INTERVAL)
        wanted = self(f"and i64 {counter}, {2**RESUME_SHIFT - 1}")
        self.write(f"""br label %try
            try:
            %length = phi i64 [{wanted}, %plan], [%half, %tried]
            %half = lshr i64 %length, 1""")
        self.frame = self("add i64 %frame, %length")
        scope[control.interval.id] = self._as_floats("%length")
        scope[control.previous.id] = self._as_floats(previous)
        (too_long,) = self.emit([control.too_long], scope)
        retry = self(f"and i1 {self.any(too_long)}, {self('icmp ugt i64 %length, 1')}")
        self.write(f"br label %tried\ntried:\nbr i1 {retry}, label %try, label %accept\naccept:")
        updates = [*control.updates.values(), *self._storing("keep", control.updates)]
        long_enough, *_ = self.emit([control.long_enough, *updates], scope)
        stay = self(f"or i1 {self.any(long_enough)}, {self(f'icmp ne i64 %length, {wanted}')}")
        doubled = self(
            f"call i64 @llvm.umin(i64 {self('shl i64 %length, 1')}, i64 {LONGEST_INTERVAL})"
        )
        following = self(f"select i1 {stay}, i64 %length, i64 {doubled}")
        resumed = self(f"lshr i64 {counter}, {RESUME_SHIFT}")
        following = self(f"call i64 @llvm.umax(i64 {following}, i64 {resumed})")
        is_first, second = self("icmp eq i64 %length, 0"), self(f"or i64 {counter}, 1")
        self._set_counter(
            NEXT_INTERVAL, self(f"select i1 {is_first}, i64 {second}, i64 {following}")
        )
        self._set_counter(INTERVAL, "%length")
        self._set_counter(POSITION, "0")
        self.write("br label %accepted\naccepted:\nbr label %interval")

    def _samples(self, scope: Scope, position: str, remaining: str) -> None:
        self.write(f"""samples:
            %chunk_left = sub i64 %count, %i
            %run = call i64 @llvm.smin(i64 {remaining}, i64 %chunk_left)
            %next_i = add i64 %i, %run""")
        self.stand_ins = self.control.stand_ins
        held = [value for value in self.stand_ins.values() if value.dtype == BOOL]
        self.emit([*held, *self.passes.steady], scope)
        positions, block = self._positions(self(f"sub i64 {position}, %i")), "steady"
        self.write("br label %steady\nsteady:")
        for number, each in enumerate(self.passes.passes):
            emit = self._parallel_pass if each.is_parallel else self._serial_pass
            emit(number, self._without_constants(scope), positions, block)
            block = f"passed{number}"
        self.write("br label %samples_done\nsamples_done:")
        self._set_counter(POSITION, self(f"add i64 {position}, %run"))
        more = self("icmp slt i64 %next_i, %count")
        self.write(f"br i1 {more}, label %interval, label %group_done")

    def _serial_pass(self, number: int, scope: Scope, positions: str, entry: str) -> None:
        traced, passes, floats = self.traced, self.passes, self.vector(F32)
        (work, imports, exports, _), label = passes.passes[number], f"pass{number}"
        outputs = {n: v for n, v in enumerate(traced.outputs) if passes.home(v) == number}
        writes = {
            name: v for name, v in traced.writes.items() if passes.home(v, "line", name) == number
        }
        stores = {
            name: v for name, v in traced.stores.items() if passes.home(v, "cell", name) == number
        }
        copied = {name: stores.pop(name) for name in list(stores) if self.layout.owners.get(name)}
        carried = [value for value in work if value.op == "cell" and value.detail in stores]
        first_values = self.emit(carried, scope)

        self.sample = f"%{label}.j"
        self.write(f"br label %{label}\n{label}:")
        phis = [("i64", self.sample, "%i")]
        for cell, first in zip(carried, first_values, strict=True):
            scope[cell.id] = f"%cell{cell.id}"
            phis.append((self.vector(cell.dtype), scope[cell.id], first))
        for kind, name, first in phis:
            self.write(f"{name} = phi {kind} [{first}, %{entry}], [{name}.next, %{label}.end]")
        self.frame = self(f"add i64 %chunk_frame, {self.sample}")
        scope[self.control.position.id] = self._position(positions)
        self._import(imports, scope)
        results = [*work, *outputs.values(), *stores.values(), *copied.values(), *writes.values()]
        results += [*self._storing("keep", copied), *self._storing("feed", writes)]
        scope.update(zip([value.id for value in results], self.emit(results, scope), strict=True))

        for value in exports:
            self._store(value, scope, self._buffer(value))
        for channel, output in outputs.items():
            address = self._scratch(channel, self.sample)
            total = self(f"load {floats}, ptr {address}, align 4")
            total = self(f"fadd contract {floats} {total}, {scope[output.id]}")
            self.write(f"store {floats} {total}, ptr {address}, align 4")
        for cell in carried:
            kind = self.vector(cell.dtype)
            self.write(
                f"%cell{cell.id}.next = bitcast {kind} {scope[stores[cell.detail].id]} to {kind}"
            )
        self._repeat(number, 1)
        for name, value in stores.items():
            self._store_cell(name, scope[value.id])

    def _parallel_pass(self, number: int, narrow: Scope, positions: str, entry: str) -> None:
        """Emit a pass of several samples a turn. The last turn may fill rows that nothing reads."""
        (work, imports, exports, _), width = self.passes.passes[number], self.width
        changing = {value.id for value in (*work, *imports, self.control.position)}
        operands = [self.stand_ins.get(arg.id, arg) for value in work for arg in value.args]
        lines = operations(operands, lambda v: v.id in changing or v.id in narrow or v.op == "cell")
        fixed = {
            v.id: v
            for v in (*operands, *(arg for value in lines for arg in value.args))
            if v.id not in changing and (v.id in narrow or v.op == "cell")
        }
        picks, scope = [lane % width for lane in range(width * self._at_once)], Scope()
        for value, register in zip(fixed.values(), self.emit(fixed.values(), narrow), strict=True):
            scope[value.id] = self.shuffle(ELEMENTS[value.dtype], width, register, "poison", picks)

        self.width, label = len(picks), f"pass{number}"
        self.sample = j = f"%{label}.j"
        self.write(f"br label %{label}\n{label}:")
        self.write(f"{j} = phi i64 [%i, %{entry}], [{j}.next, %{label}.end]")
        later = ", ".join(f"float {lane // width}.0" for lane in range(self.width))
        position = f"fadd {self.vector(F32)} {self._position(positions)}, <{later}>"
        scope[self.control.position.id] = self(position)
        self._import(imports, scope)
        self.emit(work, scope)
        for value in exports:
            self._store(value, scope, self._buffer(value))
        self._repeat(number, self._at_once)
        self.width = width

    def _positions(self, first: str) -> str:
        """Return what `_position` needs. A table of 0, 1, 2... saves the loops an addition."""
        return self(f"getelementptr float, ptr {self.pool}, i64 {first}")

    def _position(self, positions: str) -> str:
        address = self(f"getelementptr float, ptr {positions}, i64 {self.sample}")
        return self.splat(self(f"load float, ptr {address}"), F32)

    def _import(self, values: Sequence[Value], scope: Scope) -> None:
        for value in values:
            address = self._buffer(value)
            scope[value.id] = self(f"load {self.vector(value.dtype)}, ptr {address}, align 4")
            self.addresses_of[scope[value.id]] = address

    def _repeat(self, number: int, samples: int) -> None:
        """End a turn of a pass that has made so many samples."""
        label = f"pass{number}"
        self.write(f"br label %{label}.end\n{label}.end:")
        self.write(f"{self.sample}.next = add i64 {self.sample}, {samples}")
        more = self(f"icmp slt i64 {self.sample}.next, %next_i")
        self.write(f"br i1 {more}, label %{label}, label %passed{number}\npassed{number}:")

    def _store(self, value: Value, scope: Scope, address: str) -> None:
        self.write(f"store {self.vector(value.dtype)} {scope[value.id]}, ptr {address}, align 4")

    def _buffer(self, value: Value) -> str:
        """Return a value's address in its buffer.

        Rows count from the start of the run, so that a short run keeps to a few cache lines.
        """
        row = self(f"sub i64 {self.sample}, %i")
        return self._scratch(self.layout.channels + self.passes.buffers[value.id], row)

    def _scratch(self, channel: int, frame: str) -> str:
        return self._row(self._row(self.scratch, channel * SCRATCH_ROWS), frame)

    def _sum(self) -> None:
        """Emit code that adds each frame's lanes to the output, and clears them for reuse."""
        floats = self.vector(F32)
        self.write("""sum:
            %k = phi i64 [0, %group_done], [%next_k, %sum]
            %out_frame = add i64 %first, %k""")
        for channel in range(self.layout.channels):
            source = self._scratch(channel, "%k")
            lanes = self(f"load {floats}, ptr {source}, align 4")
            self.write(f"store {floats} zeroinitializer, ptr {source}, align 4")
            target = self._planar("%out", "%out_stride", channel, "%out_frame")
            before = self(f"load float, ptr {target}")
            total = self(
                f"call reassoc float @llvm.vector.reduce.fadd(float {before}, {floats} {lanes})"
            )
            self.write(f"store float {total}, ptr {target}")
        self.write("""%next_k = add i64 %k, 1
            %more_sums = icmp slt i64 %next_k, %count
            br i1 %more_sums, label %sum, label %chunk_done""")
