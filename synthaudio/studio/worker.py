"""A worker is a process that does one job at a time, so that any job can be ended at once."""

import asyncio
import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from synthaudio.schema.files import STOP_SIGNALS

T = TypeVar("T")
_SPAWNING = multiprocessing.get_context("spawn")  # a fork would copy the server's threads' locks


class Worker:
    """A worker's process starts when it is first needed, and calls `prepare` before any job."""

    def __init__(self, prepare: Callable[[], object] | None = None) -> None:
        self._prepare = prepare
        self._queue, self._lock = ThreadPoolExecutor(1), threading.Lock()
        self._process: Any = None
        self._pipe: Any = None
        self._running: threading.Event | None = None  # set to cancel the job that it has now
        self._is_closed = False

    def start(self) -> None:
        self._queue.submit(self._be_ready)

    async def run(self, job: Callable[[], T]) -> T:
        """Return the job's result. Cancelling this call ends the job."""
        cancelled = threading.Event()
        try:
            result: T = await asyncio.wrap_future(self._queue.submit(self._do, job, cancelled))
        except asyncio.CancelledError:
            with self._lock:
                cancelled.set()
                if self._running is cancelled:
                    self._process.kill()
            raise
        return result

    def _be_ready(self) -> None:
        """Start a process if there is none alive, and wait until it has prepared."""
        with self._lock:
            if self._is_closed or (self._process and self._process.is_alive()):
                return
            self._pipe, theirs = _SPAWNING.Pipe()
            self._process = _SPAWNING.Process(target=_serve, args=(theirs, self._prepare))
            with theirs:
                self._process.start()
        with suppress(EOFError, OSError):
            self._pipe.recv()

    def _do(self, job: Callable[[], Any], cancelled: threading.Event) -> Any:
        self._be_ready()
        with self._lock:
            if cancelled.is_set() or self._is_closed:
                return None
            self._running = cancelled
        try:
            self._pipe.send(job)
            result = self._pipe.recv()
        except (EOFError, OSError):
            result = ChildProcessError("the work was stopped; memory may have run out")
        with self._lock:
            self._running = None
        if cancelled.is_set() or isinstance(result, ChildProcessError):
            self._process.kill()
            self._process.join()
            self._be_ready()
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            if self._process:
                self._process.kill()
        self._queue.shutdown(cancel_futures=True)


def _serve(pipe: Any, prepare: Callable[[], object] | None) -> None:
    """In the worker's process, do each job that comes, and send back its result or its error."""
    for number in STOP_SIGNALS:  # Ctrl-C is for the server, which then ends its workers
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_end_with_server, daemon=True).start()
    gc.set_threshold(100_000)  # tracing a kernel makes many objects, and few of them are garbage
    if prepare:
        prepare()
    with suppress(EOFError, OSError):
        pipe.send(None)
        while True:
            pipe.send(_outcome(pipe.recv()))


def _outcome(job: Callable[[], Any]) -> Any:
    try:
        return job()
    except OSError as error:
        return error
    except Exception as error:
        traceback.print_exc()
        return ChildProcessError(f"synthaudio failed, through no fault of the preset: {error!r}")


def _end_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)
