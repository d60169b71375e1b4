"""Compiled code gets numpy's functions from here, written as single vector instructions.

LLVM would call the C library once for each lane. These are minimax polynomials in float32, good to
about 3e-7: relative for exp2, absolute for sin and tanh. sin loses a further 1e-7 of its argument.
"""

import math
from collections.abc import Callable

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, polynomial, sin_pi
from synthaudio.dsp.graph.trace import BOOL, COMPOSITES, F32, F64, I32

_ROUNDER = 1.5 * 2**23  # adding this leaves a float32 no bits for a fraction


def _composite(function: Callable[..., Lanes]) -> Callable[..., Lanes]:
    COMPOSITES[function.__name__] = function
    return function


def _real(x: Lanes) -> Lanes:
    return x if x.dtype.kind == "f" else x.astype(F32)


@_composite
def minimum(a: Lanes, b: Lanes) -> Lanes:
    return np.where(b < a, b, a)


@_composite
def maximum(a: Lanes, b: Lanes) -> Lanes:
    return np.where(b > a, b, a)


@_composite
def clip(x: Lanes, low: Lanes, high: Lanes) -> Lanes:
    return np.minimum(np.maximum(x, low), high)


@_composite
def absolute(x: Lanes) -> Lanes:
    if x.dtype.kind != "f":
        return np.maximum(x, -x)
    size = x.tape.record("absolute", x.dtype, x)
    x.tape.corner(size, x < 0)
    return size


@_composite
def floor(x: Lanes) -> Lanes:
    """Round down by adding and subtracting a huge number, since SSE2 has no floor instruction."""
    x = _real(x)
    huge = 2.0 ** np.finfo(x.dtype).nmant
    with x.tape.smooth():
        shift = np.where(x < 0, -huge, x.tape.constant(huge, x.dtype))
        nearest = (x + shift) - shift
        whole = np.where(abs(x) < huge, np.where(nearest > x, nearest - 1, nearest), x)
    x.tape.corner(whole, whole)
    return whole


@_composite
def exp2(x: Lanes) -> Lanes:
    """Return 2^x, or exactly 0 below 2^-60 so that no product of a few faded values is denormal."""
    with x.tape.smooth():
        power = np.minimum(x.astype(F32), 127)
        shifted = power + _ROUNDER
        fraction = power - (shifted - _ROUNDER)
        scale = ((shifted.view(I32) + 127) << 23).view(F32)
        series = (1, 0.693146978, 0.24022242, 0.055507338, 0.00967151833, 0.00132647234)
        return np.where(power < -60, 0, polynomial(fraction, series) * scale).astype(_real(x).dtype)


@_composite
def log2(x: Lanes) -> Lanes:
    with x.tape.smooth():
        single = x.astype(F32)
        exponent = (single.view(I32) - int(np.float32(math.sqrt(0.5)).view(I32))) >> 23
        mantissa = (single.view(I32) - (exponent << 23)).view(F32)
        ratio = (mantissa - 1) / (mantissa + 1)
        series = tuple(2 / math.log(2) / odd for odd in (1, 3, 5, 7, 9))
        result = exponent.astype(F32) + ratio * polynomial(ratio * ratio, series)
        result = np.where(single < np.inf, result, single)
        result = np.where(single > 0, result, np.where(single == 0, -np.inf, np.nan))
        return result.astype(_real(x).dtype)


@_composite
def sin(x: Lanes) -> Lanes:
    turns = _real(x) * (0.5 / math.pi)
    return sin_pi(2 * (turns - np.floor(turns + 0.5)))


@_composite
def tanh(x: Lanes) -> Lanes:
    x = _real(x)
    with x.tape.smooth():
        near_zero = x * polynomial(x * x, (1, -1 / 3, 2 / 15, -17 / 315))
        return np.where(abs(x) < 0.2, near_zero, 1 - 2 / (np.exp(2 * x) + 1))


@_composite
def arctan(x: Lanes) -> Lanes:
    """Halve the angle twice, which leaves it small enough for eight terms of its series."""
    x = _real(x)
    with x.tape.smooth():
        x = np.clip(x, -1e9, 1e9)
        for _ in range(2):
            x = x / (1 + np.sqrt(1 + x * x))
        return x * polynomial(x * x, [4 * (-1) ** n / (2 * n + 1) for n in range(8)])


@_composite
def power(base: Lanes, exponent: Lanes) -> Lanes:
    if exponent.op == "constant" and exponent.number in range(1, 9):
        return math.prod([base] * int(exponent.number))
    size = np.exp2(exponent * np.log2(abs(base)))
    odd = np.floor(exponent * 0.5) * 2 != exponent
    negative = np.where(np.floor(exponent) == exponent, np.where(odd, -size, size), np.nan)
    return np.where(exponent == 0, 1, np.where(base < 0, negative, size))


@_composite
def invert(x: Lanes) -> Lanes:
    return x ^ x.tape.constant(-1, x.dtype)


COMPOSITES.update(
    exp=lambda x: np.exp2(x * math.log2(math.e)),
    log=lambda x: np.log2(x) * math.log(2),
    log10=lambda x: np.log2(x) * math.log10(2),
    cos=lambda x: np.sin(x + math.pi / 2),
    tan=lambda x: np.sin(x) / np.cos(x),
    ceil=lambda x: -np.floor(-x),
    remainder=lambda x, y: (x - np.floor(x.astype(F64) / y) * y).astype(x.dtype),
    sign=lambda x: (x > 0).astype(x.dtype) - (x < 0).astype(x.dtype),
    square=lambda x: x * x,
    positive=lambda x: x,
    logical_and=lambda a, b: a.astype(BOOL) & b.astype(BOOL),
    logical_or=lambda a, b: a.astype(BOOL) | b.astype(BOOL),
    logical_not=lambda x: ~x.astype(BOOL),
)
