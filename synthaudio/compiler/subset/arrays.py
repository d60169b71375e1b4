"""This module compiles work on numpy arrays. Arithmetic on whole ones becomes a vector loop."""

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from synthaudio.compiler.subset import arithmetic
from synthaudio.compiler.subset.typesystem import Array, OutsideSubset
from synthaudio.compiler.subset.writer import NOTHING, Value, Writer, integer

_SUMS = 16  # the lanes of a dot product. Another number would round differently
_ELEMENTS = {"float32": "float", "float64": "double", "int32": "i32", "int64": "i64"}
_INSTRUCTIONS = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul"}


class Formula(NamedTuple):
    """A formula is arithmetic on arrays that waits to be assigned to a slice."""

    op: type[ast.operator]
    left: "Formula | Value"
    right: "Formula | Value"


def dtype_of(array: Value) -> np.dtype[np.generic]:
    if not isinstance(array.type, Array):
        raise OutsideSubset(f"expected an array, not {array.type}")
    return array.type.dtype


def address(array: Value) -> Value:
    dtype_of(array)
    return integer(array.words[0])


def _element(array: Value) -> str:
    return _ELEMENTS[dtype_of(array).name]


def _pointer(out: Writer, array: Value, index: str) -> str:
    base = out(f"inttoptr i64 {array.words[0]} to ptr")
    return out(f"getelementptr {_element(array)}, ptr {base}, i64 {index}")


def read(out: Writer, array: Value, index: str) -> Value:
    element = _element(array)
    item = out(f"load {element}, ptr {_pointer(out, array, index)}")
    if dtype_of(array).kind == "f":
        return out.from_double(out(f"fpext float {item} to double") if element == "float" else item)
    return integer(out(f"sext i32 {item} to i64") if element == "i32" else item)


def write(out: Writer, array: Value, index: str, value: Value) -> None:
    item = _as_element(out, value, _element(array))
    out.write(f"store {_element(array)} {item}, ptr {_pointer(out, array, index)}")


def _as_element(out: Writer, value: Value, element: str) -> str:
    if element in ("float", "double"):
        item = out.double(arithmetic.to_float(out, value))
        return out(f"fptrunc double {item} to float") if element == "float" else item
    item = arithmetic.to_int(out, value).word
    if element == "i64":
        return item
    fits = out.compare("ult", out(f"add i64 {item}, {2**31}"), str(2**32))
    out.require(fits, "the integer is too large for the array")
    return out(f"trunc i64 {item} to i32")


def sliced(out: Writer, array: Value, start: str, stop: str) -> Value:
    """Return a view. Where Python would count from the end, or clip the bounds, this faults."""
    ordered, inside = out.compare("ule", start, stop), out.compare("ule", stop, array.words[1])
    out.require(out(f"and i1 {ordered}, {inside}"), "the slice is out of range")
    first = out(f"ptrtoint ptr {_pointer(out, array, start)} to i64")
    return Value(array.type, (first, out(f"sub i64 {stop}, {start}")))


class _Sweep:
    """A sweep loops over arrays of one length: in vectors, and then one element at a time."""

    def __init__(self, out: Writer, arrays: Sequence[Value]) -> None:
        self.out, self.length, self.element = out, arrays[0].words[1], _element(arrays[0])
        for other in arrays[1:]:
            if other.type != arrays[0].type:
                raise OutsideSubset(f"expected {arrays[0].type}, not {other.type}")
            out.require(out.compare("eq", other.words[1], self.length), "the lengths differ")
        self._counter = out.variable(1)
        out.store(self._counter, ["0"])
        self.index, self.kind = "", ""

    @contextmanager
    def loop(self, lanes: int) -> Iterator[None]:
        out, top, done = self.out, self.out.new_label(), self.out.new_label()
        out.begin(top)
        (self.index,), self.kind = out.load(self._counter), f"<{lanes} x {self.element}>"
        following = out(f"add i64 {self.index}, {lanes}")
        out.jump_unless(out.compare("sle", following, self.length), done)
        yield
        out.store(self._counter, [following])
        out.end(f"br label %{top}", done)

    def load(self, array: Value) -> str:
        return self.out(f"load {self.kind}, ptr {_pointer(self.out, array, self.index)}, align 4")


def _leaves(formula: Formula | Value) -> list[Value]:
    if isinstance(formula, Formula):
        return _leaves(formula.left) + _leaves(formula.right)
    return [formula]


def assign(out: Writer, target: Value, formula: Formula | Value) -> None:
    """Fill an array. It may overlap a source only if it begins no later than that source."""
    out.idiom(partial(_fill, formula), target, *_leaves(formula))


def _fill(shape: Formula | Value, out: Writer, target: Value, *leaves: Value) -> Value:
    """Work out a formula of this shape, whose leaves are given in their order."""
    sources = [leaf for leaf in leaves if isinstance(leaf.type, Array)]
    sweep = _Sweep(out, [target, *sources])
    for source in sources:
        ahead = out(f"sub i64 {target.words[0]}, {source.words[0]}")
        size = out(f"mul i64 {sweep.length}, {dtype_of(target).itemsize}")
        apart = out(f"or i1 {out.compare('eq', ahead, '0')}, {out.compare('uge', ahead, size)}")
        out.require(apart, "the arrays overlap")
    operands = [v if v in sources else _as_element(out, v, sweep.element) for v in leaves]

    def vector(part: Formula | Value, lanes: int, rest: Iterator[Value | str]) -> str:
        kind = sweep.kind
        if isinstance(part, Formula):
            if part.op not in _INSTRUCTIONS or dtype_of(target).kind != "f":
                raise OutsideSubset("arrays have only + - and *, of floats")
            left, right = vector(part.left, lanes, rest), vector(part.right, lanes, rest)
            return out(f"{_INSTRUCTIONS[part.op]} {kind} {left}, {right}")
        if isinstance(operand := next(rest), Value):
            return sweep.load(operand)
        one = out(f"insertelement {kind} poison, {sweep.element} {operand}, i32 0")
        return out(f"shufflevector {kind} {one}, {kind} poison, <{lanes} x i32> zeroinitializer")

    for lanes in out.lanes, 1:
        with sweep.loop(lanes):
            result, place = vector(shape, lanes, iter(operands)), _pointer(out, target, sweep.index)
            out.write(f"store {sweep.kind} {result}, ptr {place}, align 4")
    return NOTHING


def _reduce(
    out: Writer,
    arrays: Sequence[Value],
    element: str,
    width: int,
    fold: Callable[..., str],
    gather: str,
) -> str:
    """Fold each lane on its own, and then gather the lanes. Both begin from zero."""
    if dtype_of(arrays[0]) != np.float32:
        raise OutsideSubset(f"expected an array of float32, not {arrays[0].type}")
    sweep, kind = _Sweep(out, arrays), f"<{width} x {element}>"
    lanes, total = out.scratch(kind), out.scratch(f"<1 x {element}>")
    out.write(f"store {kind} zeroinitializer, ptr {lanes}")
    for count, place in (width, lanes), (1, total):
        with sweep.loop(count):
            kind = f"<{count} x {element}>"
            folded = fold(kind, out(f"load {kind}, ptr {place}"), *map(sweep.load, arrays))
            out.write(f"store {kind} {folded}, ptr {place}")
        if count > 1:
            gathered = out(gather.format(f"{kind} {out(f'load {kind}, ptr {lanes}')}"))
            one = out(f"insertelement <1 x {element}> poison, {element} {gathered}, i32 0")
            out.write(f"store <1 x {element}> {one}, ptr {total}")
    return out(f"extractelement <1 x {element}> {out(f'load <1 x {element}>, ptr {total}')}, i32 0")


def dot(out: Writer, a: Value, b: Value) -> Value:
    def fold(kind: str, total: str, x: str, y: str) -> str:
        return out(f"fadd contract {kind} {total}, {out(f'fmul contract {kind} {x}, {y}')}")

    gather = "call reassoc float @llvm.vector.reduce.fadd(float 0.0, {})"
    total = _reduce(out, (a, b), "float", _SUMS, fold, gather)
    return out.from_double(out(f"fpext float {total} to double"))


def peak(out: Writer, samples: Value) -> Value:
    """Find the largest magnitude. Unsigned floats sort as integers do, with NaN above infinity."""

    def fold(kind: str, most: str, x: str) -> str:
        bits = out(f"bitcast {kind.replace('i32', 'float')} {x} to {kind}")
        size = out(f"and {kind} {bits}, splat (i32 {2**31 - 1})")
        return out(f"call {kind} @llvm.smax({kind} {most}, {kind} {size})")

    gather = "call i32 @llvm.vector.reduce.smax({})"
    most = _reduce(out, (samples,), "i32", out.lanes, fold, gather)
    return out.from_double(out(f"fpext float {out(f'bitcast i32 {most} to float')} to double"))
