"""Compiled code is kept on disk, in a folder that only its user can write to.

An entry is a digest of its key and its content, and then the content. So one that is damaged, half
written or under the wrong name reads as missing. Entries appear by renaming, so that any number of
processes can share the folder. If it cannot be used, nothing is kept.
"""

import hashlib
import os
import re
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from synthaudio.schema.files import replacing

MAX_BYTES = 2**28
_TRIM_EVERY = MAX_BYTES // 16  # bytes written
_LONGEST_WAIT, _POLL = 30, 0.05  # seconds
_OURS = re.compile(r"[0-9a-f]{64}|\..*\.part")  # the names of entries, whole or half written
_PACKAGE = Path(__file__).parent.parent
_written_since_trim = _TRIM_EVERY


def folder() -> Path | None:
    """Return the folder of the entries, or None if nothing can be kept."""
    with suppress(OSError):
        if os.access(path := _private_folder(), os.W_OK):
            return path
    return None


def key_of(*parts: object) -> str:
    """Return the key of something that is made from these bytes, texts and plain values."""
    digests = (_digest(part if isinstance(part, bytes) else repr(part).encode()) for part in parts)
    return _digest(*digests).hex()


def source_key(*folders: str) -> str:
    """Return a key that changes with the source of these folders of the package."""
    return key_of(*map(_folder_key, folders))


@cache
def _folder_key(name: str) -> str:
    files = sorted((_PACKAGE / name).rglob("*.py"), key=str)
    return key_of(*(file.read_bytes() for file in files))


def read(key: str) -> bytes | None:
    """Return the content of an entry, or None if it is missing or damaged."""
    with suppress(OSError):
        path = _private_folder() / key
        entry = path.read_bytes()
        if entry[:32] == _digest(key.encode(), content := entry[32:]):
            with suppress(OSError):
                os.utime(path)  # those that have gone unused for longest are the first to go
            return content
    return None


def write(key: str, content: bytes) -> None:
    """Keep an entry if that is possible, and now and then trim the folder to `MAX_BYTES`."""
    global _written_since_trim
    if len(content) > MAX_BYTES // 2:
        return
    with suppress(OSError):
        if _written_since_trim + len(content) >= _TRIM_EVERY:
            _written_since_trim = 0
            _trim(_private_folder(), MAX_BYTES - _TRIM_EVERY - len(content))
        with replacing(_private_folder() / key) as file:
            file.write(_digest(key.encode(), content) + content)
        _written_since_trim += len(content)


@contextmanager
def locked() -> Iterator[None]:
    """Hold the folder's lock. After a long wait, go on without it, as its holder may be stuck."""
    with ExitStack() as stack:
        with suppress(OSError):
            descriptor = os.open(_private_folder() / "lock", os.O_CREAT | os.O_RDWR, 0o600)
            stack.callback(os.close, descriptor)
            for _ in range(round(_LONGEST_WAIT / _POLL)):
                with suppress(BlockingIOError, PermissionError):
                    _set_lock(descriptor, True)
                    stack.callback(_set_lock, descriptor, False)  # a fork may share it
                    break
                time.sleep(_POLL)
        yield


def _set_lock(descriptor: int, is_held: bool) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if is_held else msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if is_held else fcntl.LOCK_UN)


def _digest(*parts: bytes) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()


def _private_folder() -> Path:
    """Return the folder of the entries, or raise `OSError` if someone else could write there."""
    path = (home := _home()) / "compiled"
    home.mkdir(0o700, parents=True, exist_ok=True)
    if sys.platform != "win32":
        # Whoever can rename things in the outer folder can swap the inner one for their own.
        outer = home.stat()
        is_open = outer.st_mode & 0o022 and not outer.st_mode & stat.S_ISVTX
        if is_open or outer.st_uid not in (0, os.getuid()):
            raise PermissionError(home)
    path.mkdir(0o700, exist_ok=True)
    if sys.platform != "win32":
        inner = path.lstat()
        if inner.st_uid != os.getuid() or inner.st_mode & 0o022 or path.is_symlink():
            raise PermissionError(path)
    return path


def _home() -> Path:
    if named := os.environ.get("SYNTHAUDIO_CACHE"):
        return Path(named)
    with suppress(RuntimeError):
        if (path := user_cache_path("synthaudio", False)).is_absolute():
            return path
    raise FileNotFoundError("the user has no home folder")


def _trim(path: Path, budget: int) -> None:
    """Delete the least recently used entries, until the rest fit in that many bytes."""
    entries = []
    for entry in (each for each in path.iterdir() if _OURS.fullmatch(each.name)):
        with suppress(OSError):  # another process may be trimming too
            entries.append(((status := entry.stat()).st_mtime, status.st_size, entry))
    for _, size, entry in sorted(entries, reverse=True):
        if (budget := budget - size) < 0:
            with suppress(OSError):
                entry.unlink()
