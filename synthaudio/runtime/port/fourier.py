"""This is a plain Fourier transform in float64, for the tables that an export makes as it opens."""

import math

import numpy as np

from synthaudio.compiler.subset.library import Doubles
from synthaudio.runtime.core.maths import cos, sin


class Spectrum:
    """A spectrum is an array of complex numbers. Its size must have only small prime factors."""

    real: Doubles
    imaginary: Doubles
    _spare_real: Doubles
    _spare_imaginary: Doubles

    def __init__(self, size: int) -> None:
        self.real, self.imaginary = np.zeros(size, np.float64), np.zeros(size, np.float64)
        self._spare_real = np.empty(size, np.float64)
        self._spare_imaginary = np.empty(size, np.float64)

    def transform(self, sign: int) -> None:
        """Replace each entry k by the sum of every entry n times exp(sign 2πi k n / size)."""
        length, stride, radix = len(self.real), 1, 2
        while length > 1:
            while length % radix:
                radix += 1
            turn, twiddle = _turned(sign / length), (1.0, 0.0)
            for index in range(length // radix):
                if radix == 2:
                    self._split_in_two(index, stride, twiddle)
                else:
                    self._split(index, stride, twiddle, radix, _turned(sign / radix))
                twiddle = _times(twiddle, turn)
            self.real, self._spare_real = self._spare_real, self.real
            self.imaginary, self._spare_imaginary = self._spare_imaginary, self.imaginary
            length, stride = length // radix, stride * radix

    # Stockham's method writes each stage in order, so no bits need reversing.

    def _split_in_two(self, index: int, stride: int, twiddle: tuple[float, float]) -> None:
        real, imaginary, half = self.real, self.imaginary, len(self.real) >> 1
        out_real, out_imaginary, first = self._spare_real, self._spare_imaginary, index * stride
        for at in range(first, first + stride):
            a, b = real.item(at), imaginary.item(at)
            c, d = real.item(at + half), imaginary.item(at + half)
            out_real[at + first], out_imaginary[at + first] = a + c, b + d
            odd = at + first + stride
            out_real[odd], out_imaginary[odd] = _times((a - c, b - d), twiddle)

    def _split(
        self,
        index: int,
        stride: int,
        twiddle: tuple[float, float],
        radix: int,
        root: tuple[float, float],
    ) -> None:
        apart, weight, step = len(self.real) // radix, (1.0, 0.0), (1.0, 0.0)
        for branch in range(radix):
            for offset in range(stride):
                x, y = 0.0, 0.0
                for term in range(radix - 1, -1, -1):
                    at, (x, y) = index * stride + offset + term * apart, _times((x, y), step)
                    x, y = x + self.real.item(at), y + self.imaginary.item(at)
                out = (radix * index + branch) * stride + offset
                self._spare_real[out], self._spare_imaginary[out] = _times((x, y), weight)
            weight, step = _times(weight, twiddle), _times(step, root)


def _turned(turns: float) -> tuple[float, float]:
    return cos(2 * math.pi * turns), sin(2 * math.pi * turns)


def _times(a: tuple[float, float], b: tuple[float, float]) -> tuple[float, float]:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]
