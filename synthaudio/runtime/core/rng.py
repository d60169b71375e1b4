"""Chance is a hash of the seed and of stable names, so that an edit re-rolls nothing else."""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.dsp.graph.rng import GOLDEN, scramble_int

_ALL_ONES = 0xFFFFFFFF
_CRC_POLYNOMIAL = 0xEDB88320
_MINUS, _ZERO = ord("-"), ord("0")


class Hash(NamedTuple):
    """A hash builds up the key that `dsp.graph.rng.derive` gives for the same parts."""

    state: int = 0

    def with_name(self, checksum: int) -> "Hash":
        """Add a name, which is given as the CRC-32 of its text."""
        return Hash(scramble_int(self.state + GOLDEN + checksum))

    def with_number(self, number: Wide) -> "Hash":
        crc = _with_byte(_ALL_ONES, _MINUS) if number < 0 else _ALL_ONES
        return self.with_name(_with_digits(crc, abs(number)) ^ _ALL_ONES)

    @property
    def key(self) -> int:
        return self.state >> 1


def hashed(seed: Wide) -> Hash:
    return Hash().with_number(seed)


def _with_digits(crc: int, number: Wide) -> int:
    tens, digit = divmod(number, 10)
    return _with_byte(_with_digits(crc, tens) if tens else crc, _ZERO + int(digit))


def _with_byte(crc: int, byte: int) -> int:
    crc ^= byte
    for _ in range(8):
        crc = crc >> 1 ^ _CRC_POLYNOMIAL * (crc & 1)
    return crc


def nth_key(key: int, count: int) -> int:
    """Return the key of a family's `count`th member. It is cheap enough to call for every note."""
    return (key + (count & 0x7FFFFFFF) * GOLDEN) & 0x7FFFFFFF


def nth_turn(first: Wide, count: int) -> int:
    """Return a note's turn. A sample node uses it to play a different file from the note before."""
    return int((first + count) % 0x40000000)


class RandomStream:
    """A stream is a repeatable sequence of random numbers."""

    _key: int
    _count: int

    def __init__(self) -> None:
        self.restart(0)

    def restart(self, key: int) -> None:
        self._key, self._count = key, 0

    def uniform(self) -> float:
        self._count += 1
        return scramble_int(self._key ^ scramble_int(self._count)) * 2.0**-32

    def below(self, count: int) -> int:
        """Pick one of the numbers from 0 up to `count`, with equal chance."""
        return int(self.uniform() * count)

    def weighted(self, weights: list[float]) -> int:
        """Pick an index, with a chance in proportion to its weight."""
        mark = self.uniform() * sum((weight for weight in weights), 0.0)
        for index, weight in enumerate(weights):
            mark -= weight
            if mark < 0:
                return index
        return len(weights) - 1
