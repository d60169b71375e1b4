"""Every expression can use these functions, operators and constants, in any preset."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, from_db, mix


class Function(NamedTuple):
    """A function has an implementation, and the least and most arguments that it accepts."""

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
