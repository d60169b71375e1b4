"""Slow work that waits until a whole preset is known to be within its limits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Task = Callable[[], None]
_waiting: ContextVar[list[Task] | None] = ContextVar("waiting", default=None)


def defer(task: Task) -> None:
    """It is done at once, unless chores are being put off."""
    if (waiting := _waiting.get()) is None:
        task()
    else:
        waiting.append(task)


@contextmanager
def deferring() -> Iterator[list[Task]]:
    """Gather chores in a list, for the caller to do."""
    token = _waiting.set(waiting := list[Task]())
    try:
        yield waiting
    finally:
        _waiting.reset(token)
