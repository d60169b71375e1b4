"""A draft is the page's text for a preset, which is loaded as if it had been saved."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.preset.loading import syntax
from synthaudio.preset.loading.loader import Preset, label_of, load_text
from synthaudio.preset.source import SourceFile
from synthaudio.schema.errors import KeyPath, Mistake, PresetError, shown
from synthaudio.schema.kinds import resolve_path
from synthaudio.schema.limits import counting
from synthaudio.studio.folder import LONGEST_TEXT, is_in_library

_NAMES_FILES = ("use", "extends", "levels")
_NEVER_PATHS = ("description", "category", "steps", "notes")


class Draft(NamedTuple):
    """A draft may name only bundled presets, and files within `root`, the studio's folder."""

    text: str
    path: Path
    root: Path

    @property
    def label(self) -> str:
        return label_of(self.path)

    def load(self) -> Preset:
        source = SourceFile(self.path, self.label, self.text)
        self._check_reach(source, {self.path.resolve()})
        preset = load_text(self.text, self.path)
        for path in preset.files():  # for any file that another kind of file has named
            self._check_path(path, (), preset.source)
        return preset

    def _check_path(self, path: Path, key: KeyPath, source: SourceFile) -> Path:
        """Return where a path leads, or raise if the studio may not read there."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.root) and not is_in_library(real):
            cause = f"{shown(path.name)} is outside the studio's folder; open one that has both"
            raise source.locate(PresetError(Mistake(cause, key)))
        return real

    def _check_reach(self, source: SourceFile, seen: set[Path]) -> None:
        """Refuse a file outside the folder before it is opened, as a mistake might quote it."""
        assert source.path
        for key, path in paths_in(source.text, source.path.parent):
            real = self._check_path(path, key, source)
            if key[0] not in _NAMES_FILES or not os.path.isfile(real):
                continue
            # What a linked preset names is found from the link's folder, and not from its own.
            place = Path(os.path.realpath(path.parent), path.name)
            if place not in seen and real.stat().st_size <= LONGEST_TEXT:
                seen.add(place)
                text = real.read_text("utf-8-sig", "replace")
                self._check_reach(SourceFile(place, str(place), text), seen)


def paths_in(text: str, folder: Path) -> list[tuple[KeyPath, Path]]:
    """Return what each string of a preset would name if it were a path. Bad TOML has none."""
    found, strings = [], list[tuple[KeyPath, str]]()
    with suppress(PresetError), counting():
        strings += _strings(syntax.parse(text, folder), ())
    for key, string in strings:
        if (key[0] in _NAMES_FILES or key[-1] not in _NEVER_PATHS) and "\0" not in string:
            with suppress(PresetError):  # the loader refuses it too, and unopened
                found.append((key, resolve_path(string)))
    return found


def _strings(value: Any, key: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(item, (*key, name))
