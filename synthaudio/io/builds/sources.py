"""The names, files, folders and wildcards on a command line become preset files here."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from synthaudio.preset.finding import find
from synthaudio.schema.errors import PresetError

Location = str | os.PathLike[str]


def expand_wildcards(source: Location) -> list[Location]:
    """Expand `*` and `?`, which Windows shells leave as they are. Brackets are plain text."""
    pattern = os.fspath(source)
    if os.path.exists(pattern) or not re.search(r"[*?]", pattern):
        return [source]
    if not (matches := glob.glob(pattern.replace("[", "[[]"), recursive=True)):
        raise PresetError(f"no file matches {pattern}")
    return [Path(match) for match in sorted(matches)]


def presets_in(source: Location) -> Iterator[tuple[str, Path]]:
    """Yield the output name and path of a preset, or of each in a folder and its subfolders."""
    if not os.path.isdir(source):
        path = find(source)
        yield path.stem, path
        return
    names = sorted(path.relative_to(source) for path in Path(source).rglob("*.[tT][oO][mM][lL]"))
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    if not names:
        raise PresetError(f"there are no presets in {os.fspath(source)}")
    for name in names:
        yield name.with_suffix("").as_posix(), source / name


def is_helper(preset: Path) -> bool:
    """Tell whether a preset's name says that it is only there for others to use or extend."""
    return preset.name.startswith("_")
