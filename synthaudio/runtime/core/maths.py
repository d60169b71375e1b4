"""These functions of floats need no C library, so they give the same bits on every system.

Like numpy's, they answer with infinity or NaN where Python's would raise.
"""

import math

LN_2 = 0.6931471805599453
_LOG2_E = 1.4426950408889634
# Half of pi in three parts. The first two are short, so that their multiples are exact.
_HALF_PI = (1.5707963267341256, 6.077100506303966e-11, 2.0222662487959506e-21)
_ALL_WHOLE = 2.0**52  # a larger float has no fraction


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def sqrt(x: float) -> float:
    return math.sqrt(x) if x >= 0 else math.nan


def floor(x: float) -> float:
    return float(math.floor(x)) if abs(x) < _ALL_WHOLE else x


def _whole_power(base: float, exponent: int) -> float:
    result = 1.0
    while exponent:
        if exponent & 1:
            result *= base
        base *= base
        exponent >>= 1
    return result


def _exp_minus_one(x: float) -> float:
    """Sum the Taylor series, which is accurate for an `x` within ±1."""
    total = 0.0
    for n in range(20, 0, -1):
        total = (1 + total) * x / n
    return total


def exp2(x: float) -> float:
    if not abs(x) < 1100:
        return 0.0 if x < 0 else x * math.inf
    whole = round(x)
    base, result = 2.0 if whole > 0 else 0.5, 1 + _exp_minus_one((x - whole) * LN_2)
    # 2 ** 1024 would overflow by itself, so one factor is kept apart.
    return result * base * _whole_power(base, abs(whole) - 1) if whole else result


def exp(x: float) -> float:
    return exp2(x * _LOG2_E)


def log2(x: float) -> float:
    if not 0 < x < math.inf:
        return -math.inf if x == 0 else x if x > 0 else math.nan
    whole = 0
    while not 0.7 < x <= 1.4:
        whole += 1 if x > 1 else -1
        x *= 0.5 if x > 1 else 2.0
    ratio, total = (x - 1) / (x + 1), 0.0
    for n in range(25, 0, -2):  # the series of atanh
        total = total * ratio * ratio + 1.0 / n
    return whole + 2 * _LOG2_E * ratio * total


def power(base: float, exponent: float) -> float:
    """Return `base ** exponent`. Whole and half exponents give exact results if they can."""
    is_whole = exponent == floor(exponent)
    if is_whole and abs(exponent) <= 1024:
        result = _whole_power(base, abs(int(exponent)))
        return result if exponent >= 0 else divide(1.0, result)
    if -math.inf < base < 0 and not is_whole:
        return math.nan
    if exponent == 0.5:
        return sqrt(abs(base))
    size = 1.0 if abs(base) == 1 else exp2(exponent * log2(abs(base)))
    is_odd = is_whole and exponent != 2 * floor(exponent / 2)
    return math.copysign(size, base) if is_odd else size


def sin(x: float) -> float:
    if not abs(x) < _ALL_WHOLE:
        return x * 0
    quarters = round(x / (math.pi / 2))
    for part in _HALF_PI:
        x -= quarters * part
    is_cosine, total = quarters & 1, 1.0
    for n in range(21 - is_cosine, 1, -2):
        total = 1 - total * x * x / (n * (n - 1))
    return (total if is_cosine else total * x) * (-1 if quarters & 2 else 1)


def cos(x: float) -> float:
    return sin(x + math.pi / 2)


def tanh(x: float) -> float:
    if abs(x) > 20:
        return 1.0 if x > 0 else -1.0
    grown = _exp_minus_one(2 * x) if abs(x) < 0.5 else exp(2 * x) - 1
    return grown / (grown + 2)


def hertz(pitch: float) -> float:
    """Return the frequency of a pitch, which counts semitones from A4."""
    return 440 * exp2(pitch / 12)
