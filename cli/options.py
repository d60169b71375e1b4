"""Several commands share these arguments."""

import argparse
from typing import Any

from synthaudio.preset.options import Export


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
