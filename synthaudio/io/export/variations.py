"""Variations are renders of one preset with successive seeds, matched in loudness."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from synthaudio.dsp.graph.node import SEED
from synthaudio.io.export.normalize import shortfall_warning
from synthaudio.io.export.render_job import stem_paths, suffixed
from synthaudio.io.sound_files.formats import extension_for
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import LOUDNESS, Export
from synthaudio.schema.errors import at_key


class Variation(NamedTuple):
    number: int | None  # None if no variations were asked for
    seed: int

    def named(self, path: Path) -> Path:
        return suffixed(path, f"{self.number:02}") if self.number else path


def variations_of(preset: Preset, options: Export) -> list[Variation]:
    seed = preset.seed if options.seed is None else options.seed
    if options.variations is None:
        return [Variation(None, seed)]
    with at_key("seed"):
        SEED.read(seed + options.variations - 1)
    return [Variation(index + 1, seed + index) for index in range(options.variations)]


def targets(preset: Preset, options: Export, path: Path) -> list[Path]:
    """List every sound file that an export to `path` may write."""
    extension_for(path, options)
    mixes = [variation.named(path) for variation in variations_of(preset, options)]
    return [file for mix in mixes for file in (mix, *stem_paths(preset, options, mix).values())]


def needs_matching(options: Export) -> bool:
    return options.loudness is not None and (options.variations or 1) > 1


def match_loudness(options: Export, maxima: Iterable[float]) -> tuple[Export, list[str]]:
    """Lower the target loudness of all variations if one would pass the peak ceiling."""
    assert options.loudness is not None
    max_loudness = min(maxima)
    if max_loudness >= options.loudness:
        return options, []
    return options.replace(loudness=max(max_loudness, LOUDNESS.low)), [
        shortfall_warning(max_loudness, options)
    ]


def duplicate_warnings(checksums: Sequence[int]) -> list[str]:
    if len(checksums) > 1 and len(set(checksums)) == 1:
        return ["has variations that are all alike; give the preset a `random` node or some noise"]
    return []
