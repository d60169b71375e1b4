"""The assembler turns traced values into vector instructions, in LLVM's text form."""

import struct
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from synthaudio.dsp.graph.trace import BOOL, F32, F64, I32, U32, Value

ELEMENTS: dict[Any, str] = {F32: "float", F64: "double", I32: "i32", U32: "i32", BOOL: "i1"}
# For floats, signed integers and unsigned ones.
_BINARY = {
    "add": ("fadd contract", "add", "add"),
    "subtract": ("fsub contract", "sub", "sub"),
    "multiply": ("fmul contract", "mul", "mul"),
    "divide": ("fdiv", "", ""),
    "bitwise_and": ("", "and", "and"),
    "bitwise_or": ("", "or", "or"),
    "bitwise_xor": ("", "xor", "xor"),
    "left_shift": ("", "shl", "shl"),
    "right_shift": ("", "ashr", "lshr"),
    "less": ("fcmp olt", "icmp slt", "icmp ult"),
    "less_equal": ("fcmp ole", "icmp sle", "icmp ule"),
    "greater": ("fcmp ogt", "icmp sgt", "icmp ugt"),
    "greater_equal": ("fcmp oge", "icmp sge", "icmp uge"),
    "equal": ("fcmp oeq", "icmp eq", "icmp eq"),
    "not_equal": ("fcmp une", "icmp ne", "icmp ne"),
}

# The register that holds each value, by the value's id.
Scope = dict[int, str]


def operations(roots: Iterable[Value], stop: Callable[[Value], bool]) -> list[Value]:
    """Return `roots` and all that they depend on, operands first, pruned where `stop` is true."""
    found: dict[int, Value] = {}
    pending = list(roots)
    while pending:
        value = pending.pop()
        if value.id not in found and not stop(value):
            found[value.id] = value
            pending.extend(value.args)
    return [found[id] for id in sorted(found)]


class Assembler:
    """An assembler collects one function's text. Subclasses add the operations on memory."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.text: list[str] = []
        self.addresses_of: dict[str, str] = {}  # for registers that were loaded from a buffer

    def __call__(self, instruction: str) -> str:
        """Add an instruction, and return the register of its result."""
        register = f"%v{len(self.text)}"
        self.text.append(f"{register} = {instruction}")
        return register

    def write(self, text: str) -> None:
        self.text.append(text)

    def vector(self, dtype: np.dtype[Any]) -> str:
        return f"<{self.width} x {ELEMENTS[dtype]}>"

    def instruction(self, value: Value, operands: Iterable[str]) -> str:
        """Emit one traced operation on these registers, and return the register of its result."""
        method = self._binary if value.op in _BINARY else getattr(self, f"_{value.op}")
        return method(value, *operands)

    def splat(self, register: str, dtype: np.dtype[Any]) -> str:
        kind = self.vector(dtype)
        first = self(f"insertelement {kind} poison, {ELEMENTS[dtype]} {register}, i32 0")
        return self(
            f"shufflevector {kind} {first}, {kind} poison, {self.vector(I32)} splat (i32 0)"
        )

    def any(self, mask: str) -> str:
        bits = self(f"bitcast {self.vector(BOOL)} {mask} to i{self.width}")
        return self(f"icmp ne i{self.width} {bits}, 0")

    def shuffle(self, element: str, size: int, a: str, b: str, picks: Iterable[int]) -> str:
        order = [f"i32 {pick}" for pick in picks]
        kind = f"<{size} x {element}>"
        return self(
            f"shufflevector {kind} {a}, {kind} {b}, <{len(order)} x i32> <{', '.join(order)}>"
        )

    def addresses(self, base: str, indices: str) -> list[str]:
        """Return a pointer for each lane, `indices` words past `base`."""
        pointers = []
        for lane in range(self.width):
            if row := self.addresses_of.get(indices):
                index = self(f"load i32, ptr {self(f'getelementptr i32, ptr {row}, i64 {lane}')}")
            else:
                index = self(f"extractelement {self.vector(I32)} {indices}, i32 {lane}")
            wide = self(f"zext i32 {index} to i64")
            pointers.append(self(f"getelementptr i32, ptr {base}, i64 {wide}"))
        return pointers

    def literal(self, value: Value) -> str:
        if value.dtype.kind == "f":
            literal = "0x" + struct.pack(">d", value.number).hex()
        else:
            literal = str(int(value.number.astype(I32)))
        return f"splat ({ELEMENTS[value.dtype]} {literal})"

    def _binary(self, value: Value, a: str, b: str) -> str:
        dtype = value.args[0].dtype
        kind = self.vector(dtype)
        if value.op.endswith("shift") and value.args[1].op == "constant":
            b = self.literal(value.args[1])
        return self(f"{_BINARY[value.op][{'f': 0, 'i': 1}.get(dtype.kind, 2)]} {kind} {a}, {b}")

    def _negative(self, value: Value, x: str) -> str:
        kind = self.vector(value.dtype)
        return self(
            f"fneg {kind} {x}" if value.dtype.kind == "f" else f"sub {kind} splat (i32 0), {x}"
        )

    def _intrinsic(self, name: str, value: Value, x: str) -> str:
        kind = self.vector(value.dtype)
        return self(f"call {kind} @llvm.{name}({kind} {x})")

    def _sqrt(self, value: Value, x: str) -> str:
        return self._intrinsic("sqrt", value, x)

    def _absolute(self, value: Value, x: str) -> str:
        return self._intrinsic("fabs", value, x)

    def _select(self, value: Value, condition: str, yes: str, no: str) -> str:
        kind = self.vector(value.dtype)
        return self(f"select {self.vector(BOOL)} {condition}, {kind} {yes}, {kind} {no}")

    def _view(self, value: Value, x: str) -> str:
        return self(f"bitcast {self.vector(value.args[0].dtype)} {x} to {self.vector(value.dtype)}")

    def _convert(self, value: Value, x: str) -> str:
        source, target = value.args[0].dtype, value.dtype
        if source.kind == target.kind == "f":
            cast = "fpext" if target == F64 else "fptrunc"
        elif source.kind == "f":
            cast = "fptosi" if target == I32 else "fptoui"
        elif target.kind == "f":
            cast = "sitofp" if source == I32 else "uitofp"
        else:
            cast = "zext" if source == BOOL else "bitcast"
        return self(f"{cast} {self.vector(source)} {x} to {self.vector(target)}")

    def _turn(self, value: Value, x: str) -> str:
        """Convert a phase step. `freeze` makes an overflow arbitrary, but not undefined."""
        source, target = self.vector(value.args[0].dtype), self.vector(I32)
        return self(f"freeze {target} {self(f'fptosi {source} {x} to {target}')}")

    def load_rows(self, value: Value, table: str, indices: str) -> str:
        """Load four words for each lane, transpose them, and return four registers in a string.

        Rows are paired so that every shuffle stays within 128 bits, which costs one cycle.
        """
        element = ELEMENTS[value.dtype]
        rows = [
            self(f"load <4 x {element}>, ptr {at}, align 4")
            for at in self.addresses(table, indices)
        ]
        rows = (rows * 4)[: max(4, self.width)]
        size = 4
        while len(rows) > 4:
            pairs = [
                (rows[at + n], rows[at + n + 4]) for at in range(0, len(rows), 8) for n in range(4)
            ]
            rows = [self.shuffle(element, size, a, b, range(2 * size)) for a, b in pairs]
            size *= 2

        def weave(a: str, b: str, *pattern: int) -> str:
            picks = [
                at + pick % 4 + size * (pick // 4) for at in range(0, size, 4) for pick in pattern
            ]
            return self.shuffle(element, size, a, b, picks)

        columns = []
        for pattern in ((0, 4, 1, 5), (2, 6, 3, 7)):
            a, b = weave(rows[0], rows[1], *pattern), weave(rows[2], rows[3], *pattern)
            columns += [weave(a, b, 0, 1, 4, 5), weave(a, b, 2, 3, 6, 7)]
        return " ".join(columns)

    def _column(self, value: Value, columns: str) -> str:
        column: str = columns.split()[value.detail]
        if self.width >= 4:
            return column
        return self.shuffle(ELEMENTS[value.dtype], 4, column, "poison", range(self.width))
