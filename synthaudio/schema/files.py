"""These tools write an output whole or not at all, and never over an input."""

import os
import signal
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from synthaudio.schema.errors import Mistake, PresetError

T = TypeVar("T")
_STOP_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
STOP_SIGNALS = [number for number in signal.Signals if number.name in _STOP_NAMES]
_BUSY_SECONDS = 1  # long enough for a virus scanner or an indexer to let go of a file
_LOCK_SECONDS = 120
_POLL = 0.05


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and the other stop signals until the block ends."""
    with ExitStack() as pending, ExitStack() as handlers:
        # Python runs signal handlers only in the main thread.
        for number in STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if callable(handler := signal.getsignal(number)):
                handlers.callback(signal.signal, number, handler)
                signal.signal(number, lambda *given, call=handler: pending.callback(call, *given))
        yield


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that replaces `path`, and inherits its mode, only if the block ends well."""
    target = Path(os.path.realpath(path))
    if (exists := target.exists()) and not target.is_file():
        raise OSError(0, "this is not an ordinary file", str(path))
    partial = target.with_name(f".{os.getpid()}-{os.urandom(6).hex()}.part")
    try:
        with partial.open("x+b") as file:
            if exists and sys.platform == "win32":
                _replace(target, target)  # a locked file fails now, before any of a set is replaced
            elif exists:
                with suppress(PermissionError):  # FAT has no modes
                    partial.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
        _replace(partial, target)
    except OSError as error:
        if error.filename not in (None, str(partial), str(target)):
            raise
        cause = error.strerror if target.parent.is_dir() else f"there is no folder {path.parent}"
        raise OSError(error.errno, cause or str(error), str(path)) from None
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def _replace(source: Path, target: Path) -> None:
    try:
        _retry(lambda: source.replace(target), PermissionError, _BUSY_SECONDS)
    except PermissionError as error:
        if sys.platform == "win32":
            error.strerror = "another program has this file open, or it is read-only"
        raise


def _retry(action: Callable[[], T], failure: type[OSError], seconds: float) -> T:
    for _ in range(round(seconds / _POLL)):
        with suppress(failure):
            return action()
        time.sleep(_POLL)
    return action()


def remove_partials(folders: Iterable[Path], pid: int | None) -> None:
    """Delete the half-written files that a dead process left in these folders."""
    for folder in folders:
        for partial in folder.glob(f".{pid}-*.part"):
            with suppress(OSError):
                partial.unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for sole use of a folder. The system frees the lock if its holder dies."""
    with ExitStack() as stack:
        if sys.platform == "win32":

            def create() -> int:  # access is denied while the last holder's file is being deleted
                path, flags = folder / ".synthaudio.lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY
                return _retry(lambda: os.open(path, flags), PermissionError, _BUSY_SECONDS)

            stack.callback(os.close, _retry(create, FileExistsError, _LOCK_SECONDS))
        else:
            import fcntl

            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a fork may share the lock
        yield


def identity(path: Path) -> tuple[int, int] | None:
    """Return a key that all of a file's links and spellings share, or None if it is missing."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def protect_inputs(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Raise `PresetError` if writing an output would replace a file that the preset reads."""
    read = set(map(identity, inputs)) - {None}
    for path in outputs:
        if identity(path) in read:
            cause = "the preset reads this file, so it cannot be the output too; write to another"
            raise PresetError(Mistake(cause, file=str(path)))
