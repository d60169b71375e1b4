"""These pools run a build's tasks: in this process, in worker processes or on an executor.

`ProcessPoolExecutor` is not used, since one dead worker fails all its tasks.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from synthaudio.schema.files import STOP_SIGNALS, remove_partials, uninterrupted

Task = Callable[[], Any]
Results = Iterator[tuple[int, Any]]  # a task's index with its result or exception, as each ends

_WINDOWS_LIMIT = 61  # Windows waits on only so many handles at once
_POLL = 0.1  # seconds
_GRACE = 1.0  # seconds for an orphaned worker to clean up


def cores() -> int:
    """Count the cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _outcome(task: Task) -> Any:
    try:
        return task()
    except Exception as error:
        return error


def run_on_executor(executor: Executor, tasks: Sequence[Task]) -> Results:
    futures = {}
    try:
        for index, task in enumerate(tasks):
            try:
                futures[executor.submit(task)] = index
            except Exception as error:  # the executor is broken, or shut down
                yield index, error
        for future in as_completed(futures):
            yield futures[future], _outcome(future.result)
    finally:
        for future in futures:
            future.cancel()


class LocalPool:
    """This pool runs tasks on up to `size` worker processes, or in this process if that is 1.

    A task whose worker dies gets one more try, as something else may have killed the worker.
    `folders` are where the tasks write, and so where a dead worker may have left a partial file.
    """

    def __init__(self, size: int, folders: Collection[Path]) -> None:
        self.size = min(size, _WINDOWS_LIMIT) if sys.platform == "win32" else size
        self._folders = folders
        self._workers: dict[Any, multiprocessing.Process] = {}  # by connection

    def run(self, tasks: Sequence[Task]) -> Results:
        if self.size <= 1:
            yield from enumerate(map(_outcome, tasks))
            return
        queue, retried = deque(range(len(tasks))), set()
        busy: dict[Any, int] = {}
        while queue or busy:
            while queue and len(busy) < self.size:
                pipe = next((idle for idle in self._workers if idle not in busy), None)
                busy[pipe := pipe or self._start()] = queue.popleft()
                with suppress(OSError):  # a dead worker is noticed below
                    pipe.send(tasks[busy[pipe]])
            ready: list[Any] = wait(list(busy), _POLL)
            for pipe in ready:
                index = busy.pop(pipe)
                try:
                    result = pipe.recv()
                except (EOFError, OSError):
                    status = self._stop(pipe)
                    if index not in retried:
                        retried.add(index)
                        queue.append(index)
                        continue
                    cause = f"its worker died twice, with status {status}; memory may have run out"
                    result = ChildProcessError(cause)
                yield index, result

    def _start(self) -> Any:
        ours, theirs = multiprocessing.Pipe()
        worker = multiprocessing.Process(target=_serve, args=(theirs, self._folders))
        with uninterrupted(), theirs:  # a fork inherits the held signals until it sets its own
            worker.start()
            self._workers[ours] = worker
        return ours

    def _stop(self, pipe: Any) -> int | None:
        with uninterrupted(), pipe:
            worker = self._workers.pop(pipe)
            worker.kill()
            worker.join()
            remove_partials(self._folders, worker.pid)
        return worker.exitcode

    def close(self) -> None:
        with uninterrupted():
            for pipe in list(self._workers):
                self._stop(pipe)


def _serve(pipe: Any, folders: Collection[Path]) -> None:
    """Run a worker's tasks. Ctrl-C and hang-ups are left to the parent, which stops its workers."""
    for number in STOP_SIGNALS:
        signal.signal(number, _unwind if number == signal.SIGTERM else signal.SIG_IGN)
    threading.Thread(target=_watch_parent, args=(os.getppid(), folders), daemon=True).start()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_outcome(pipe.recv()))


def _unwind(number: int, frame: object) -> None:
    if sys.exception() is None:  # or else it would cut short a clean-up
        sys.exit(1)


def _watch_parent(parent_id: int, folders: Collection[Path]) -> None:
    """Stop this worker once its parent has gone, however that ended."""
    # Windows never changes the parent's id, and after a fork siblings keep `parent` looking alive.
    parent = multiprocessing.parent_process()
    while parent and parent.is_alive() and os.getppid() == parent_id:
        time.sleep(_POLL)
    for _ in range(round(_GRACE / _POLL)):
        signal.raise_signal(signal.SIGTERM)
        time.sleep(_POLL)
    remove_partials(folders, os.getpid())  # the task is stuck in a call that no signal ends
    os._exit(1)
