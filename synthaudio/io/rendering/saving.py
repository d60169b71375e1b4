"""This module writes one preset to sound files, with its variations, stems and plots."""

import errno
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from synthaudio.api.cut_voices import warn_of_cut_voices
from synthaudio.api.sender import Source
from synthaudio.io.figures import check_plot
from synthaudio.io.rendering.overview import overview
from synthaudio.io.rendering.plot import COLUMNS, ROWS, draw
from synthaudio.io.rendering.render_job import SavedFile, rendered
from synthaudio.io.rendering.variations import (
    duplicate_warnings,
    match_loudness,
    needs_matching,
    sound_paths,
    variations_of,
)
from synthaudio.io.sound_files.progress import Progress, no_progress
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.options import Export
from synthaudio.schema.files import protect_inputs


def save(
    preset: Source,
    path: str | os.PathLike[str],
    *,
    params: Mapping[str, float] | None = None,
    plot: str | os.PathLike[str] | None = None,
    **options: Any,
) -> list[Path]:
    """Write a WAV, FLAC, OGG, Opus or MP3 file, as `synthaudio render` does.

    `options` are the keys of `[export]`, and win over the preset's own. `plot` names a picture
    to draw. Returns the sound files: some options make several.
    """
    preset = load(preset)
    chosen = preset.export.overridden(**options).overridden(set=params)
    files = save_files(
        preset, chosen, Path(path), None if plot is None else Path(plot), no_progress
    )
    return [saved.path for saved in files]


def save_files(
    preset: Preset, options: Export, path: Path, plot: Path | None, progress: Progress
) -> list[SavedFile]:
    """Render and write each variation. Every name is checked before the first file is written."""
    with preset.locating_errors("export"):
        if not (options.variations or options.matrix):
            options = options.replace(name=None)  # a lone file has the name that it was given
        variations = variations_of(preset, options)
        sounds = sound_paths(options, preset, variations, path)
    if plot:
        check_plot(plot)
    outputs = sounds + [variation.named(plot) for variation in variations if plot]
    for asked in (path, plot or path):
        if not asked.parent.is_dir():
            raise OSError(errno.ENOENT, f"there is no folder {asked.parent}", str(asked))
    protect_inputs(preset.files(), outputs)
    for folder in {output.parent for output in outputs}:
        folder.mkdir(parents=True, exist_ok=True)

    def overall(stage: str, index: int) -> Progress:
        if len(variations) == 1:
            return progress
        return lambda *_: progress(stage, index / len(variations))

    if needs_matching(options):
        maxima = []
        for index, variation in enumerate(variations):
            seeded = variation.applied(preset, options)
            with rendered(preset, seeded, path, overall("measuring", index)) as job:
                maxima.append(job.max_loudness())
        options, messages = match_loudness(options, maxima)
        _warn(path, messages)
    files: list[SavedFile] = []
    checksums = []
    for index, variation in enumerate(variations):
        seeded, target = variation.applied(preset, options), variation.named(path)
        with rendered(preset, seeded, target, overall("rendering", index)) as job:
            if plot:
                view = overview(job.spool, 0, job.gains[0], options.rate, COLUMNS, ROWS)
                draw(view, target.name, variation.named(plot))
            job.write()
            checksums += [job.checksum()] if options.variations else []
        files += [saved for part in job.parts for saved in part.files.values()]
        _warn(target, job.warnings)
    _warn(path, duplicate_warnings(options, checksums))
    if not (options.loop or options.parts):
        warn_of_cut_voices(preset, options.set)
    return files


def _warn(path: Path, messages: list[str]) -> None:
    for message in messages:
        warnings.warn(f"{path} {message}", stacklevel=4)
