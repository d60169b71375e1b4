"""`synthaudio check` reports every mistake in presets."""

import argparse
import os
from pathlib import Path

from synthaudio.api.cut_voices import warn_of_cut_voices
from synthaudio.io.builds.sources import Location, expand_wildcards, presets_in
from synthaudio.io.rendering.file_names import check_distinct
from synthaudio.io.rendering.variations import variations_of
from synthaudio.plan.plan import Plan
from synthaudio.plan.style import Style
from synthaudio.preset.checks.bar_lines import warn_of_bar_lines
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.params import settings
from synthaudio.schema.errors import Mistakes, at_key


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "presets", nargs="+", metavar="PRESET", help="bundled names, files, or folders of presets"
    )


def run(args: argparse.Namespace) -> None:
    mistakes = Mistakes()
    sources: list[Location] = []
    for given in args.presets:
        with mistakes.at():
            for match in expand_wildcards(given):
                with mistakes.at():
                    is_folder = os.path.isdir(match)
                    sources += [path for _, path in presets_in(match)] if is_folder else [match]
    for source in sources:
        with mistakes.at():
            preset = load(source)
            warn_of_bar_lines(preset)
            _check_file_names(preset)
            # Some limits show only once it is compiled.
            params = settings(preset.knobs, preset.export.set)
            rate = preset.export.rate
            Plan(preset, params, rate, everything=True).compile(preset.seed, Style(rate))
            if not preset.export.loop:
                warn_of_cut_voices(preset, preset.export.set)
            print(f"{source}: ok")
    mistakes.raise_if_any()


def _check_file_names(preset: Preset) -> None:
    """Refuse a `name` that would give two files the same path, as a build would."""
    if preset.export.name:
        with preset.locating_errors("export"):
            # A flag may yet give `limit` its loudness.
            variations = variations_of(preset, preset.export.replace(limit=False))
            with at_key("name"):
                check_distinct(each.named(Path(preset.name or "sound")) for each in variations)
