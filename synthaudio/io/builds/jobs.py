"""This module works out what each preset of a build will render, and which files it will write."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.io.builds.inputs import fingerprint
from synthaudio.io.builds.manifest import picture_path
from synthaudio.io.rendering.file_names import comparable
from synthaudio.io.rendering.variations import Variation, sound_paths, variations_of
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import Export
from synthaudio.schema.errors import PresetError


class BuildJob(NamedTuple):
    """A job tells a worker how to render one preset. It is small, as each task carries it."""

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
    """A plan holds a preset's job, its variations, and every sound and picture it may write."""

    job: BuildJob
    description: str
    variations: list[Variation]
    outputs: list[Path]


def plan_preset(
    name: str, source: Path, preset: Preset, folder: Path, flags: Mapping[str, Any]
) -> PresetPlan:
    with preset.locating_errors("export"):
        options = preset.export.overridden(**flags)
        inputs = fingerprint(preset, options)
        job = BuildJob(name, source.absolute(), inputs, options, folder, preset.orchestra)
        variations = variations_of(preset, options)
        sounds = sound_paths(options, preset, variations, job.path)
    pictures = [folder / picture_path(path.relative_to(folder).as_posix()) for path in sounds]
    return PresetPlan(job, preset.description, variations, sounds + pictures)


def claim(owners: dict[str, Path], paths: Iterable[Path], source: Path) -> None:
    """Reserve paths for one preset. Case is ignored, even where the disk does not ignore it."""
    keys = {comparable(path): path for path in paths}
    for key, path in keys.items():
        if key in owners:
            raise PresetError(f"{source} and {owners[key]} would both write {path.name}")
    owners |= dict.fromkeys(keys, source)
