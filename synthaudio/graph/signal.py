"""Signals: names and arithmetic on them, as a tree that can be inspected and evaluated."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from synthaudio.graph.maths import Lanes, from_db, mix


class Function(NamedTuple):
    apply: Callable[..., Lanes]
    least: int = 1
    most: int = 1


def _smoothstep(low: Lanes, high: Lanes, x: Lanes) -> Lanes:
    # The gate of a held note is infinite, and an edge there has not been reached.
    share = np.where(low == np.inf, 0, np.clip((x - low) / (high - low), 0, 1))
    return share * share * (3 - 2 * share)


def _comparison(test: Callable[[Lanes, Lanes], Lanes]) -> Function:
    return Function(lambda a, b: test(a, b).astype(a.dtype), 2, 2)


FUNCTIONS = {
    "min": Function(lambda *xs: reduce(np.minimum, xs), 2, 64),
    "max": Function(lambda *xs: reduce(np.maximum, xs), 2, 64),
    "abs": Function(np.abs),
    "clip": Function(np.clip, 3, 3),
    "exp": Function(np.exp),
    "log2": Function(np.log2),
    "sqrt": Function(np.sqrt),
    "sin": Function(np.sin),
    "tanh": Function(np.tanh),
    "floor": Function(np.floor),
    "mix": Function(mix, 3, 3),
    "smoothstep": Function(_smoothstep, 3, 3),
    "db": Function(from_db),
    "hz": Function(lambda pitch: 440 * np.exp2(pitch / 12)),
}
OPERATORS = {
    "+": Function(operator.add, 2, 2),
    "-": Function(operator.sub, 2, 2),
    "*": Function(operator.mul, 2, 2),
    "/": Function(operator.truediv, 2, 2),
    "**": Function(np.power, 2, 2),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "==": _comparison(operator.eq),
    "!=": _comparison(operator.ne),
}
CONSTANTS = {"pi": math.pi}


def _operator(symbol: str, flipped: bool = False) -> Callable[["Signal", Any], "Signal"]:
    def method(self: "Signal", other: Any) -> "Signal":
        from synthaudio.graph.expression import parse

        other = parse(other) if isinstance(other, str) else other
        other = other if isinstance(other, Signal) else float(other)
        return Call(symbol, (other, self) if flipped else (self, other))

    return method


class Signal:
    """Something that has a value at each sample. Combine signals with `+ - * / **`."""

    __array_ufunc__ = None  # so that a numpy scalar on the left defers to the methods below
    __add__, __radd__ = _operator("+"), _operator("+", flipped=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", flipped=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", flipped=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", flipped=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", flipped=True)

    def __neg__(self) -> "Signal":
        return self * -1


Number = float | Signal


class Name(Signal):
    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


class Call(Signal):
    def __init__(self, function: str, args: Sequence[Number]) -> None:
        self.function, self.args = function, tuple(args)
        self.text: str | None = None  # as it was written, if it was parsed

    def apply(self, values: Sequence[Lanes]) -> Lanes:
        return (OPERATORS.get(self.function) or FUNCTIONS[self.function]).apply(*values)

    def __reduce__(self) -> tuple[Any, ...]:
        """A long sum is a deep tree, too deep for pickle."""
        from synthaudio.graph.expression import parse

        return (parse, (self.text,)) if self.text else (Call, (self.function, self.args))

    def __repr__(self) -> str:
        if self.text:
            return self.text
        if self.function in OPERATORS:
            return f"({self.args[0]!r} {self.function} {self.args[1]!r})"
        return f"{self.function}({', '.join(map(repr, self.args))})"


def terms(number: Number) -> Iterator[Number]:
    """Each distinct part of an expression, operands first. Nodes are not opened."""
    if not isinstance(number, Call):
        yield number
        return
    seen: set[int] = set()
    pending: list[tuple[Number, bool]] = [(number, False)]
    while pending:
        term, opened = pending.pop()
        if opened:
            yield term
        elif id(term) not in seen:
            seen.add(id(term))
            pending.append((term, True))
            if isinstance(term, Call):
                pending.extend((arg, False) for arg in reversed(term.args))


def names_in(number: Number) -> set[str]:
    return {term.name for term in terms(number) if isinstance(term, Name)}


def calculate(number: Number, leaf: Callable[[Any], Lanes]) -> Lanes:
    """Work out an expression, asking `leaf` for its numbers, names and nodes."""
    values: dict[int, Lanes] = {}
    for term in terms(number):
        if isinstance(term, Call):
            values[id(term)] = term.apply([values[id(arg)] for arg in term.args])
        else:
            values[id(term)] = leaf(term)
    return values[id(number)]


def evaluate(number: Number, params: Mapping[str, float]) -> float:
    """The present value of an expression of params."""
    if not isinstance(number, Signal):
        return number

    def leaf(term: Any) -> Lanes:
        if isinstance(term, Name):
            term = params[term.name] if term.name in params else CONSTANTS[term.name]
        return np.float64(term)

    with np.errstate(all="ignore"):
        return float(calculate(number, leaf))
