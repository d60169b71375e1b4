"""A draft is the page's text for a preset, which is loaded as if it had been saved."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.preset.checks.lint import lint_preset
from synthaudio.preset.checks.misplaced_keys import with_advice
from synthaudio.preset.finding import is_bundled
from synthaudio.preset.loading import loader, syntax
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.source import SourceFile
from synthaudio.schema.errors import KeyPath, Mistake, PresetError, at_key, shown
from synthaudio.schema.kinds import resolve_path
from synthaudio.schema.limits import BYTES, counting
from synthaudio.studio.folder import LONGEST_TEXT, is_in_library

_NAMES_FILES = ("use", "extends", "levels")
_NEVER_PATHS = ("description", "category", "steps", "notes")


class Draft(NamedTuple):
    """`root` is the studio's folder, outside which it may name only bundled presets."""

    text: str
    path: Path
    root: Path

    @property
    def label(self) -> str:
        return self.path.name if is_bundled(self.path) else str(self.path)

    def load(self) -> Preset:
        source = SourceFile(self.path, self.label, self.text)
        chain = loader._chain.set((self.path.resolve(),))  # as if the loader had opened the file
        try:
            self._check_reach(source, {self.path.resolve()})
            with counting():
                BYTES.spend(len(self.text.encode()))
                document = syntax.parse(self.text, self.path.parent)
                if isinstance(document.get("extends"), str):
                    with at_key("extends"):
                        base = document["extends"] = loader.load(document["extends"])
                    source = source._replace(base=base.source)
                preset = loader._built(document)
        except PresetError as error:
            raise source.locate(type(error)(*map(with_advice, error.mistakes))) from None
        finally:
            loader._chain.reset(chain)
        vars(preset)["source"] = source
        for path in preset.files():  # for any file that another kind of file has named
            self._check_path(path, (), source)
        lint_preset(preset)
        return preset

    def _check_path(self, path: Path, key: KeyPath, source: SourceFile) -> Path:
        """Return where a path leads, if that is within reach."""
        real = Path(os.path.realpath(path))
        if not real.is_relative_to(self.root) and not is_in_library(real):
            cause = f"{shown(path.name)} is outside the studio's folder; open one that has both"
            raise source.locate(PresetError(Mistake(cause, key)))
        return real

    def _check_reach(self, source: SourceFile, seen: set[Path]) -> None:
        """Refuse a path that leaves the folder before it is opened, as a mistake may quote it."""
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
