"""The studio may list, read and write presets only in its folder, and may read the bundled ones.

The page names a preset as `library/NAME`, as `folder/PATH.toml`, or `new/NAME` if it has no file.
"""

import codecs
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import tomli

from synthaudio.preset.finding import BUNDLED, bundled_names, bundled_summaries, find
from synthaudio.preset.loading.syntax import decode
from synthaudio.schema.errors import Mistake, PresetError, shown
from synthaudio.schema.files import replacing
from synthaudio.schema.kinds import ordinary_file

LONGEST_TEXT = 2_000_000  # bytes
_DEEPEST, _MOST_FOLDERS, _MOST_PRESETS = 4, 500, 5000
_SUMMARY_BYTES = 50_000  # a longer file is listed by its name alone
_SKIPPED = re.compile(r"\..*|node_modules|__pycache__|site-packages")
_PRESET_KEYS = {"instruments", "extends", "use", "tracks", "timeline", "modules"}
_NEW_NAME = re.compile(r"\w[\w -]{0,79}")
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class OutOfReach(PresetError):
    """A request has named something that the studio must not read or write."""


class ChangedMeanwhile(Exception):
    """A file is no longer what the page last read. `stamp` is what it is now."""

    def __init__(self, stamp: str | None) -> None:
        self.stamp = stamp


class Stored(NamedTuple):
    """A stored file has its text, with LF line endings, and a stamp that is a hash of its bytes."""

    text: str
    stamp: str | None


def is_in_library(path: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(BUNDLED.resolve())


class Folder:
    """A folder turns the page's ids into paths, and refuses any that lead outside it."""

    def __init__(self, root: Path) -> None:
        self.root, self._writing = root.resolve(), Lock()

    def holds(self, path: Path) -> bool:
        """Tell whether a path is inside the folder, once every symbolic link is followed."""
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def id_of(self, path: Path) -> str:
        if is_in_library(path):
            return f"library/{path.resolve().stem}"
        return f"folder/{path.relative_to(self.root).as_posix()}"

    def path_of(self, id: str) -> Path:
        kind, _, name = id.partition("/")
        if kind == "library" and name in bundled_names():
            return find(name)
        if kind == "new" and _NEW_NAME.fullmatch(name):
            return self.root / f"{name}.toml"
        path = self.root / name
        # Its spelling is judged first, as on Windows even to look at //host is to log in there.
        is_plain = path.is_relative_to(self.root) and ".." not in path.parts and "\0" not in name
        is_preset = kind == "folder" and is_plain and path.suffix.lower() == ".toml"
        if is_preset and self.holds(path) and self.holds(path.parent):
            return path
        raise OutOfReach(f"{shown(id)} is not a preset in the studio's folder")

    def folders(self) -> list[Path]:
        """Return the folder and those within it, the shallowest first. No link is followed."""
        found = [self.root]
        for folder in found:
            if len(folder.parts) - len(self.root.parts) < _DEEPEST and len(found) < _MOST_FOLDERS:
                inner = (e for e in _entries(folder) if e.is_dir(follow_symlinks=False))
                found += (Path(e.path) for e in inner if not _SKIPPED.fullmatch(e.name))
        return [folder for folder in found[:_MOST_FOLDERS] if not is_in_library(folder)]

    def listing(self) -> list[dict[str, str]]:
        """Describe the folder's presets, and then the library's by category."""
        own = [
            {"id": self.id_of(path), "name": path.stem, **summary}
            | {"group": path.parent.relative_to(self.root.parent).as_posix()}
            for path in islice(self._files(), _MOST_PRESETS)
            if (summary := _summary(path)) is not None
        ]
        return own + _library()

    def _files(self) -> Iterator[Path]:
        for folder in self.folders():
            for path in (Path(entry.path) for entry in _entries(folder)):
                is_own = path.suffix.lower() == ".toml" and self.holds(path)
                if is_own and path.is_file() and not is_in_library(path):
                    yield path

    def read(self, id: str) -> Stored:
        path = self.path_of(id)
        if id.startswith("new/") or (content := _content(path)) is None:
            return Stored("", None)
        try:
            return Stored(decode(content).replace("\r\n", "\n"), _stamp(content))
        except PresetError as error:
            raise PresetError(*(m._replace(file=path.name) for m in error.mistakes)) from None

    def write(self, id: str, text: str, stamp: str | None) -> Stored:
        """Replace a file whole, if it still has this stamp. With no stamp it must not exist."""
        path = self.path_of(id)
        if not id.startswith("folder/") or is_in_library(path):
            raise OutOfReach("a bundled preset is never written; save it under a new name")
        with self._writing, replacing(path) as file:
            file.write(content := _in_style_of(_content(path) or b"", text))
            file.flush()
            os.fsync(file.fileno())
            if (present := _stamp(_content(path))) != stamp:
                raise ChangedMeanwhile(present)
        return Stored(text, _stamp(content))

    def id_beside(self, id: str, name: str) -> str:
        """Return the id for a new preset, in the folder from which this one finds its files."""
        if not _NEW_NAME.fullmatch(name := name.strip().removesuffix(".toml")):
            raise PresetError(f"{shown(name)} cannot be a name; use letters, digits, _ and -")
        home = self.path_of(id).parent if id.startswith("folder/") else self.root
        return f"folder/{(home / name).relative_to(self.root).as_posix()}.toml"


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name.casefold())
    return []


def _content(path: Path) -> bytes | None:
    if not path.exists():
        return None
    if ordinary_file(path).stat().st_size > LONGEST_TEXT:
        raise PresetError(Mistake(f"a preset may have {LONGEST_TEXT:,} bytes", file=path.name))
    return path.read_bytes()


def _stamp(content: bytes | None) -> str | None:
    return None if content is None else hashlib.sha256(content).hexdigest()


def _in_style_of(old: bytes, text: str) -> bytes:
    """Give a text the byte-order mark and the line endings that its file had."""
    before, lines = _LINE.findall(old.decode("utf-8-sig", "replace")), _LINE.findall(text)
    with_returns, in_all = old.count(b"\r\n"), old.count(b"\n")
    usual = "\r\n" if 2 * with_returns > in_all else "\n"
    styled = [line.replace("\n", usual) for line in lines]
    if 0 < with_returns < in_all:
        plain = [line.replace("\r\n", "\n") for line in before]
        for source, target, size in SequenceMatcher(None, plain, lines).get_matching_blocks():
            styled[target : target + size] = before[source : source + size]
    return codecs.BOM_UTF8 * old.startswith(codecs.BOM_UTF8) + "".join(styled).encode()


@lru_cache(maxsize=1)
def _library() -> list[dict[str, str]]:
    return [
        {"id": f"library/{name}", "name": name, "description": description}
        | dict.fromkeys(("group", "category"), category)
        for category, name, description in bundled_summaries()
    ]


def _summary(path: Path) -> dict[str, str] | None:
    """Return a preset's description and category, or None for TOML of another kind."""
    with suppress(OSError):
        status = path.stat()
        return _read_summary(path, status.st_size, status.st_mtime_ns)
    return None


@lru_cache(maxsize=2 * _MOST_PRESETS)
def _read_summary(path: Path, size: int, _modified: int) -> dict[str, str] | None:
    table: dict[str, Any] = {}
    with suppress(ValueError, RecursionError):  # one with a mistake is listed, to be mended
        table = tomli.loads(path.read_text("utf-8-sig")) if size <= _SUMMARY_BYTES else {}
    if table and not table.keys() & _PRESET_KEYS:
        return None
    return {key: str(table.get(key, ""))[:300] for key in ("description", "category")}
