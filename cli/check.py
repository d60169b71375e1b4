"""`synthaudio check` reports every mistake in presets."""

import argparse
from pathlib import Path

from synthaudio.engine.plan import Plan, Style
from synthaudio.engine.score import Score
from synthaudio.export.build_plan import presets_in
from synthaudio.preset.loader import load
from synthaudio.preset.params import settings
from synthaudio.spec.errors import Mistakes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "presets", nargs="+", metavar="PRESET", help="bundled names, files, or folders of presets"
    )


def run(args: argparse.Namespace) -> None:
    mistakes = Mistakes()
    sources: list[str | Path] = []
    for given in args.presets:
        with mistakes.at():
            sources += [path for _, path in presets_in(given)] if Path(given).is_dir() else [given]
    for source in sources:
        with mistakes.at():
            preset = load(source)
            # Some limits show only once it is compiled.
            params = settings(preset.knobs, preset.export.set)
            Plan(
                preset,
                Score(preset),
                params,
                preset.seed,
                Style(preset.export.rate),
                everything=True,
            )
            print(f"{source}: ok")
    mistakes.report()
