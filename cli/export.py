"""`synthaudio export` writes a preset as a player that needs no Python."""

import argparse

from synthaudio.preset.loading.loader import load
from synthaudio.targets.c.platforms import PLATFORMS
from synthaudio.targets.exporting import TARGETS, export

from .options import add_orchestra, add_preset, add_set


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_preset(parser)
    add = parser.add_argument
    add("--target", required=True, choices=TARGETS, help="web, or c for C, C#, Lua and Python")
    add("--out", required=True, metavar="DIR", help="the folder to write into")
    rates = "a sample rate; give it again for more (web: 48000 and 44100; c: 48000)"
    add("--rate", type=int, action="append", default=[], metavar="HZ", help=rates)
    systems = f"for c, in place of this machine; give it again for more: {', '.join(PLATFORMS)}"
    add("--platform", action="append", default=[], help=systems)
    add_set(parser)
    add_orchestra(parser)


def run(args: argparse.Namespace) -> None:
    options = {"rates": args.rate, "platforms": args.platform, "params": dict(args.set)}
    preset = load(args.preset, orchestra=args.orchestra)
    for path in export(preset, args.out, args.target, **options):
        print(f"{path}: {path.stat().st_size / 1000:,.0f} kB")
