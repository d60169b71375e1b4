"""`synthaudio midi` writes a preset's notes to a MIDI file."""

import argparse

import mido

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
    song = mido.MidiFile(args.out)
    counts = [sum(m.type == "note_on" and m.velocity > 0 for m in track) for track in song.tracks]
    notes, tracks = sum(counts), sum(map(bool, counts))
    contents = f"{notes:,} note{'s' * (notes != 1)} on {tracks} track{'s' * (tracks != 1)}"
    print(f"{args.out}: {song.length:.3f} s, {contents}")
