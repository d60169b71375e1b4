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
from synthaudio.targets.c.files import CExporter
from synthaudio.targets.exporter import Exporter
from synthaudio.targets.folder import check_free, write_export
from synthaudio.targets.manifest import manifest_for, with_levels
from synthaudio.targets.web.files import WebExporter

TARGETS: dict[str, type[Exporter]] = {"web": WebExporter, "c": CExporter}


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
        rates = list(dict.fromkeys(map(RATE.read, rates or TARGETS[target].usual_rates)))
    if not (name := name or original.name):
        raise PresetError("a preset that was built in Python needs a `name` for its files")
    exporter = TARGETS[target](name, rates, platforms)
    check_free(folder, exporter.file_names())

    whole = with_levels(original)
    with whole.locating_errors():
        values = settings(whole.knobs, params)
    bundlers = [Bundler(whole, values, rate, exporter.cpu) for rate in rates]
    contents = exporter.contents(bundlers, manifest_for(bundlers[0], original, rates))
    files = dict(zip(exporter.file_names(), contents, strict=True))
    return write_export(folder, f"{target} {name}", files)
