"""Loop fission splits one sample's work into short passes, each a loop over a run of samples.

A CPU looks only about a hundred instructions ahead. In one long loop it mostly waits for the last
result; in a short one it overlaps several samples. Values go from pass to pass through buffers.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from synthaudio.compiler.kernels.control_rate import ControlRate
from synthaudio.compiler.kernels.copy_loops import loop_of
from synthaudio.compiler.kernels.instructions import operations
from synthaudio.compiler.kernels.stages import stages_of
from synthaudio.compiler.kernels.traced_program import TracedProgram
from synthaudio.dsp.graph.copies import outwards
from synthaudio.dsp.graph.trace import F32, F64, UpdateRate, Value

_WORTH_A_BUFFER = 9  # operations
_HIDDEN_BY_A_FILTER = 24  # a pass with one waits on it anyway, and has time for this many


class Pass(NamedTuple):
    """A pass has its operations, and the values that it reads from and writes to buffers."""

    work: list[Value]
    imports: list[Value]
    exports: list[Value]
    is_parallel: bool = False  # whether it can work out several samples at once


class Passes:
    """An instance splits a traced program into passes.

    `steady` lists the values that hold for a whole run. `buffers` gives a buffer number to each
    value that crosses between passes. Only with `spare_lanes` are any passes parallel.
    """

    def __init__(self, traced: TracedProgram, control: ControlRate, spare_lanes: bool) -> None:
        self._traced = traced
        reads = operations(
            control.roots, lambda v: v.update_rate <= UpdateRate.NOTE or v.id in control.stand_ins
        )
        # Any pass can compute these itself, so they need no buffer.
        at_hand = {id for id, stand_in in control.stand_ins.items() if stand_in.dtype == F32}
        at_hand |= {value.id for value in reads if value.op in ("now", "stream")}
        changing, self._work, self.steady = set(at_hand), list[Value](), list[Value]()
        for value in reads:
            if value.op in ("cell", "line") or any(arg.id in changing for arg in value.args):
                changing.add(value.id)
                self._work.append(value)
            elif value.id not in changing:
                self.steady.append(value)
        self._stages = self._staged(control) if spare_lanes else {v.id: 1 for v in self._work}
        self._work.sort(key=lambda value: self._stages[value.id])
        self._place = {value.id: place for place, value in enumerate(self._work)}
        self._last_use = {
            arg.id: place for place, value in enumerate(self._work) for arg in value.args
        }
        self.buffers: dict[int, int] = {}
        self.passes = list(self._cut()) or [Pass([], [], [])]
        self._homes: dict[object, int] = {}
        for number, (work, *_) in enumerate(self.passes):
            self._homes |= {key: number for v in work for key in (v.id, (v.op, v.detail))}
        self._share_buffers()

    def _recurrences(self) -> list[list[Value]]:
        """Return the values that must stay in one pass: each memory's, and each set of copies'."""
        written = {"cell": self._traced.stores, "line": self._traced.writes}
        groups, ids = dict[tuple[str, str], list[Value]](), {value.id for value in self._work}
        for value in self._work:
            for copies in outwards(loop_of(value)):
                groups.setdefault(("copies", copies.name), []).append(value)
            if value.op in written:
                source = written[value.op].get(value.detail, value)
                memory = groups.setdefault((value.op, value.detail), [])
                memory += [value, source if source.id in ids else value]
        return list(groups.values())

    def _staged(self, control: ControlRate) -> dict[int, int]:
        recurrences, ids = self._recurrences(), {value.id for value in self._work}
        serial = {value.id for values in (*recurrences, control.roots) for value in values}
        unbuffered = list[list[Value]]()
        for value in self._work:
            if any(v.dtype == F64 or v.op == "stream" for v in (value, *value.args)):
                serial.add(value.id)
            unbuffered += [[v, value] for v in value.args if v.id in ids and not _fits_buffer(v)]
        return stages_of(self._work, [*recurrences, *unbuffered], serial)

    def _cut(self) -> Iterator[Pass]:
        work, start, open_values, filters = self._work, 0, list[Value](), False
        spans = ([self._place[value.id] for value in values] for values in self._recurrences())
        joined = {n for places in spans for n in range(min(places), max(places))}
        ends = {self._stages[value.id]: place for place, value in enumerate(work)}
        for place, value in enumerate(work):
            open_values = [v for v in (*open_values, value) if self._last_use.get(v.id, 0) > place]
            stage = self._stages[value.id]
            size, left = place + 1 - start, ends[stage] - place
            # A table's indices are wanted one by one, which is cheapest from memory anyway.
            looks_up = left and work[place + 1].op == "gather"
            filters |= value.op == "cell" and value.dtype == F32
            pays = min(size / max(len(open_values), 1), left) >= _WORTH_A_BUFFER
            pays &= not filters or size + min(left, _WORTH_A_BUFFER) > _HIDDEN_BY_A_FILTER
            storable = all(map(_fits_buffer, open_values))
            if not left or ((looks_up or pays) and storable and place not in joined):
                own = work[start : place + 1]
                args = {arg.id: arg for v in own for arg in v.args}
                imports = [arg for id, arg in args.items() if self._place.get(id, start) < start]
                yield Pass(own, imports, open_values, stage % 2 == 0)
                start, open_values, filters = place + 1, [], False

    def _share_buffers(self) -> None:
        """Assign buffers, reusing each after its last read so that they stay in the cache."""
        fresh, free = count(), list[int]()
        for work, imports, exports, _ in self.passes:
            last = self._place[work[-1].id] if work else 0
            for value in exports:
                self.buffers[value.id] = free.pop() if free else next(fresh)
            free += [self.buffers[v.id] for v in imports if self._last_use[v.id] <= last]
        self.buffer_count = next(fresh)

    def home(self, value: Value, op: str = "", name: str = "") -> int:
        """Return the pass that stores a result: where its memory is read, else where it is made."""
        return self._homes.get((op, name), self._homes.get(value.id, len(self.passes) - 1))


def _fits_buffer(value: Value) -> bool:
    return bool(value.dtype.itemsize == 4 and value.op != "gather")
