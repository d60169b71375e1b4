"""This module holds compiled code's memory: copies of Python's objects, and a pool for its own."""

import ctypes
import mmap
import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from synthaudio.compiler.subset import support
from synthaudio.compiler.subset.library import Foreign, address

_BYTE = ctypes.c_char.from_buffer
_EMPTY_LIST = (ctypes.c_int64 * 5)()  # it has no region, so it can never grow
_PAGE = 2**16
_NO_RESERVE = 0x4000  # without this flag, Linux refuses a mapping larger than its memory

T = TypeVar("T")


class Store:
    """A store keeps copies of objects and lists where compiled code can read them.

    Arrays are not copied: both sides see the same elements.
    """

    def __init__(self) -> None:
        self.kept: list[object] = []
        self._addresses: dict[int, int] = {}
        self.waiting: list[tuple[int, Callable[[], bytes]]] = []
        self._next = self._end = 0

    def finish(self) -> None:
        """Fill in the copies that have been placed. They are queued, as they may nest deeply."""
        while self.waiting:
            start, body = self.waiting.pop()
            self.fill(start, body())

    def keep(self, owner: T) -> T:
        self.kept.append(owner)
        return owner

    def place(self, value: object, size: int, body: Callable[[int], bytes]) -> int:
        """Return the address of a value's copy, which `body` will fill in if it is new."""
        if id(value) not in self._addresses:
            start = self.reserve(size)
            self._addresses[id(value)] = start
            self.waiting.append((start, lambda: body(start)))
            self.keep(value)
        return self._addresses[id(value)]

    # An export's store overrides the methods below, since it writes bytes for another machine.

    def reserve(self, size: int) -> int:
        if self._next + size > self._end:
            self.keep(page := np.empty(max(size, min(_PAGE, 64 * len(self.kept))), np.uint8))
            self._next, self._end = address(page), address(page) + len(page)
        self._next += size
        return self._next - size

    def fill(self, address: int, content: bytes) -> None:
        ctypes.memmove(address, content, len(content))

    def empty_list(self) -> int:
        return ctypes.addressof(_EMPTY_LIST)

    def address_of_array(self, array: Any) -> int:
        if array.flags.writeable and array.size:  # this way is several times quicker
            return ctypes.addressof(_BYTE(self.keep(array)))
        return address(self.keep(array))

    def address_of_function(self, function: Foreign) -> int:
        return self.keep(function).address


class Pool:
    """A pool is the memory from which regions draw. Pages that are never touched cost nothing."""

    def __init__(self, size: int) -> None:
        # Blocks come in a few sizes and are never joined, so half is kept spare.
        self._words = np.frombuffer(_reserved(2 * size + _PAGE & -8), np.int64)
        pool, words = address(self._words), self._words
        self.region = pool + support.POOL_HEADER
        words[support.POOL_NEXT] = self.region + support.LINE
        words[support.POOL_END] = pool + words.nbytes
        words[support.POOL_SPARE] = size
        words[support.POOL_HEADER // 8 + support.REGION_POOL] = pool

    @property
    def touched(self) -> int:
        """Count the bytes that have ever been handed out."""
        return int(self._words[support.POOL_NEXT]) - self.region


def _reserved(size: int) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, size)
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE | _NO_RESERVE * (sys.platform == "linux"))
