"""A node with a `count` stands for many copies of itself, which are traced only once."""

from collections.abc import Iterator
from typing import NamedTuple

MAX_COUNT = 4096  # of any one node, multiplying the counts of the modules that hold it


class Copies(NamedTuple):
    """These are the copies of one node or module. It may lie within each of the `outer` copies."""

    name: str
    number: int
    outer: "Copies | None"


def outwards(copies: Copies | None) -> Iterator[Copies]:
    """Yield these copies, and then each set that they lie within."""
    while copies:
        yield copies
        copies = copies.outer


def depth(copies: Copies | None) -> int:
    return depth(copies.outer) + 1 if copies else 0
