"""A table maps whole numbers to values. It stands in for `dict`, which the subset lacks."""

from typing import Generic, TypeVar

T = TypeVar("T")


class Table(Generic[T]):
    """A table is a pair of sorted lists, and so is quickest when each new key is the largest."""

    keys: list[int]
    values: list[T]

    def __init__(self) -> None:
        self.keys = []
        self.values = []

    def _place_of(self, key: int) -> int:
        low, high = 0, len(self.keys)
        while low < high:
            middle = (low + high) >> 1
            if self.keys[middle] < key:
                low = middle + 1
            else:
                high = middle
        return low

    def _is_at(self, index: int, key: int) -> bool:
        return index < len(self.keys) and self.keys[index] == key

    def has(self, key: int) -> bool:
        return self._is_at(self._place_of(key), key)

    def get(self, key: int) -> T | None:
        index = self._place_of(key)
        return self.values[index] if self._is_at(index, key) else None

    def put(self, key: int, value: T) -> None:
        index = self._place_of(key)
        if self._is_at(index, key):
            self.values[index] = value
        else:
            self.keys.insert(index, key)
            self.values.insert(index, value)

    def pop(self, key: int) -> T | None:
        index = self._place_of(key)
        return self.pop_at(index) if self._is_at(index, key) else None

    def pop_at(self, index: int) -> T:
        del self.keys[index]
        return self.values.pop(index)

    def clear(self) -> None:
        self.keys.clear()
        self.values.clear()
