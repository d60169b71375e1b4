"""Several commands share these arguments."""

import argparse
from typing import Any

from synthaudio.preset.options import GAME_ENGINES, Export


def add_preset(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "preset", metavar="PRESET", help="a bundled name, a preset file or a MIDI file"
    )


def add_performance(parser: argparse.ArgumentParser) -> None:
    """Add the flags that decide which notes are played: `--set`, `--seed` and `--scene`."""
    add_set(parser)
    parser.add_argument("--seed", type=int, help="the seed of all chance")
    parser.add_argument("--scene", help="the scene to start in")


def add_set(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="turn a knob",
    )


def add_orchestra(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--orchestra",
        action=argparse.BooleanOptionalAction,
        help="play MIDI files on the orchestra, or on one plain sound for each family",
    )


def add_note(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--note", type=_pitch, help="the pitch: a name such as C4, or semitones from A4"
    )


def add_export_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags that override a preset's `[export]` table."""
    add_performance(parser)
    add_orchestra(parser)
    add, switch = parser.add_argument, argparse.BooleanOptionalAction
    add_note(parser)
    add("--duration", type=float, metavar="SECONDS", help="how long to play; the tail follows")
    add("--bars", type=float, help="the same, in bars")
    add("--rate", type=int, metavar="HZ", help="samples a second (48000)")
    add("--channels", type=int, metavar="1|2", help="by default, mono unless something is stereo")
    add("--bits", type=int, metavar="16|24|32", help="of WAV and FLAC (16); 32 is float")
    add("--quality", type=float, metavar="0..10", help="of OGG, Opus and MP3 (6)")
    add("--peak", type=float, metavar="DB", help="scale to this peak; with --loudness, the ceiling")
    add("--loudness", type=float, metavar="LUFS", help="scale to this loudness, under -1 dBTP")
    add("--limit", action=switch, help="limit the peaks, if the loudness needs it")
    add("--engine", metavar="|".join(GAME_ENGINES), help="the game engine in which files must loop")
    add("--parts", action=switch, help="write a held sound as OUT_start, OUT_loop and OUT_end")
    add("--loop", action=switch, help="make a seamless loop")
    add("--stems", action=switch, help="also write OUT_<layer> for each layer")
    add("--variations", type=int, metavar="N", help="write OUT_01 and on, each with the next seed")
    add(
        "--no-variations",
        dest="variations",
        action="store_const",
        const=False,
        help="write just one",
    )


def export_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the flags that were given, as keys of `[export]`."""
    given = {
        key: value
        for key, value in vars(args).items()
        if key in Export.fields and value is not None
    }
    return {**given, "set": dict(args.set)}


def _pitch(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _setting(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f'expected a name and a number, as in weight=0.8, not "{text}"'
        ) from None
