"""Exact positions as bare pairs of integers, for what runs at every note: `Fraction` is slow."""

from fractions import Fraction
from math import gcd

Ratio = tuple[int, int]  # a numerator and a denominator, not always in lowest terms


def plus(position: Ratio, length: Fraction) -> Ratio:
    """The denominator grows no further than the least that every length divides."""
    (top, bottom), (over, under) = position, length.as_integer_ratio()
    if bottom % under:
        factor = under // gcd(bottom, under)
        top, bottom = top * factor, bottom * factor
    return top + over * (bottom // under), bottom


def between(start: Ratio, end: Ratio, share: Ratio) -> Ratio:
    """That share of the way from `start` to `end`."""
    (a, b), (c, d), (part, whole) = start, end, share
    return a * d * (whole - part) + c * b * part, b * d * whole
