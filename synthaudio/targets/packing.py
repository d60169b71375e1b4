"""A bundle is packed here into bytes that can be loaded at any address.

An image is a row of 64-bit words, and a byte for each that says what must be added to it.
"""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from synthaudio.compiler.subset.encoders import encoder_for
from synthaudio.compiler.subset.image import Store
from synthaudio.compiler.subset.library import Foreign
from synthaudio.compiler.subset.typesystem import resolve

ALIGNMENT = 64
_LARGE = 4096  # bytes from which an array of samples is shared by all of an export's engines


class Base(IntEnum):
    """A base is what must be added to a word as its image is loaded."""

    NOTHING = 0
    IMAGE = 1  # each engine has its own copy, since formulas keep their registers there
    DATA = 2
    TABLES = 3  # the arrays that recipes fill
    FUNCTION = 4  # the word is the function's place in `functions`


class Packed(NamedTuple):
    """A packed bundle is the first object in `words`. `tables` counts bytes that recipes fill."""

    words: bytes
    bases: bytes
    data: bytes
    tables: int
    functions: list[Foreign]


class _Packer(Store):
    """A packer adds `mark` times its base to each address, so two packings differ by the bases."""

    def __init__(self, computed: Iterable[Any], mark: int) -> None:
        super().__init__()
        self.image, self.data, self.tables = bytearray(), bytearray(), 0
        self.functions: list[Foreign] = []
        self._computed, self._mark = {id(array) for array in computed}, mark
        self._places: dict[int, int] = {}

    def _once(self, value: object, place: Callable[[], int]) -> int:
        if id(value) not in self._places:
            self._places[id(value)] = place()
            self.keep(value)
        return self._places[id(value)]

    def _appended(self, section: bytearray, base: Base, content: bytes, alignment: int) -> int:
        section += bytes(-len(section) % alignment)
        section += content
        return len(section) - len(content) + self._mark * base

    def reserve(self, size: int) -> int:
        return self._appended(self.image, Base.IMAGE, bytes(size), 8)

    def fill(self, address: int, content: bytes) -> None:
        start = address - self._mark * Base.IMAGE
        self.image[start : start + len(content)] = content

    def empty_list(self) -> int:
        return self._once(self, lambda: self.reserve(40))

    def address_of_array(self, array: Any) -> int:
        return self._once(array, lambda: self._place_array(array))

    def _place_array(self, array: Any) -> int:
        if id(array) in self._computed:
            start, self.tables = self.tables, self.tables + array.nbytes + -array.nbytes % ALIGNMENT
            return start + self._mark * Base.TABLES
        if array.nbytes >= _LARGE and array.itemsize == 4:
            return self._appended(self.data, Base.DATA, array.tobytes(), ALIGNMENT)
        return self._appended(self.image, Base.IMAGE, array.tobytes(), 32 if array.size > 64 else 8)

    def address_of_function(self, function: Foreign) -> int:
        if function not in self.functions:
            self.functions.append(function)
        return self.functions.index(function) + self._mark * Base.FUNCTION


def packed(root: object, computed: Iterable[Any]) -> Packed:
    """Pack an object and all that it holds. Of the `computed` arrays, only sizes are kept."""
    computed, rows = list(computed), []
    for mark in 1, 0:
        packer = _Packer(computed, mark)
        encoder_for(resolve(type(root)))(root, packer)
        packer.finish()
        rows.append(np.frombuffer(packer.image + bytes(-len(packer.image) % 8), np.int64))
    bases = (rows[0] - rows[1]).astype(np.uint8).tobytes()
    return Packed(rows[1].tobytes(), bases, bytes(packer.data), packer.tables, packer.functions)


def objects_in(root: object) -> Iterator[object]:
    """Yield, once each, the dataclass objects that can be reached from this one."""
    seen, waiting = set[int](), [root]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list | tuple):
            waiting += value
        elif dataclasses.is_dataclass(value) and id(value) not in seen:
            seen.add(id(value))
            waiting += vars(value).values()
            yield value
