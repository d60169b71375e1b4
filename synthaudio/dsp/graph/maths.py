"""Node code shares these helpers, which work on numpy arrays and on traced values alike."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from synthaudio.dsp.graph.trace import F32, I32, U32, UpdateRate, Value, saturate

# One number for each voice: an array on the reference path, a traced `Value` on the compiled one.
Lanes: TypeAlias = Any
Samples: TypeAlias = NDArray[np.float32]


def polynomial(x: Lanes, coefficients: Sequence[Lanes]) -> Lanes:
    """Evaluate a polynomial whose coefficients are given lowest power first."""
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def sin_pi(x: Lanes, scale: float = 1.0) -> Lanes:
    """Return sin(pi * x * scale) for x * scale within ±1, to 3e-7. It is exactly 0 at 0."""
    x = x * scale
    square = x * x
    series = (3.14159225, -2.02609651, 0.52383046, -0.0745341976, 0.00601091631)
    return (x - x * square) * polynomial(square, series)


def mix(a: Lanes, b: Lanes, share: Lanes) -> Lanes:
    return a + (b - a) * share


def between(x: Lanes, a: Lanes, b: Lanes) -> Lanes:
    """Clamp `x` between two values in either order. Use it only against rounding errors."""
    with x.tape.smooth() if isinstance(x, Value) else nullcontext():
        return np.clip(x, np.minimum(a, b), np.maximum(a, b))


def from_db(decibels: Lanes) -> Lanes:
    return np.exp2(decibels * 0.16609640474436813)


def to_int(x: Lanes) -> Lanes:
    """Convert to int32, rounding towards zero. It saturates, and NaN gives 0."""
    return (x if isinstance(x, Value) else saturate(x, I32)).astype(I32)


def to_phase_step(x: Lanes) -> Lanes:
    """Convert to the step of a uint32 phase.

    A step past half a turn either way becomes half a turn, and NaN may give any step.
    """
    if isinstance(x, Value) and x.update_rate > UpdateRate.NOTE:
        return x.tape.record("turn", U32, x)  # what CPUs do by themselves, and so it is free
    return to_int(np.where(abs(x) < 2.0**31, x, -(2.0**31))).view(U32)


def pan_gains(pan: Lanes) -> tuple[Lanes, Lanes]:
    """Return constant-power (sine law) gains: exactly 1 in the centre, and 0 on the far side."""
    sine = sin_pi(np.clip(pan, -1, 1), 0.25)
    cosine = np.sqrt(1 - sine * sine)
    return np.where(pan >= 1, 0, cosine - sine), np.where(pan <= -1, 0, cosine + sine)


class LookupTable:
    """A lookup table holds constant numbers for node code to read.

    `origin` names what they were worked out from, if an export can do that again.
    """

    def __init__(self, numbers: NDArray[Any], origin: tuple[Any, ...] = ()) -> None:
        self.numbers, self.origin = np.ascontiguousarray(numbers).reshape(-1), origin
        assert self.numbers.dtype in (F32, U32)
        assert self.numbers.size >= 4

    def four(self, index: Lanes) -> tuple[Lanes, ...]:
        """Return four consecutive entries. An index out of range reads the last four."""
        index = np.minimum(index.view(U32), self.numbers.size - 4)
        if not isinstance(index, Value):
            return tuple(self.numbers[index + offset] for offset in range(4))
        tape, dtype = index.tape, self.numbers.dtype
        update_rate = UpdateRate.AUDIO if index.update_rate is UpdateRate.SLOW else UpdateRate.NOTE
        rows = tape.record("gather", dtype, index, detail=self, update_rate=update_rate)
        return tuple(tape.record("column", dtype, rows, detail=column) for column in range(4))
