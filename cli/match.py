"""`synthaudio match` turns a preset's params until it sounds like a recording."""

import argparse
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from synthaudio.io.figures import check_plot
from synthaudio.preset.finding import new_preset_path
from synthaudio.preset.loading.loader import load
from synthaudio.preset.options import Export
from synthaudio.schema.errors import at_key
from synthaudio.schema.files import protect_inputs, uninterrupted
from synthaudio.schema.kinds import LiteralNumber

from .options import add_note, add_performance, add_preset, export_options
from .progress import progress_bar

if TYPE_CHECKING:
    from synthaudio.io.matching.match import Match

_TIME = LiteralNumber(0.1, 24 * 3600, unit="s")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_preset(parser)
    add = parser.add_argument
    add("target", metavar="TARGET", type=Path, help="a sound file")
    add("out", metavar="OUT.toml", type=Path, help="a new preset, which extends PRESET")
    add_performance(parser)
    add_note(parser)
    add("--duration", type=float, metavar="SECONDS", help="how long to play; the tail follows")
    add("--time", type=float, default=45, metavar="SECONDS", help="the longest to search (45)")
    add("--plot", type=Path, metavar="OUT.png", help="also draw the target beside the match")


def run(args: argparse.Namespace) -> None:
    # scipy takes a second to import, which --help and a mistyped flag should not wait for.
    from synthaudio.io.matching import plot, writing
    from synthaudio.io.matching.match import Match
    from synthaudio.io.matching.search import search
    from synthaudio.io.matching.target import LONGEST, RATE, Target

    with at_key("time"):
        seconds = _TIME.read(args.time)
    out = new_preset_path(args.out)
    writing.check_writable(out)
    preset, target = load(args.preset), Target(args.target)
    if args.plot:
        check_plot(args.plot)
        protect_inputs([*preset.files(), args.target], [args.plot])
        writing.check_writable(args.plot)
    match = Match(preset, target, Export(**export_options(args)))
    if target.is_shortened:
        warnings.warn(f"{args.target}: only {LONGEST // RATE} s of it are compared", stacklevel=1)
    ending = "interrupted"
    try:
        with progress_bar() as progress:
            has_settled = search(match, seconds, progress)
        ending = "settled" if has_settled else "out of time; a longer --time may come nearer"
    finally:
        with uninterrupted():
            try:
                writing.save(match, out)
            finally:  # if the file cannot be written, the values are still not lost
                print(_report(match, ending))
            print(f"saved as {out}")
    if args.plot:
        plot.draw(match, args.plot)


def _report(match: "Match", ending: str) -> str:
    before, after = match.first.setting, match.best.setting
    rows = [(name, before.params[name], after.params[name]) for name, _ in match.knobs]
    lines = [(name, f"{old:g} -> {new:g}") for name, old, new in rows]
    lines += [("seed", f"{before.seed} -> {after.seed}")] * (before.seed != after.seed)
    lines += [("rate", f"{before.rate} -> {after.rate}")] * (before.rate != after.rate)
    width = max(len(name) for name, _ in lines)
    distances = f"{match.first.distance:.3f} dB before, {match.best.distance:.3f} dB after"
    heading = f"distance: {distances} ({match.trials:,} trials, {ending})"
    return "\n".join([heading, *(f"  {name:{width}}  {change}" for name, change in lines)])
