"""These are the tasks of a build, each for one variation. They may run in any process."""

import warnings
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from synthaudio.io.builds.jobs import BuildJob
from synthaudio.io.builds.manifest import file_entry
from synthaudio.io.builds.page import Entry
from synthaudio.io.builds.thumbnail import COLUMNS, ROWS, thumbnail
from synthaudio.io.rendering.overview import overview
from synthaudio.io.rendering.render_job import RenderJob, rendered
from synthaudio.io.rendering.variations import Variation
from synthaudio.io.sound_files.progress import no_progress
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.schema.files import replacing


class BuildResult(NamedTuple):
    """This reports one written variation: its manifest entries, warnings and audio checksum."""

    files: list[Entry]
    warnings: list[str]
    checksum: int


def max_loudness(job: BuildJob, variation: Variation) -> float:
    """Render a variation, only to learn how loud the peak ceiling lets it be."""
    with _rendered(job, variation) as render:
        return render.max_loudness()


def write_variation(job: BuildJob, variation: Variation) -> BuildResult:
    """Render a variation, and write its sound files and their pictures."""
    with _rendered(job, variation) as render:
        render.write()
        files = [_described(part, bus, job) for part in render.parts for bus in part.files]
        for file in files:
            file["matrix"] = dict(variation.choices)
        messages = [f"{files[0]['path']} {warning}" for warning in render.warnings]
        return BuildResult(files, messages, render.checksum())


def _described(render: RenderJob, bus: int, job: BuildJob) -> Entry:
    """Draw a written file's picture, and return its entry for the manifest."""
    entry = file_entry(render, bus, job.folder)
    view = overview(render.spool, bus, render.gains[bus], job.options.rate, COLUMNS, ROWS)
    picture = job.folder / entry["picture"]
    picture.parent.mkdir(parents=True, exist_ok=True)
    with replacing(picture) as file:
        file.write(thumbnail(view))
    return entry


def _rendered(job: BuildJob, variation: Variation) -> AbstractContextManager[RenderJob]:
    preset, path = _preset(job.source, job.fingerprint, job.orchestra), variation.named(job.path)
    path.parent.mkdir(parents=True, exist_ok=True)
    return rendered(preset, variation.applied(preset, job.options), path, no_progress)


@lru_cache(maxsize=2)
def _preset(source: Path, fingerprint: str, orchestra: bool) -> Preset:
    """Load a preset once. The fingerprint keeps a later build from using a stale copy."""
    with warnings.catch_warnings(action="ignore"):  # they were given as the build was planned
        return load(source, orchestra=orchestra)
