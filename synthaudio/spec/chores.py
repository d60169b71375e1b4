"""Slow work that waits until a whole preset is known to be within its limits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Chore = Callable[[], None]
_waiting: ContextVar[list[Chore] | None] = ContextVar("waiting", default=None)


def later(chore: Chore) -> None:
    """It is done at once, unless chores are being put off."""
    if (waiting := _waiting.get()) is None:
        chore()
    else:
        waiting.append(chore)


@contextmanager
def putting_off() -> Iterator[list[Chore]]:
    """Gather chores in a list, for the caller to do."""
    token = _waiting.set(waiting := list[Chore]())
    try:
        yield waiting
    finally:
        _waiting.reset(token)
