"""Random numbers are a pure function of a key, and so the same on every CPU and numpy version."""

import zlib
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from synthaudio.dsp.graph.maths import Lanes

T = TypeVar("T")
_GOLDEN = 0x9E3779B9


def derive(*parts: int | str) -> int:
    """Return a 31-bit key, hashed from a seed or another key together with stable names."""
    key = 0
    for part in parts:
        key = _scramble_int(key + _GOLDEN + zlib.crc32(str(part).encode(errors="replace")))
    return key >> 1


def nth(key: int, count: int) -> int:
    """Return the key of a stream's `count`th member. It is cheap enough to call for every note."""
    return (key + count * _GOLDEN) & 0x7FFFFFFF


def _scramble_int(x: int) -> int:
    x &= 0xFFFFFFFF
    x = (x ^ x >> 16) * 0x7FEB352D & 0xFFFFFFFF
    x = (x ^ x >> 15) * 0x846CA68B & 0xFFFFFFFF
    return x ^ x >> 16


def scramble(x: Lanes) -> Lanes:
    """Hash uint32s. The multipliers are those of Chris Wellons's lowbias32."""
    x = (x ^ x >> 16) * 0x7FEB352D
    x = (x ^ x >> 15) * 0x846CA68B
    return x ^ x >> 16


def uniform(key: Lanes, index: Lanes) -> Lanes:
    """Return the `index`th number of the stream `key` (both uint32), from 0 up to 1."""
    bits = scramble((index * _GOLDEN + key) ^ (key >> 7))
    return (bits >> 8).view(np.int32).astype(np.float32) * 2.0**-24


def uniforms(key: int, count: int, first: int = 0) -> Lanes:
    indices = np.arange(first, first + count).astype(np.uint32)
    return uniform(scramble(np.array([key], np.uint32)), indices)


class RandomStream:
    """A stream gives Python code a repeatable sequence of random numbers."""

    def __init__(self, *parts: int | str) -> None:
        self._key, self._count = derive(*parts), 0

    def uniform(self) -> float:
        self._count += 1
        return _scramble_int(self._key ^ _scramble_int(self._count)) / 2**32

    def pick(self, options: Sequence[T], weights: Sequence[float] | None = None) -> T:
        if weights is None:
            return options[int(self.uniform() * len(options))]
        mark = self.uniform() * sum(weights)
        for option, weight in zip(options, weights, strict=True):
            mark -= weight
            if mark < 0:
                return option
        return options[-1]
