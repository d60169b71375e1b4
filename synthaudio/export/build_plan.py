"""What a build is asked to make."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.export.manifest import fingerprint
from synthaudio.export.variations import Variation, targets, variations_of
from synthaudio.preset.finding import find
from synthaudio.preset.loader import load
from synthaudio.preset.options import Export
from synthaudio.spec.errors import PresetError

Location = str | os.PathLike[str]


class BuildJob(NamedTuple):
    """One preset's part of a build. It is small, to travel to a worker with each variation."""

    name: str
    source: Path
    fingerprint: str
    options: Export
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / f"{self.name}.{self.options.extension}"


class PresetPlan(NamedTuple):
    order: BuildJob
    description: str
    variations: list[Variation]
    targets: list[Path]


def presets_in(source: Location) -> Iterator[tuple[str, Path]]:
    """Each with the name of its output, which keeps the subfolder that it lies in."""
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


def plan(name: str, source: Path, folder: Path, flags: Mapping[str, Any]) -> PresetPlan:
    preset = load(source)
    with preset.blamed("export"):
        options = preset.export.overridden(**flags)
        order = BuildJob(name, source.absolute(), fingerprint(preset, options), options, folder)
        variations = variations_of(preset, options)
    return PresetPlan(order, preset.description, variations, targets(preset, options, order.path))


def claim(owners: dict[str, Path], paths: Iterable[Path], source: Path) -> None:
    """No two presets may write one file, even where the disk tells capitals apart."""
    keys = {str(path).casefold(): path for path in paths}
    for key, path in keys.items():
        if key in owners:
            raise PresetError(f"{source} and {owners[key]} would both write {path.name}")
    owners |= dict.fromkeys(keys, source)
