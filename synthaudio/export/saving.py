"""Writing a preset to sound files."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from synthaudio.engine.controls import Source
from synthaudio.export.progress import Progress, unwatched
from synthaudio.export.takes import Saved, Take, check_targets, performed
from synthaudio.export.variations import matched, needs_matching, sameness, targets, variations_of
from synthaudio.preset.loader import Preset, load
from synthaudio.preset.options import Export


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
    to draw. Returns the sound files: with `stems` or `variations` there are several.
    """
    preset = load(preset)
    chosen = preset.export.overridden(**options).overridden(set=params)
    files = export(preset, chosen, Path(path), None if plot is None else Path(plot), unwatched)
    return [saved.path for saved in files]


def export(
    preset: Preset, options: Export, path: Path, plot: Path | None, progress: Progress
) -> list[Saved]:
    check_targets(preset, [*targets(preset, options, path), *([plot] if plot else [])])
    if plot:
        from synthaudio.export.plot import check_plot

        check_plot(plot)
    variations = variations_of(preset, options)

    def overall(stage: str, index: int) -> Progress:
        if len(variations) == 1:
            return progress
        return lambda *_: progress(stage, index / len(variations))

    if needs_matching(options):
        reaches = []
        for index, variation in enumerate(variations):
            seeded = options.replace(seed=variation.seed)
            with performed(preset, seeded, path, overall("measuring", index)) as take:
                reaches.append(take.reach())
        options, notes = matched(options, reaches)
        _tell(path, notes)
    files: list[Saved] = []
    checksums = []
    for index, variation in enumerate(variations):
        seeded, target = options.replace(seed=variation.seed), variation.named(path)
        with performed(preset, seeded, target, overall("rendering", index)) as take:
            if plot:
                _plot(take, variation.named(plot))
            take.write()
            checksums += [take.checksum()] if variation.number else []
        files += take.files.values()
        _tell(target, take.notes)
    _tell(path, sameness(checksums))
    return files


def _plot(take: Take, path: Path) -> None:
    from synthaudio.export.overview import overview
    from synthaudio.export.plot import COLUMNS, ROWS, draw

    view = overview(take.spool, 0, take.gain, take.options.rate, COLUMNS, ROWS)
    draw(view, take.files[0].path.name, path)


def _tell(path: Path, notes: list[str]) -> None:
    for note in notes:
        warnings.warn(f"{path} {note}", stacklevel=4)
