"""Signals form expression trees of names and arithmetic, which can be inspected and evaluated."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from synthaudio.dsp.graph.expression import ExpressionParser
from synthaudio.dsp.graph.functions import CONSTANTS, FUNCTIONS, LOOK_UP, OPERATORS
from synthaudio.dsp.graph.maths import Lanes


def _operator(symbol: str, flipped: bool = False) -> Callable[["Signal", Any], "Signal"]:
    def method(self: "Signal", other: Any) -> "Signal":
        other = parse(other) if isinstance(other, str) else other
        other = other if isinstance(other, Signal) else float(other)
        return Call(symbol, (other, self) if flipped else (self, other))

    return method


class Signal:
    """A signal has a value at each sample. Combine signals with `+ - * / % **`."""

    __array_ufunc__ = None  # so that a numpy scalar on the left defers to the methods below
    __add__, __radd__ = _operator("+"), _operator("+", flipped=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", flipped=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", flipped=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", flipped=True)
    __pow__, __rpow__ = _operator("**"), _operator("**", flipped=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", flipped=True)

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
        """Pickle the text if there is any, since a long sum is a tree too deep for pickle."""
        return (parse, (self.text,)) if self.text else (Call, (self.function, self.args))

    def __repr__(self) -> str:
        if self.text:
            return self.text
        if self.function == LOOK_UP:
            return f"{list(self.args[1:])!r}[{self.args[0]!r}]"
        if self.function in OPERATORS:
            return f"({self.args[0]!r} {self.function} {self.args[1]!r})"
        return f"{self.function}({', '.join(map(repr, self.args))})"


def parse(text: str) -> Number:
    """Parse an expression. The names in it are looked up later, by whatever holds it."""
    number = ExpressionParser[Signal](text, Name, Call).whole()
    if isinstance(number, Call):
        number.text = " ".join(text.split())
    return number


def expr(text: str) -> Number:
    """Return an expression as a signal, to combine with nodes: `Saw() * expr("velocity")`."""
    return parse(text)


def terms(number: Number) -> Iterator[Number]:
    """Yield each distinct part of an expression, operands first, without entering nodes."""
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


def substituted(number: Number, change: Callable[[Signal], Number]) -> Number:
    """Return an expression with each name and node in it replaced. It keeps its written text."""
    done: dict[int, Number] = {}
    for term in terms(number):
        result = term
        if isinstance(term, Call):
            args = [done[id(arg)] for arg in term.args]
            if any(new is not old for new, old in zip(args, term.args, strict=True)):
                result = Call(term.function, args)
                result.text = term.text
        elif isinstance(term, Signal):
            result = change(term)
        done[id(term)] = result
    return done[id(number)]


def names_in(number: Number) -> set[str]:
    return {term.name for term in terms(number) if isinstance(term, Name)}


def evaluate(number: Number, params: Mapping[str, float]) -> float:
    """Return the value of an expression that reads only params and constants."""
    if not isinstance(number, Signal):
        return number

    values: dict[int, Lanes] = {}
    with np.errstate(all="ignore"):
        for term in terms(number):
            if isinstance(term, Call):
                values[id(term)] = term.apply([values[id(arg)] for arg in term.args])
            elif isinstance(term, Name):
                named = params if term.name in params else CONSTANTS
                values[id(term)] = np.float64(named[term.name])
            else:
                values[id(term)] = np.array(term, np.float64)[()]
    return float(values[id(number)])
