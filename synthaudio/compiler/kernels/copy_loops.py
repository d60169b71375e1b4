"""Values that differ from copy to copy are worked out in loops, so that code does not grow.

A loop takes in all of its values that are ready. Their sum may feed the same copies again, as in a
reverb, which takes a second loop. A value that a later loop needs is spilled to scratch memory.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from synthaudio.compiler.kernels.instructions import ELEMENTS, Assembler, Scope, operations
from synthaudio.compiler.kernels.layout import Layout
from synthaudio.dsp.graph.copies import Copies, outwards
from synthaudio.dsp.graph.trace import BOOL, I32, Value

_NEUTRAL = {"add": "0.0", "maximum": "0xFFF0000000000000", "bitwise_or": "false"}


class Turn(NamedTuple):
    """A turn is one pass through a loop that is being written. Its numbers are registers."""

    copies: Copies | None
    own: str  # counts this loop's turns
    overall: str  # counts them through all the turns of the outer loops too
    registers: Scope


@dataclass
class _Spill:
    """A blank line of text is kept after each value, in case it turns out to need storing."""

    line: int
    turn: str
    row: int | None = None


def loop_of(value: Value) -> Copies | None:
    """Return the loop in which a value is worked out. A sum is of use only after it."""
    return value.detail[0] if value.op == "across" else value.copies


class CopyLoops(Assembler):
    """While `stand_ins` is set, they are emitted in place of the values that they stand for."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout.width)
        self.layout, self.spill_rows = layout, 0
        self.stand_ins: Mapping[int, Value] = {}
        self.turns: list[Turn] = []  # of the open loops, the outermost first
        self._spills: dict[tuple[int, str], _Spill] = {}

    def emit(self, roots: Iterable[Value], scope: Scope) -> list[str]:
        """Emit the instructions that `scope` lacks for these values; return their registers."""
        roots, missing = list(roots), dict[int, Value]()

        def is_known(value: Value) -> bool:
            return value.id in scope or value.id in missing

        for root in map(self._actual, roots):
            for value in operations([root], lambda v: is_known(v) or v.id in self.stand_ins):
                stand_ins = [self.stand_ins[a.id] for a in value.args if a.id in self.stand_ins]
                missing |= {v.id: v for v in (*operations(stand_ins, is_known), value)}
        self.turns = [Turn(None, "0", "0", scope)]
        self._emit_in_order(missing)
        return [scope[self._actual(root).id] for root in roots]

    def _actual(self, value: Value) -> Value:
        return self.stand_ins.get(value.id, value)

    def _emit_in_order(self, waiting: dict[int, Value]) -> None:
        here = self.turns[-1].copies
        while True:
            for value in list(waiting.values()):
                args = list(map(self._actual, value.args))
                if loop_of(value) == here and not any(arg.id in waiting for arg in args):
                    self._note(value, self.instruction(value, map(self._operand, args)))
                    del waiting[value.id]
            if not waiting:
                return
            first = next(iter(waiting.values()))
            self._loop(next(c for c in outwards(loop_of(first)) if c.outer == here), waiting)

    def _note(self, value: Value, register: str) -> None:
        turn = self.turns[-1]
        turn.registers[value.id] = self.turns[0].registers[value.id] = register
        if turn.copies:
            self._spills[value.id, register] = _Spill(len(self.text), turn.overall)
            self.write("")

    def _loop(self, copies: Copies, waiting: dict[int, Value]) -> None:
        """Emit a loop of all the values that are ready for it, and take them out of `waiting`."""
        body, sums = dict[int, Value](), list[Value]()
        for value in waiting.values():
            args = map(self._actual, value.args)
            is_ready = all(arg.id in body or arg.id not in waiting for arg in args)
            if is_ready and value.op == "across" and loop_of(value) == copies:
                sums.append(value)
            elif is_ready and copies in outwards(loop_of(value)):
                body[value.id] = value
        for id in [*body, *(value.id for value in sums)]:
            del waiting[id]

        label, outer_width = f"copies{len(self.text)}", self.width
        self.width *= self.layout.abreast(copies)
        turns = self.layout.turns(copies)
        self.write(f"br label %{label}.before\n{label}.before:\nbr label %{label}\n{label}:")
        phis = [("i64", f"%{label}.turn", "0")]
        for value in sums:
            neutral = f"splat ({ELEMENTS[value.dtype]} {_NEUTRAL[value.detail[1]]})"
            phis.append((self.vector(value.dtype), f"%{label}.{value.id}", neutral))
        for kind, name, first in phis:
            self.write(
                f"{name} = phi {kind} [{first}, %{label}.before], [{name}.next, %{label}.end]"
            )
        overall = self(
            f"add i64 {self(f'mul i64 {self.turns[-1].overall}, {turns}')}, %{label}.turn"
        )
        self.turns.append(Turn(copies, f"%{label}.turn", overall, {}))
        self._emit_in_order(body)
        for value in sums:
            self._accumulate(value, f"%{label}.{value.id}")
        self.turns.pop()
        self.write(
            f"br label %{label}.end\n{label}.end:\n%{label}.turn.next = add i64 %{label}.turn, 1"
        )
        more = self(f"icmp ult i64 %{label}.turn.next, {turns}")
        self.write(f"br i1 {more}, label %{label}, label %{label}.after\n{label}.after:")
        wide = self.width
        for value in sums:
            self.width = wide
            self._note(value, self._folded(value, f"%{label}.{value.id}.next", outer_width))
        self.width = outer_width

    def _accumulate(self, value: Value, total: str) -> None:
        (copies, how), kind = value.detail, self.vector(value.dtype)
        term = self._operand(self._actual(value.args[0]))
        # Spare lanes repeat the last copy, which only a sum would notice.
        if how == "add" and copies.number % self.layout.abreast(copies):
            limit = f"splat (i32 {copies.number})"
            is_real = self(f"icmp ult {self.vector(I32)} {self._index(value)}, {limit}")
            term = self._select(value, is_real, term, "zeroinitializer")
        self.write(f"{total}.next = bitcast {kind} {self._combine(value, total, term)} to {kind}")

    def _combine(self, value: Value, a: str, b: str) -> str:
        kind, how = self.vector(value.dtype), value.detail[1]
        if how == "maximum":
            return self._select(value, self(f"fcmp ogt {kind} {b}, {a}"), b, a)
        return self(f"{'fadd' if how == 'add' else 'or'} {kind} {a}, {b}")

    def _folded(self, value: Value, register: str, width: int) -> str:
        """Combine the halves of a vector until it has that many lanes."""
        while (wide := self.width) > width:
            self.width //= 2
            low, high = (
                self.shuffle(ELEMENTS[value.dtype], wide, register, "poison", picks)
                for picks in (range(self.width), range(self.width, wide))
            )
            register = self._combine(value, low, high)
        return register

    def _index(self, _: Value) -> str:
        """Return the number of each lane's copy, in the innermost loop."""
        copies, turn = self.turns[-1][:2]
        assert copies
        abreast = self.layout.abreast(copies)
        first = self.splat(self(f"trunc i64 {self(f'mul i64 {turn}, {abreast}')} to i32"), I32)
        places = ", ".join(f"i32 {lane * abreast // self.width}" for lane in range(self.width))
        return self(f"add {self.vector(I32)} {first}, <{places}>")

    def _operand(self, value: Value, level: int = -1) -> str:
        """Return a value's register at the width of an open loop."""
        turn, innermost = self.turns[level], self.width
        if value.id not in turn.registers:
            self.width = self.layout.width * self.layout.rows(turn.copies)
            if value.op == "constant":
                register = self.instruction(value, ())
            elif turn.copies and value.copies == turn.copies:
                register = self._reload(value, turn)
            else:
                assert turn.copies
                register = self._operand(value, level - 1)
                if (narrow := self.width // self.layout.abreast(turn.copies)) < self.width:
                    picks = (lane % narrow for lane in range(self.width))
                    register = self.shuffle(
                        ELEMENTS[value.dtype], narrow, register, "poison", picks
                    )
            turn.registers[value.id], self.width = register, innermost
        return turn.registers[value.id]

    def _reload(self, value: Value, turn: Turn) -> str:
        register = self.turns[0].registers[value.id]
        spill, stored = (
            self._spills[value.id, register],
            I32 if value.dtype == BOOL else value.dtype,
        )
        kind, name = self.vector(stored), f"%spill{len(self.text)}"

        def address(name: str, turn: str) -> str:
            row = f"getelementptr [{self.layout.width} x i32], ptr %spills, i64 {spill.row}"
            return f"{name}.row = {row}\n{name} = getelementptr {kind}, ptr {name}.row, i64 {turn}"

        if spill.row is None:
            spill.row = self.spill_rows
            rows = self.layout.rows(turn.copies) * self.layout.all_turns(turn.copies)
            self.spill_rows = self.layout.aligned(spill.row + rows * stored.itemsize // 4 + 1)
            cast = "zext" if value.dtype == BOOL else "bitcast"
            self.text[spill.line] = f"""{address(f"{name}.to", spill.turn)}
                {name}.bits = {cast} {self.vector(value.dtype)} {register} to {kind}
                store {kind} {name}.bits, ptr {name}.to, align 4"""
        self.write(address(name, turn.overall))
        loaded = self(f"load {kind}, ptr {name}, align 4")
        return self(f"icmp ne {kind} {loaded}, zeroinitializer") if value.dtype == BOOL else loaded
