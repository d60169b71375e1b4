"""Every expression can use these functions, operators and constants, in any preset."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, LookupTable, from_db, mix, to_int
from synthaudio.dsp.graph.trace import F32, Value

LOOK_UP, MAX_ENTRIES = "[]", 1024
_SHORT_TABLE = 8
_SLACK = 1e-5  # so that a place which rounding has left just short still counts


class Function(NamedTuple):
    """A function has an implementation, and the least and most arguments that it accepts."""

    apply: Callable[..., Lanes]
    least: int = 1
    most: int = 1


def _smoothstep(low: Lanes, high: Lanes, x: Lanes) -> Lanes:
    # The gate of a held note is infinite, and an edge there has not been reached.
    share = np.where(low == np.inf, 0, np.clip((x - low) / (high - low), 0, 1))
    return share * share * (3 - 2 * share)


def _remainder(x: Lanes, y: Lanes) -> Lanes:
    """The result has the sign of `y`, even if the division has rounded across a whole number."""
    rest = x - np.floor(x / y) * y
    rest = np.where(rest * y < 0, rest + y, rest)
    return np.where(abs(rest) >= abs(y), rest - y, rest)


def _look_up(place: Lanes, *entries: Lanes) -> Lanes:
    """Return the entry at a place counted from 0, rounded down and held within the table."""
    is_long = isinstance(place, Value) and place.dtype == F32 and len(entries) > _SHORT_TABLE
    if is_long and all(entry.op == "constant" for entry in entries):
        table = LookupTable(np.array([*(entry.number for entry in entries), 0, 0, 0], F32))
        whole = np.floor(np.clip(place + _SLACK, 0, len(entries) - 1))
        return table.four(to_int(whole + 0.5))[0]
    result = entries[0]
    for number, entry in enumerate(entries):
        result = np.where(place >= number - _SLACK, entry, result)
    return result


def _comparison(test: Callable[[Lanes, Lanes], Lanes]) -> Function:
    return Function(lambda a, b: test(a, b).astype(a.dtype), 2, 2)


FUNCTIONS = {
    "min": Function(lambda *xs: reduce(np.minimum, xs), 2, 64),
    "max": Function(lambda *xs: reduce(np.maximum, xs), 2, 64),
    "abs": Function(np.abs),
    "clip": Function(np.clip, 3, 3),
    "exp": Function(np.exp),
    "log2": Function(np.log2),
    "log": Function(lambda x: np.log2(x) * math.log(2)),
    "log10": Function(lambda x: np.log2(x) / math.log2(10)),
    "pow": Function(np.power, 2, 2),
    "sqrt": Function(np.sqrt),
    "sin": Function(np.sin),
    "cos": Function(lambda x: np.sin(x + math.pi / 2)),
    "tanh": Function(np.tanh),
    "floor": Function(np.floor),
    "ceil": Function(lambda x: 0 - np.floor(0 - x)),
    "round": Function(lambda x: np.floor(x + 0.5)),
    "sign": Function(lambda x: (x > 0).astype(x.dtype) - (x < 0).astype(x.dtype)),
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
    "%": Function(_remainder, 2, 2),
    LOOK_UP: Function(_look_up, 2, MAX_ENTRIES + 1),
    "**": Function(np.power, 2, 2),
    "<": _comparison(operator.lt),
    "<=": _comparison(operator.le),
    ">": _comparison(operator.gt),
    ">=": _comparison(operator.ge),
    "==": _comparison(operator.eq),
    "!=": _comparison(operator.ne),
}
CONSTANTS = {"pi": math.pi}
