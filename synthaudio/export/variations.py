"""The takes that one export is made of."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from synthaudio.export.formats import extension_for
from synthaudio.export.levels import shortfall
from synthaudio.export.takes import stem_paths, suffixed
from synthaudio.graph.node import SEED
from synthaudio.preset.loader import Preset
from synthaudio.preset.options import LOUDNESS, Export
from synthaudio.spec.errors import at_key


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
    """Every sound file that an export to `path` may write."""
    extension_for(path, options)
    mixes = [variation.named(path) for variation in variations_of(preset, options)]
    return [file for mix in mixes for file in (mix, *stem_paths(preset, options, mix).values())]


def needs_matching(options: Export) -> bool:
    return options.loudness is not None and (options.variations or 1) > 1


def matched(options: Export, reaches: Iterable[float]) -> tuple[Export, list[str]]:
    """If the ceiling holds one take back it holds back all, so that they stay equally loud."""
    assert options.loudness is not None
    reach = min(reaches)
    if reach >= options.loudness:
        return options, []
    return options.replace(loudness=max(reach, LOUDNESS.low)), [shortfall(reach, options)]


def sameness(checksums: Sequence[int]) -> list[str]:
    if len(checksums) > 1 and len(set(checksums)) == 1:
        return ["has variations that are all alike; give the preset a `random` node or some noise"]
    return []
