"""This module compiles comparisons to conditions. They give CPython's answer or else a fault."""

import ast
import operator
from collections.abc import Callable
from functools import partial

from synthaudio.compiler.subset.arithmetic import number, to_int
from synthaudio.compiler.subset.conversions import (
    dispatch,
    first_of,
    holds,
    is_whole,
    items_of,
    truth,
    without_none,
)
from synthaudio.compiler.subset.typesystem import (
    BOOL,
    FLOAT,
    NONE,
    WIDE,
    Array,
    Enum,
    List,
    OutsideSubset,
    Tuple,
    Type,
    Union,
    refuse_special,
)
from synthaudio.compiler.subset.writer import Value, Writer

_ORDERS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}


def compare(out: Writer, op: type[ast.cmpop], a: Value, b: Value) -> str:
    if op in (ast.Eq, ast.NotEq, ast.Is, ast.IsNot):
        same = _by_member(out, _equal if op in (ast.Eq, ast.NotEq) else _identical, a, b)
        return same if op in (ast.Eq, ast.Is) else out.negated(same)
    if op not in _ORDERS:
        raise OutsideSubset("`in` works only on a tuple that is written out, and is not chained")
    a, b = without_none(out, a), without_none(out, b)
    if isinstance(a.type, Tuple):
        return _of_tuples(out, op, a, b)
    return _of_numbers(out, _ORDERS[op], a, b)


def same_item(out: Writer, a: Value, b: Value) -> str:
    """Compare as a container does, to which a NaN equals itself but no other NaN."""

    def test(out: Writer, a: Value, b: Value) -> str:
        if a.type == b.type == FLOAT:
            x, y = (out(f"fcmp uno double {out.double(each)}, 0.0") for each in (a, b))
            out.forbid(out(f"and i1 {x}, {y}"), "two NaNs are compared within tuples")
        return _equal(out, a, b)

    return _by_member(out, test, a, b)


def _by_member(out: Writer, test: Callable[[Writer, Value, Value], str], a: Value, b: Value) -> str:
    """Apply a test of sameness to the members that two values hold."""
    if NONE in (a.type, b.type):
        return holds(out, b if a.type == NONE else a, [NONE])
    if isinstance(b.type, Union):
        a, b = b, a
    if isinstance(a.type, Union):
        each = dispatch(out, a, a.type.members, lambda m: out.boolean(_by_member(out, test, m, b)))
        return truth(out, each)
    return test(out, a, b)


def _is_number(kind: Type) -> bool:
    return is_whole(kind) or kind in (FLOAT, WIDE)


def _equal(out: Writer, a: Value, b: Value) -> str:
    for kind in a.type, b.type:
        refuse_special(kind, "__eq__", "__ne__")
        if isinstance(kind, List | Array):
            raise OutsideSubset("lists and arrays cannot be compared")
    if _is_number(a.type) and _is_number(b.type):
        return _of_numbers(out, "eq", a, b)
    if isinstance(a.type, Tuple) and isinstance(b.type, Tuple):
        return _of_tuples(out, ast.Eq, a, b)
    return _identical(out, a, b)


def _identical(out: Writer, a: Value, b: Value) -> str:
    kinds = a.type, b.type
    if all(map(_is_number, kinds)):
        is_known = all(kind == BOOL or isinstance(kind, Enum) for kind in kinds)
    else:
        is_known = not any(all(isinstance(kind, c) for kind in kinds) for c in (Tuple, Array))
    if not is_known:
        raise OutsideSubset("`is` works only on None, bools, enums, objects and lists")
    return out.compare("eq", a.word, b.word) if a.type == b.type else "false"


def _of_tuples(out: Writer, op: type[ast.cmpop], a: Value, b: Value) -> str:
    """Compare tuples by the first pair of items that differ, or else by their lengths."""
    test, left, right = _ORDERS.get(op, "eq"), items_of(a), items_of(b)
    for kind in a.type, b.type:
        refuse_special(kind, "__lt__", "__le__", "__gt__", "__ge__")

    def differ(x: Value, y: Value) -> str:
        return out.negated(same_item(out, x, y))

    def decide(x: Value, y: Value) -> Value:
        return out.boolean("false" if op is ast.Eq else compare(out, op, x, y))

    by_length = Value(BOOL, [str(int(getattr(operator, test)(len(left), len(right))))])
    pairs = zip(left, right, strict=False)
    options = [(partial(differ, *pair), partial(decide, *pair)) for pair in pairs]
    return truth(out, first_of(out, [*options, (lambda: "true", lambda: by_length)]))


def _of_numbers(out: Writer, test: str, a: Value, b: Value) -> str:
    for kind in a.type, b.type:
        refuse_special(kind, "__lt__", "__le__", "__gt__", "__ge__")
    a, b = number(out, a), number(out, b)
    if a.type == b.type == FLOAT:
        return out(f"fcmp o{test} double {out.double(a)}, {out.double(b)}")
    if b.type == FLOAT:
        return _with_float(out, test, a, b)
    if a.type == FLOAT:
        return _with_float(out, test.translate(str.maketrans("lg", "gl")), b, a)
    test = test if test == "eq" else f"s{test}"
    if WIDE in (a.type, b.type):
        return out.compare(test, out.i128(a), out.i128(b), "i128")
    return out.compare(test, a.word, b.word)


def _with_float(out: Writer, test: str, whole: Value, other: Value) -> str:
    """Compare an integer with a float exactly. If it rounds to the float, the error decides."""
    word, x = to_int(out, whole).word, out.double(other)
    rounded = out(f"sitofp i64 {word} to double")
    roughly = out(f"fcmp o{test} double {rounded}, {x}")
    if not word.startswith("%") and abs(int(word)) <= 2**53:
        return roughly
    high, low = (out(f"sitofp i64 {out(f'and i64 {word}, {m}')} to double") for m in (-2048, 2047))
    lost = out(f"fadd double {out(f'fsub double {high}, {rounded}')}, {low}")
    is_tied = out(f"fcmp oeq double {rounded}, {x}")
    finely = out(f"fcmp o{test} double {lost}, 0.0")
    return out(f"select i1 {is_tied}, i1 {finely}, i1 {roughly}")
