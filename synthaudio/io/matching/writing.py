"""A match is saved as a preset that extends the one whose params were turned."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from synthaudio.api.live.takes import reference_to
from synthaudio.io.matching.match import Match
from synthaudio.io.matching.target import RATE
from synthaudio.preset.finding import new_preset_path
from synthaudio.schema.files import replacing


class _Discard(Exception):
    """This leaves a file unwritten."""


def check_writable(path: Path) -> None:
    """Raise now, and not after the search, if a file cannot be made."""
    with suppress(_Discard), replacing(path):
        raise _Discard


def save(match: Match, path: Path) -> None:
    new_preset_path(path)  # a file may have appeared during the search
    text = tomli_w.dumps(_table(match, path))
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))


def _table(match: Match, path: Path) -> dict[str, Any]:
    preset, options, (params, seed, rate) = match.preset, match.options, match.best.setting
    turned = {knob.name for knob in match.knobs} | options.set.keys()
    played = {
        key: value if isinstance(value, int | float) else str(value)
        for key in ("note", "scene", "duration", "bars")
        if (value := getattr(options, key)) is not None
    }
    export = {"note": played.pop("note", None), "rate": None if rate == RATE else rate}
    table = {
        "extends": reference_to(preset, path),
        "description": f"{preset.name}, matched to {match.target.path.name}.",
        "seed": None if seed == preset.seed else seed,
        **played,
        "params": {name: value for name, value in params.items() if name in turned},
        "export": {key: value for key, value in export.items() if value is not None} or None,
    }
    return {key: value for key, value in table.items() if value is not None}
