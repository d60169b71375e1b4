"""Limits on a preset together with all that it uses and extends, so that they cannot multiply.

A file counts each time that it is named. Objects built in Python are not counted.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from synthaudio.spec.errors import Overload

_spent: ContextVar[Counter["Allowance"] | None] = ContextVar("spent", default=None)


class Allowance(NamedTuple):
    limit: int
    what: str

    def spend(self, amount: int) -> None:
        """Call it before doing the work."""
        if (spent := _spent.get()) is not None:
            spent[self] += amount
            if spent[self] > self.limit:
                raise Overload(
                    f"the limit is {self.limit:,} {self.what}, in a preset together with those"
                    " that it uses and extends"
                )

    def left(self) -> int:
        return self.limit - (_spent.get() or Counter())[self]


FILES = Allowance(512, "preset files")
BYTES = Allowance(2_000_000, "bytes of text")
ENTRIES = Allowance(160_000, "keys or list entries")
SYMBOLS = Allowance(200_000, "symbols in expressions and note strings")
TABLES = Allowance(15_000, "nodes, points, params and other tables outside timelines")
TIMELINE_ENTRIES = Allowance(40_000, "timeline entries")
TERMS = Allowance(50_000, "numbers, names and operations in graphs")
PARTS = Allowance(2000, "instruments, layers, sends and effects")
SAMPLES = Allowance(
    2**26, "samples of sound files and noise loops"
)  # 11 minutes of stereo at 48 kHz


@contextmanager
def counting() -> Iterator[None]:
    """Begin a count, unless one is under way."""
    spent = _spent.get()
    token = _spent.set(Counter() if spent is None else spent)
    try:
        yield
    finally:
        _spent.reset(token)
