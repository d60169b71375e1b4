"""Size limits apply to a preset together with all that it uses and extends.

They are shared so that nesting files cannot multiply them. A file counts each time that it is
named. Objects built in Python are not counted.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from synthaudio.schema.errors import LimitError

_spent: ContextVar[Counter["Limit"] | None] = ContextVar("spent", default=None)


class Limit(NamedTuple):
    """A limit caps the total of one resource while a preset loads. `what` names it in errors."""

    maximum: int
    what: str

    def spend(self, amount: int) -> None:
        """Count `amount` before the work is done. Raises `LimitError` past the maximum."""
        if (spent := _spent.get()) is not None:
            spent[self] += amount
            if spent[self] > self.maximum:
                raise LimitError(
                    f"the limit is {self.maximum:,} {self.what}, in a preset together with those"
                    " that it uses and extends"
                )

    def remaining(self) -> int:
        """Return how much can still be spent."""
        return self.maximum - (_spent.get() or Counter())[self]


FILES = Limit(512, "preset files")
BYTES = Limit(2_000_000, "bytes of text")
ENTRIES = Limit(160_000, "keys or list entries")
SYMBOLS = Limit(200_000, "symbols in expressions and note strings")
TABLES = Limit(15_000, "nodes, points, params and other tables outside timelines")
TIMELINE_ENTRIES = Limit(40_000, "timeline entries")
TERMS = Limit(50_000, "numbers, names and operations in graphs")
PARTS = Limit(2000, "instruments, layers, sends and effects")
SAMPLES = Limit(2**26, "samples of sound files and noise loops")  # 11 minutes of stereo at 48 kHz


@contextmanager
def counting() -> Iterator[None]:
    """Count spending against the limits within the block, joining any count under way."""
    spent = _spent.get()
    token = _spent.set(Counter() if spent is None else spent)
    try:
        yield
    finally:
        _spent.reset(token)
