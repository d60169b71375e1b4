"""This module compiles calls of Python's built-in functions, and of the subset's library."""

import ast
import math
from collections.abc import Callable, Container
from functools import partial, reduce
from typing import Any, get_args

import numpy as np

from synthaudio.compiler.subset import arithmetic, arrays, library, support
from synthaudio.compiler.subset.calls import Calls
from synthaudio.compiler.subset.comparisons import compare
from synthaudio.compiler.subset.conversions import (
    common_type,
    convert,
    holds,
    truth,
    tuple_of,
)
from synthaudio.compiler.subset.expressions import Place
from synthaudio.compiler.subset.typesystem import (
    BOOL,
    FLOAT,
    INT,
    WIDE,
    OutsideSubset,
    Type,
    array_of,
    is_instance,
    members_of,
)
from synthaudio.compiler.subset.writer import NOTHING, Value, Writer, integer


def _extreme(
    test: type[ast.cmpop], out: Writer, first: Value, second: Value, *others: Value
) -> Value:
    """Compile `min` or `max`. As in Python, the first of equal arguments wins."""

    def better(best: Value, other: Value) -> Value:
        kind = common_type([best.type, other.type])
        wins = compare(out, test, other, best)
        words = (convert(out, each, kind).words for each in (other, best))
        return Value(kind, out.select(wins, *words))

    return reduce(better, others, better(first, second))


def _abs(out: Writer, value: Value) -> Value:
    value = arithmetic.number(out, value)
    if value.type == FLOAT:
        return out.from_double(out(f"call double @llvm.fabs(double {out.double(value)})"))
    return _extreme(ast.Gt, out, value, arithmetic.negative(out, value))


def _sqrt(out: Writer, value: Value) -> Value:
    x = out.double(arithmetic.to_float(out, value))
    out.forbid(out(f"fcmp olt double {x}, 0.0"), "the root of a negative number")
    return out.from_double(out(f"call double @llvm.sqrt(double {x})"))


def _copysign(out: Writer, *values: Value) -> Value:
    size, sign = (out.double(arithmetic.to_float(out, value)) for value in values)
    return out.from_double(out(f"call double @llvm.copysign(double {size}, double {sign})"))


def _word_at(out: Writer, address: Value, word: Value) -> list[str]:
    return out.pointers(out(f"add i64 {address.word}, {out(f'shl i64 {word.word}, 3')}"), 0, 1)


def _poke(out: Writer, address: Value, word: Value, value: Value) -> Value:
    out.store(_word_at(out, address, word), value.words)
    return NOTHING


_OF_VALUES: dict[Any, Callable[..., Value]] = {
    abs: _abs,
    bool: lambda out, value: out.boolean(truth(out, value)),
    divmod: lambda out, a, b: tuple_of(arithmetic.quotient_and_remainder(out, a, b)),
    float: arithmetic.to_float,
    int: arithmetic.to_int,
    max: partial(_extreme, ast.Gt),
    min: partial(_extreme, ast.Lt),
    math.copysign: _copysign,
    math.isnan: lambda out, x: out.boolean(
        compare(out, ast.NotEq, *[arithmetic.to_float(out, x)] * 2)
    ),
    math.sqrt: _sqrt,
    library.address: lambda out, array: arrays.address(array),
    library.dot: lambda out, a, b: out.idiom(arrays.dot, a, b),
    library.peak: lambda out, samples: out.idiom(arrays.peak, samples),
    library.wide: lambda out, value: convert(out, value, WIDE),
    support.peek: lambda out, *place: integer(*out.load(_word_at(out, *place))),
    support.poke: _poke,
}
_IN_SUPPORT = {round: support.round_to_even, math.floor: support.floor, math.ceil: support.ceil}
_ARGUMENTS: dict[Any, Container[int]] = {  # how many each function may be given
    **dict.fromkeys([*_OF_VALUES, *_IN_SUPPORT, len, any, all], (1,)),
    **dict.fromkeys([divmod, isinstance, math.copysign, np.zeros, np.empty], (2,)),
    **dict.fromkeys([library.dot, library.reserve, support.peek], (2,)),
    **dict.fromkeys([min, max], range(2, 100)),
    support.poke: (3,),
    sum: (1, 2),
}


class Intrinsics(Calls):
    """This layer of a function's compiler knows the functions that are built in."""

    def intrinsic(self, function: Any, node: ast.Call) -> Value | None:
        """Compile a call of a built-in function, or return None if this is not one."""
        out, given = self.out, node.args
        if function not in _ARGUMENTS:
            return None
        if node.keywords or len(given) not in _ARGUMENTS[function]:
            name = ast.unparse(node.func)
            raise OutsideSubset(f"{name}() is not in the subset, with these arguments")
        if function in _OF_VALUES:
            return _OF_VALUES[function](out, *map(self.value, given))
        if function in _IN_SUPPORT:
            x = arithmetic.number(out, self.value(given[0]))
            return self.invoke(_IN_SUPPORT[function], x) if x.type == FLOAT else x
        if function is len:
            return integer(self.length(self.value(given[0])))
        if function is library.reserve:
            items, capacity = self.value(given[0]), self.value_as(given[1], INT)
            words = integer(self.list_item(items, "0").type.size)
            return self.invoke(support.reserve_list, integer(items.word), capacity, words)
        if function is isinstance:
            value = self.value(given[0])
            return out.boolean(holds(out, value, self.instances(value, given[1])))
        if function in (any, all):
            return self._any_or_all(given[0], stops_at=function is any)
        if function is sum:
            return self._sum(*given)
        return self._new_array(self.value_as(given[0], INT), given[1], function is np.zeros)

    def instances(self, value: Value, classes: ast.expr) -> list[Type]:
        """Return the types that a value may have, of a class or of several joined by `|`."""
        options = get_args(known := self.known(classes)) or [known]
        if not all(isinstance(option, type) for option in options):
            raise OutsideSubset("expected a class, or several joined by |")
        return [m for m in members_of(value.type) if any(is_instance(m, o) for o in options)]

    def _any_or_all(self, source: ast.expr, stops_at: bool) -> Value:
        out, result = self.out, Place(BOOL, self.out.variable(1))
        out.store(result.pointers, [str(int(not stops_at))])
        with self.each_of(source) as (item, exits):
            outcome = self.condition(item)
            self.write(result, out.boolean(outcome))
            out.jump_unless(out.negated(outcome) if stops_at else outcome, exits.done)
        return self.read(result)

    def _sum(self, source: ast.expr, first: ast.expr | None = None) -> Value:
        """Compile `sum`. The total has the type of its start, so floats must start from 0.0."""
        start = arithmetic.number(self.out, self.value(first)) if first else integer(0)
        total = Place(start.type, self.out.variable(start.type.size))
        self.write(total, start)
        with self.each_of(source) as (item, _):
            value = self.value(item)
            self.write(total, arithmetic.binary(self.out, ast.Add, self.read(total), value))
        return self.read(total)

    def _new_array(self, length: Value, dtype: ast.expr, zeroed: bool) -> Value:
        kind = array_of(self.known(dtype))
        size = arithmetic.binary(self.out, ast.Mult, length, integer(kind.dtype.itemsize))
        first = self.invoke(support.allocate, self.current_region(), size, integer(support.LINE))
        array = Value(kind, (first.word, length.word))
        if zeroed:
            arrays.assign(self.out, array, integer(0))
        return array
