"""Random numbers are a pure function of a key, and so the same on every CPU and numpy version."""

import zlib

import numpy as np

from synthaudio.dsp.graph.maths import Lanes

GOLDEN = 0x9E3779B9


def derive(*parts: int | str) -> int:
    """Return a 31-bit key, hashed from a seed or another key together with stable names."""
    key = 0
    for part in parts:
        key = scramble_int(key + GOLDEN + zlib.crc32(str(part).encode(errors="replace")))
    return key >> 1


def scramble_int(x: int) -> int:
    """Do as `scramble` does, for one number. The runtime compiles this, so it keeps to 64 bits."""
    x &= 0xFFFFFFFF
    x = (x ^ x >> 16) * 0x7FEB352D & 0xFFFFFFFF
    x = (x ^ x >> 15) * (0x846CA68B - 2**32) & 0xFFFFFFFF
    return x ^ x >> 16


def scramble(x: Lanes) -> Lanes:
    """Hash uint32s. The multipliers are those of Chris Wellons's lowbias32."""
    x = (x ^ x >> 16) * 0x7FEB352D
    x = (x ^ x >> 15) * 0x846CA68B
    return x ^ x >> 16


def uniform(key: Lanes, index: Lanes) -> Lanes:
    """Return the `index`th number of the stream `key` (both uint32), from 0 up to 1."""
    bits = scramble((index * GOLDEN + key) ^ (key >> 7))
    return (bits >> 8).view(np.int32).astype(np.float32) * 2.0**-24


def uniforms(key: int, count: int, first: int = 0) -> Lanes:
    indices = np.arange(first, first + count).astype(np.uint32)
    return uniform(scramble(np.array([key], np.uint32)), indices)
