"""Output files appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes `path`'s place only if the block ends well."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(0, "this is not an ordinary file", str(path))
    partial = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with partial.open("x+b") as file:
            yield file
        partial.replace(target)
    except OSError as error:
        if error.filename not in (None, str(partial)):
            raise
        cause = error.strerror if target.parent.is_dir() else f"there is no folder {path.parent}"
        raise OSError(error.errno, cause or str(error), str(path)) from None
    finally:
        if os.path.lexists(partial):
            partial.unlink()
