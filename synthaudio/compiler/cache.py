"""Compiled code is kept on disk, in a folder that only its user can write to.

An entry is a digest of its key and its content, and then the content. So one that is damaged, half
written or under the wrong name reads as missing. Entries appear by renaming, so that any number of
processes can share the folder. If it cannot be used, nothing is kept.
"""

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from synthaudio.schema.files import replacing

MAX_BYTES = 2**28
_TRIM_EVERY = MAX_BYTES // 16  # bytes written
_PACKAGE = Path(__file__).parent.parent
_written_since_trim = _TRIM_EVERY


def folder() -> Path:
    return Path(os.environ.get("SYNTHAUDIO_CACHE") or user_cache_path("synthaudio", False))


def key_of(*parts: object) -> str:
    """Return the key of something that is made from these bytes, texts and plain values."""
    digests = (_digest(part if isinstance(part, bytes) else repr(part).encode()) for part in parts)
    return _digest(*digests).hex()


@cache
def source_key(*rooms: str) -> str:
    """Return a key that changes with the source of these folders of the package."""
    files = sorted(file for room in rooms for file in (_PACKAGE / room).rglob("*.py"))
    return key_of(*(file.read_bytes() for file in files))


def read(key: str) -> bytes | None:
    with suppress(OSError):
        path = _private_folder() / key
        entry = path.read_bytes()
        if entry[:32] == _digest(key.encode(), content := entry[32:]):
            with suppress(OSError):
                os.utime(path)  # those that have gone unused for longest are the first to go
            return content
    return None


def write(key: str, content: bytes) -> None:
    global _written_since_trim
    with suppress(OSError):
        if _written_since_trim + len(content) >= _TRIM_EVERY:
            _written_since_trim = 0
            _trim(_private_folder(), MAX_BYTES - _TRIM_EVERY - len(content))
        with replacing(_private_folder() / key) as file:
            file.write(_digest(key.encode(), content) + content)
        _written_since_trim += len(content)


def _digest(*parts: bytes) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()


def _private_folder() -> Path:
    """Return the folder of the entries, or raise `OSError` if someone else could write there."""
    path = folder() / "compiled"
    path.mkdir(0o700, parents=True, exist_ok=True)
    if sys.platform != "win32":
        status = path.stat()
        if status.st_uid != os.getuid() or status.st_mode & 0o022:
            raise PermissionError(path)
    return path


def _trim(path: Path, room: int) -> None:
    entries = []
    for entry in path.iterdir():
        with suppress(OSError):  # another process may be trimming too
            entries.append((entry.stat().st_mtime, entry.stat().st_size, entry))
    for _, size, entry in sorted(entries, reverse=True):
        if (room := room - size) < 0:
            with suppress(OSError):
                entry.unlink()
