"""The tasks of a build, which may run in any process, and the local pool that runs them."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import NamedTuple

from synthaudio.export.build_plan import BuildJob
from synthaudio.export.manifest import file_entry
from synthaudio.export.overview import overview
from synthaudio.export.page import Entry
from synthaudio.export.render_job import RenderJob, check_targets, rendered
from synthaudio.export.thumbnail import COLUMNS, ROWS, thumbnail
from synthaudio.export.variations import Variation
from synthaudio.preset.loader import Preset, load
from synthaudio.spec.files import replacing

_WINDOWS_LIMIT = 61  # processes in a pool
_called_off: ContextVar[Event | None] = ContextVar("called_off", default=None)


class BuildResult(NamedTuple):
    files: list[Entry]
    warnings: list[str]
    checksum: int


def max_loudness(order: BuildJob, variation: Variation) -> float:
    with _rendered(order, variation) as job:
        return job.max_loudness()


def make(order: BuildJob, variation: Variation) -> BuildResult:
    with _rendered(order, variation) as job:
        check_targets(_preset(order.source, order.fingerprint), job.paths().values())
        job.write()
        files = [file_entry(job, part, order.folder) for part in job.files]
        for part, entry in zip(job.files, files, strict=True):
            view = overview(job.spool, part, job.gains[part], order.options.rate, COLUMNS, ROWS)
            picture = order.folder / entry["picture"]
            picture.parent.mkdir(parents=True, exist_ok=True)
            with replacing(picture) as file:
                file.write(thumbnail(view))
        return BuildResult(
            files, [f"{files[0]['path']} {note}" for note in job.warnings], job.checksum()
        )


def _rendered(order: BuildJob, variation: Variation) -> AbstractContextManager[RenderJob]:
    _stop_if_called_off()
    order.path.parent.mkdir(parents=True, exist_ok=True)
    preset, options = _preset(order.source, order.fingerprint), order.options
    seeded = options.replace(seed=variation.seed)
    return rendered(preset, seeded, variation.named(order.path), _stop_if_called_off)


@lru_cache(maxsize=2)
def _preset(source: Path, fingerprint: str) -> Preset:
    """The fingerprint tells a worker that outlives a build when its copy is stale."""
    return load(source)


def _stop_if_called_off(stage: str = "", share: float = 0) -> None:
    if (event := _called_off.get()) and event.is_set():
        raise InterruptedError("the build was called off")


def _start_process(called_off: Event) -> None:
    """Ctrl-C is for the parent, which then has each worker stop at a tidy place."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _called_off.set(called_off)


def cores() -> int:
    """Those that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return min(os.cpu_count() or 1, _WINDOWS_LIMIT)


@contextmanager
def local_pool(workers: int) -> Iterator[Executor]:
    called_off = multiprocessing.Event()
    pool: Executor
    if workers > 1:
        pool = ProcessPoolExecutor(workers, initializer=_start_process, initargs=(called_off,))
    else:
        pool = ThreadPoolExecutor(1, initializer=_called_off.set, initargs=(called_off,))
    try:
        yield pool
    finally:
        called_off.set()
        pool.shutdown(cancel_futures=True)
