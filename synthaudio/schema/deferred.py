"""Slow work, such as decoding, is deferred until a whole preset is known to be within limits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Task = Callable[[], None]
_waiting: ContextVar[list[Task] | None] = ContextVar("waiting", default=None)


def defer(task: Task) -> None:
    """Queue a task if a `deferring` block is open, and otherwise run it at once."""
    if (waiting := _waiting.get()) is None:
        task()
    else:
        waiting.append(task)


def is_deferring() -> bool:
    """Tell whether tasks are being queued, so that what they will read is still missing."""
    return _waiting.get() is not None


@contextmanager
def deferring() -> Iterator[list[Task]]:
    """Collect the tasks that are deferred within the block in a list, for the caller to run."""
    token = _waiting.set(waiting := list[Task]())
    try:
        yield waiting
    finally:
        _waiting.reset(token)
