"""`synthaudio midi` writes a preset's notes to a MIDI file."""

import argparse

from synthaudio.io.midi.writing import save_midi
from synthaudio.preset.loading.loader import load

from .options import add_orchestra, add_performance, add_preset


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_preset(parser)
    parser.add_argument("out", metavar="OUT.mid", help="the file to write")
    add_performance(parser)
    add_orchestra(parser)
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--bars", type=float, help="how much of the tracks to write")
    length.add_argument("--duration", type=float, metavar="SECONDS", help="the same, in seconds")
    parser.add_argument("--plot", metavar="OUT.png", help="also draw a piano roll")


def run(args: argparse.Namespace) -> None:
    save_midi(
        load(args.preset, orchestra=args.orchestra),
        args.out,
        seed=args.seed,
        params=dict(args.set),
        scene=args.scene,
        duration=args.duration,
        bars=args.bars,
        plot=args.plot,
    )
