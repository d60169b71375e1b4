"""A preset's name or path is resolved to a file here."""

import os
import re
from functools import cache
from pathlib import Path

import tomli

from synthaudio.schema.errors import PresetError, unknown
from synthaudio.schema.kinds import keyword, ordinary_file, resolve_path

_PACKAGE = Path(__file__).parent.parent
# Installed, the presets lie inside the package; in a checkout, beside it.
BUNDLED = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "presets"


@cache
def _bundled() -> dict[str, Path]:
    return {path.stem: path for path in BUNDLED.rglob("*.toml")}


def bundled_names(folder: str | None = None) -> list[str]:
    """Return the names of all bundled presets, or of those in one folder. The top one is "."."""
    files = _bundled().items()
    return sorted(name for name, path in files if not folder or path.parent == BUNDLED / folder)


def is_bundled(path: Path | None) -> bool:
    return path is not None and path.is_relative_to(BUNDLED)


def bundled_summaries() -> list[tuple[str, str, str]]:
    """Return the category, name and description of each bundled preset, in that order."""
    tables = {name: tomli.loads(find(name).read_text("utf-8")) for name in bundled_names()}

    def inherited(name: str, key: str) -> str:
        """Read a key through `extends`, which is far quicker than loading every preset."""
        return str(tables[name].get(key) or inherited(tables[name]["extends"], key))

    return sorted((inherited(n, "category"), n, inherited(n, "description")) for n in tables)


def find(source: str | os.PathLike[str]) -> Path:
    """Return the file of a preset. A bare word names a bundled one; anything else is a path."""
    path = resolve_path(source)
    if isinstance(source, str) and re.fullmatch(r"[\w -]*", source):
        name, bundled = source.strip(), bundled_names()
        for candidate in bundled:
            if keyword(candidate) == keyword(name):
                return _bundled()[candidate]
        if os.path.isfile(f"{path}.toml"):
            raise PresetError(
                f'no bundled preset is called "{name}"; for the file, write "{name}.toml"'
            )
        if not name or not os.path.exists(path):
            raise PresetError(unknown("preset", name, bundled))
    return ordinary_file(path)


def new_preset_path(given: Path) -> Path:
    """Return the file for a new preset, with .toml added if it has no suffix. It must be free."""
    if given.name in ("", ".."):
        raise PresetError(f"{given} is a folder; name a file in it")
    path = given if given.suffix else given.with_name(f"{given.name}.toml")
    if path.suffix.lower() != ".toml":
        raise PresetError(f"{path}: a preset's name ends in .toml")
    if os.path.lexists(path):
        raise PresetError(f"{path} is there already; name another file")
    return path
