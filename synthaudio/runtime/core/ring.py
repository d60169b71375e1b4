"""A ring carries values from one thread to one other, and neither ever waits."""

from typing import Generic, TypeVar

from synthaudio.compiler.subset.library import Atomic, reserve

T = TypeVar("T")


class Ring(Generic[T]):
    """A ring is a lock-free queue. When it is full, a push overwrites the oldest value.

    A writer that must lose nothing checks `count` first.
    """

    capacity: int
    _slots: list[T]
    _written: Atomic
    _read: Atomic

    def __init__(self, capacity: int) -> None:
        self.capacity, self._written, self._read = capacity, 0, 0
        self._slots = []
        reserve(self._slots, capacity + 1)  # the extra slot is the one that is being written

    @property
    def count(self) -> int:
        return min(self._written - self._read, self.capacity)

    def push(self, value: T) -> None:
        written = self._written
        if written <= self.capacity:
            self._slots.append(value)
        else:
            self._slots[written % (self.capacity + 1)] = value
        self._written = written + 1

    def peek(self) -> T | None:
        """Return the oldest value, if there is one, and leave it in the ring."""
        while True:
            self._read = read = max(self._read, self._written - self.capacity)
            if read == self._written:
                return None
            value = self._slots[read % (self.capacity + 1)]
            if read >= self._written - self.capacity:  # or else the writer has overtaken it
                return value

    def drop(self) -> None:
        """Remove the value that `peek` has just returned."""
        self._read += 1

    def pop(self) -> T | None:
        value = self.peek()
        if value is not None:
            self.drop()
        return value
