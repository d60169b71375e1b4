"""This module finds the presets of a build, and works out which files each will write."""

import glob
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.io.builds.inputs import fingerprint
from synthaudio.io.builds.manifest import picture_path
from synthaudio.io.export.file_names import comparable
from synthaudio.io.export.variations import Variation, targets, variations_of
from synthaudio.preset.finding import find
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import Export
from synthaudio.schema.errors import PresetError

Location = str | os.PathLike[str]


class BuildJob(NamedTuple):
    """This tells a worker how to render one preset. It is small, as each task carries it."""

    name: str
    source: Path
    fingerprint: str
    options: Export
    folder: Path
    orchestra: bool

    @property
    def path(self) -> Path:
        return self.folder / f"{self.name}.{self.options.extension}"


class PresetPlan(NamedTuple):
    """This holds a preset's job, its variations, and every sound and picture it may write."""

    job: BuildJob
    description: str
    variations: list[Variation]
    targets: list[Path]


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


def is_partial(preset: Path) -> bool:
    """Tell whether a preset's name says that it is only there for others to use or extend."""
    return preset.name.startswith("_")


def plan_preset(
    name: str, source: Path, preset: Preset, folder: Path, flags: Mapping[str, Any]
) -> PresetPlan:
    with preset.locating_errors("export"):
        options = preset.export.overridden(**flags)
        inputs = fingerprint(preset, options)
        job = BuildJob(name, source.absolute(), inputs, options, folder, preset.orchestra)
        variations = variations_of(preset, options)
        sounds = targets(options, preset, variations, job.path)
    pictures = [folder / picture_path(path.relative_to(folder).as_posix()) for path in sounds]
    return PresetPlan(job, preset.description, variations, sounds + pictures)


def claim(owners: dict[str, Path], paths: Iterable[Path], source: Path) -> None:
    """Reserve paths for one preset. Case is ignored, even where the disk does not ignore it."""
    keys = {comparable(path): path for path in paths}
    for key, path in keys.items():
        if key in owners:
            raise PresetError(f"{source} and {owners[key]} would both write {path.name}")
    owners |= dict.fromkeys(keys, source)
