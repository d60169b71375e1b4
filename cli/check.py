import argparse

from synthaudio.engine.plan import Plan, Style
from synthaudio.engine.score import Score
from synthaudio.preset.loader import load
from synthaudio.preset.params import settings
from synthaudio.spec.errors import Mistakes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("presets", nargs="+", metavar="PRESET", help="bundled names or files")


def run(args: argparse.Namespace) -> None:
    mistakes = Mistakes()
    for source in args.presets:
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
