"""Code that runs for every note keeps exact positions as integer pairs, as `Fraction` is slow."""

from fractions import Fraction
from math import gcd

Ratio = tuple[int, int]  # a numerator and a denominator, not always in lowest terms


def plus(position: Ratio, length: Fraction) -> Ratio:
    """Return the sum. Its denominator grows only to the least common multiple of those added."""
    (top, bottom), (over, under) = position, length.as_integer_ratio()
    if bottom % under:
        factor = under // gcd(bottom, under)
        top, bottom = top * factor, bottom * factor
    return top + over * (bottom // under), bottom


def between(start: Ratio, end: Ratio, share: Ratio) -> Ratio:
    """Return the position that lies `share` of the way from `start` to `end`."""
    (a, b), (c, d), (part, whole) = start, end, share
    return a * d * (whole - part) + c * b * part, b * d * whole
