"""An export renders a preset for each combination of its `matrix`, and for each seed of those."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.dsp.graph.node import SEED
from synthaudio.io.export.file_names import NamePieces, check_distinct, filled, named
from synthaudio.io.export.normalize import shortfall_warning
from synthaudio.io.export.render_job import paths_for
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


def count_variations(options: Export) -> int:
    return math.prod(map(len, options.matrix.values())) * (options.variations or 1)


def variations_of(preset: Preset, options: Export) -> list[Variation]:
    seed, takes = preset.seed if options.seed is None else options.seed, options.variations or 1
    check_matrix(preset, options)
    with at_key("seed"):
        SEED.read(seed + takes - 1)
    if (count := count_variations(options)) > MAX_VARIATIONS:
        cause = f"with its variations this makes {count:,} files; the limit is {MAX_VARIATIONS:,}"
        raise PresetError(cause).under("matrix")
    if options.limit and options.loudness is None:
        raise PresetError("this needs a `loudness` to reach").under("limit")
    fields = ["{name}", *(f"{{{key}}}" for key in options.matrix)]
    template = options.name or "_".join(fields + ["{n:02}"] * bool(options.variations))
    usual, variations = _usual_fields(preset, options), []
    for values, number in product(product(*options.matrix.values()), range(takes)):
        choices = tuple(zip(options.matrix, values, strict=True))
        with at_key("name"):
            name = filled(
                template, usual | dict(choices) | {"n": number + 1, "seed": seed + number}
            )
        variations.append(Variation(seed + number, choices, name))
    return variations


def _usual_fields(preset: Preset, options: Export) -> dict[str, Any]:
    """Return what a name can show that the matrix may not vary."""
    fields: dict[str, Any] = {"scene": scene} if (scene := options.scene or preset.scene) else {}
    fields |= {"note": pitch_name(options.note)} if isinstance(options.note, float) else {}
    return fields | {key: param.default for key, param in preset.knobs.items()} | dict(options.set)


def targets(options: Export, preset: Preset, variations: list[Variation], path: Path) -> list[Path]:
    """List every sound file that an export to `path` may write. Raises if two would collide."""
    extension_for(path, options)
    with at_key("name" if options.name else "matrix"):
        files = [f for each in variations for f in paths_for(preset, options, each.named(path))]
        check_distinct(files)
    return files


def needs_matching(options: Export) -> bool:
    return options.loudness is not None and not options.limit and count_variations(options) > 1


def match_loudness(options: Export, maxima: Iterable[float]) -> tuple[Export, list[str]]:
    """Lower the target loudness of all variations if one would pass the peak ceiling."""
    assert options.loudness is not None
    max_loudness = min(maxima)
    if max_loudness >= options.loudness:
        return options, []
    return options.replace(loudness=max(max_loudness, LOUDNESS.low)), [
        shortfall_warning(max_loudness, options)
    ]


def duplicate_warnings(options: Export, checksums: Sequence[int]) -> list[str]:
    """Look at the variations of the first combination."""
    if (takes := options.variations or 1) > 1 and len(set(checksums[:takes])) == 1:
        return ["has variations that are all alike; give the preset a `random` node or some noise"]
    return []
