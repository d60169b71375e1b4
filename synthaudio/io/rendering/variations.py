"""A preset is rendered for each combination of its `matrix`, with each of several seeds."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.dsp.graph.node import SEED
from synthaudio.io.rendering.file_names import NamePieces, check_distinct, filled, named, paths_for
from synthaudio.io.rendering.normalize import shortfall_warning
from synthaudio.io.sound_files.formats import extension_for
from synthaudio.music.pitch import pitch_name
from synthaudio.preset.checks.references import check_matrix
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import LOUDNESS, MAX_VARIATIONS, Export
from synthaudio.schema.errors import PresetError, at_key


class Variation(NamedTuple):
    """A variation is one render. `choices` has its value for each key of the matrix."""

    seed: int
    choices: tuple[tuple[str, float | str], ...]
    name: NamePieces

    def named(self, path: Path) -> Path:
        return named(self.name, path)

    def applied(self, preset: Preset, options: Export) -> Export:
        """Return the options for this one render."""
        params = {key: value for key, value in self.choices if key in preset.knobs}
        others = {key: value for key, value in self.choices if key not in params}
        return options.replace(seed=self.seed, set={**options.set, **params}, matrix={}, **others)


def _count(options: Export) -> int:
    return math.prod(map(len, options.matrix.values())) * (options.variations or 1)


def variations_of(preset: Preset, options: Export) -> list[Variation]:
    seed, seeds = options.seed_or(preset.seed), options.variations or 1
    check_matrix(preset, options)
    with at_key("seed"):
        SEED.read(seed + seeds - 1)
    if (count := _count(options)) > MAX_VARIATIONS:
        cause = f"with its variations this makes {count:,} files; the limit is {MAX_VARIATIONS:,}"
        raise PresetError(cause).under("matrix")
    if options.limit and options.loudness is None:
        raise PresetError("this needs a `loudness` to reach").under("limit")
    fields = ["{name}", *(f"{{{key}}}" for key in options.matrix)]
    template = options.name or "_".join(fields + ["{n:02}"] * bool(options.variations))
    usual, variations = _usual_fields(preset, options), []
    for values, number in product(product(*options.matrix.values()), range(seeds)):
        choices = tuple(zip(options.matrix, values, strict=True))
        with at_key("name"):
            own = dict(choices) | {"n": number + 1, "seed": seed + number}
            name = filled(template, usual | own)
        variations.append(Variation(seed + number, choices, name))
    return variations


def _usual_fields(preset: Preset, options: Export) -> dict[str, Any]:
    """Return the values that a name's fields have unless the matrix varies them."""
    fields: dict[str, Any] = {"scene": scene} if (scene := options.scene or preset.scene) else {}
    fields |= {"note": pitch_name(options.note)} if isinstance(options.note, float) else {}
    return fields | {key: param.default for key, param in preset.knobs.items()} | dict(options.set)


def sound_paths(
    options: Export, preset: Preset, variations: list[Variation], path: Path
) -> list[Path]:
    """List every sound file that saving to `path` may write. Raises if two would collide."""
    extension_for(path, options)
    with at_key("name" if options.name else "matrix"):
        files = [f for each in variations for f in paths_for(preset, options, each.named(path))]
        check_distinct(files)
    return files


def needs_matching(options: Export) -> bool:
    """Tell whether the variations must be measured first, to find a loudness that all reach."""
    return options.loudness is not None and not options.limit and _count(options) > 1


def match_loudness(options: Export, maxima: Iterable[float]) -> tuple[Export, list[str]]:
    """Lower the target loudness of all variations if one would pass the peak ceiling."""
    assert options.loudness is not None
    max_loudness = min(maxima)
    if max_loudness >= options.loudness:
        return options, []
    lowered = options.replace(loudness=max(max_loudness, LOUDNESS.low))
    return lowered, [shortfall_warning(max_loudness, options)]


def duplicate_warnings(options: Export, checksums: Sequence[int]) -> list[str]:
    """Return a warning if every seed of the matrix's first combination gave the same sound."""
    if (seeds := options.variations or 1) > 1 and len(set(checksums[:seeds])) == 1:
        return ["has variations that are all alike; give the preset a `random` node or some noise"]
    return []
