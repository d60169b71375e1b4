"""This module has the few types and functions that the subset adds to Python.

Each is ordinary Python here, and is replaced by machine instructions when it is compiled.
"""

import ctypes
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])

# An integer of 128 bits, where a plain `int` has 64. A product that is at once divided or shifted
# right, as in `a * b // c`, may be twice as large again.
Wide: TypeAlias = Annotated[int, "wide"]
# A field that two threads use. A thread that sees a new value also sees all that preceded it.
Atomic: TypeAlias = Annotated[int, "atomic"]

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int32]
Words: TypeAlias = NDArray[np.int64]


def exported(method: F) -> F:
    """Mark a method that Python may call on a compiled object."""
    method.is_exported = True  # type: ignore[attr-defined]
    return method


def wide(number: int) -> Wide:
    """Return the same number with room for 128 bits."""
    return number


class Region:
    """A region owns the objects that are made inside `with region:`, and frees them all at once.

    Its memory comes from a pool that was reserved in advance, so it never asks the system for any.
    """

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass

    def free(self) -> None:
        """Give the memory back to the pool. Nothing that was made in it may be used again."""

    def has_room(self, size: int) -> bool:
        """Tell whether the pool can safely spare that many bytes."""
        return True


class Foreign:
    """A foreign function is machine code that takes 64-bit words and returns a 32-bit one."""

    def __init__(self, address: int, owner: object = None) -> None:
        self.address, self._owner = address, owner  # the owner keeps the code loaded

    @classmethod
    def of(cls, function: Any) -> "Foreign":
        """Return a function of ctypes as one that the subset can call."""
        return cls(ctypes.cast(function, ctypes.c_void_p).value or 0, function)

    def __call__(self, *words: int) -> int:
        prototype = ctypes.PYFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * len(words))
        return int(prototype(self.address)(*words))


def address(array: NDArray[Any]) -> int:
    """Return the address of an array's first element, for a `Foreign` function."""
    return int(array.__array_interface__["data"][0])


def reserve(items: list[Any], capacity: int) -> None:
    """Give an empty list room for that many items, so that it never moves as it grows."""


def dot(a: Floats, b: Floats) -> float:
    """Return the sum of the products of two arrays, added in any order."""
    return float(np.dot(a, b))


def peak(samples: Floats) -> float:
    """Return the largest magnitude in an array, or NaN if it holds one."""
    return float(np.abs(samples).max(initial=0))
