"""This module shows a progress bar once the work has lasted a second."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from synthaudio.io.sound_files.progress import Progress

DELAY = 1.0  # seconds


@contextmanager
def progress_bar() -> Iterator[Progress]:
    due, bar = time.monotonic() + DELAY, None

    def show(stage: str, share: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due and sys.stderr.isatty():
            bar = stack.enter_context(_bar())
        if bar is not None:
            bar.update(bar.task_ids[0], description=stage, completed=share)

    with ExitStack() as stack:
        yield show


def _bar() -> Any:
    import rich.console
    import rich.progress

    bar = rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True)
    bar.add_task("", total=1)
    return bar
