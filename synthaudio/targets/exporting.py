"""`export` compiles a preset, and writes it as a player for one target."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from synthaudio.api.sender import Source
from synthaudio.preset.loading.loader import load
from synthaudio.preset.options import RATE
from synthaudio.preset.params import settings
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import Choice
from synthaudio.targets.bundle import Bundler
from synthaudio.targets.c import files as c
from synthaudio.targets.c.platforms import chosen_platforms
from synthaudio.targets.folder import check_free, write_export
from synthaudio.targets.manifest import manifest_for, with_levels
from synthaudio.targets.web import files as web

TARGETS = ("web", "c")
_USUAL_RATES = {"web": (48_000, 44_100), "c": (48_000,)}


def export(
    preset: Source,
    folder: str | os.PathLike[str],
    target: str,
    *,
    rates: Sequence[int] = (),
    platforms: Sequence[str] = (),
    params: Mapping[str, float] | None = None,
    name: str | None = None,
) -> list[Path]:
    """Write a player of the preset into a folder, and return its files."""
    original, folder = load(preset), Path(folder)
    with at_key("target"):
        target = Choice(TARGETS, "target").read(target)
    with at_key("rate"):
        rates = list(dict.fromkeys(map(RATE.read, rates or _USUAL_RATES[target])))
    if platforms and target != "c":
        raise PresetError("this is only for the target c").under("platform")
    if not (name := name or original.name):
        raise PresetError("a preset that was built in Python needs a `name` for its files")
    chosen = chosen_platforms(platforms) if target == "c" else {}
    check_free(folder, c.file_names(name, chosen) if chosen else web.file_names(name, rates))

    whole = with_levels(original)
    with whole.locating_errors():
        values = settings(whole.knobs, params)
    bundlers = [Bundler(whole, values, rate, c.CPU if chosen else web.CPU) for rate in rates]
    manifest = manifest_for(bundlers[0], original, rates)
    if chosen:
        files = c.c_files(name, bundlers, manifest, chosen)
    else:
        files = web.web_files(name, bundlers, manifest)
    return write_export(folder, f"{target} {name}", files)
