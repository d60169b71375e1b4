"""`synthaudio play` plays a preset on the sound card."""

import argparse
import time
from contextlib import ExitStack

from synthaudio.api.live.audition import Audition
from synthaudio.music.time import BarBeat, Time
from synthaudio.schema.errors import PresetError

from .monitor import Monitor, add_playing, monitoring, player_options
from .options import add_note, add_orchestra

_POLL = 0.015  # seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_playing(parser)
    add_note(parser)
    add_orchestra(parser)
    add = parser.add_argument
    add(
        "--from",
        dest="start",
        type=_time,
        default=0,
        metavar="TIME",
        help="begin at a bar and beat such as 17:1, or at so many seconds",
    )
    add("--watch", action="store_true", help="reload whenever a file is saved")
    add(
        "--midi-in",
        nargs="?",
        const="",
        metavar="PORT",
        help="play from a MIDI keyboard: the first, or one with this in its name",
    )
    add("--instrument", metavar="NAME", help="what the keyboard plays; by default the first")


def _time(text: str) -> float | BarBeat:
    try:
        start: float | BarBeat = Time().read(text if ":" in text else float(text))
    except PresetError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    except ValueError:
        cause = f'expected seconds, or a bar and beat such as 17:1, not "{text}"'
        raise argparse.ArgumentTypeError(cause) from None
    return start


def run(args: argparse.Namespace) -> None:
    options = {"start": args.start, "note": args.note, **player_options(args)}
    if args.midi_in is not None:
        from synthaudio.io.midi import keyboard  # not sooner, as mido is slow to import

        port, options["instrument"] = keyboard.find_port(args.midi_in), args.instrument or ""
    elif args.instrument:
        raise PresetError("--instrument says what a keyboard plays, so it needs --midi-in")
    with ExitStack() as stack:
        audition = stack.enter_context(Audition(args.preset, orchestra=args.orchestra, **options))
        monitor = stack.enter_context(monitoring(audition, args.duration))
        if args.midi_in is not None:
            stack.enter_context(keyboard.listening(port, audition.strike))
            monitor.say(f"listening to {port}; Ctrl-C stops")
        if args.watch:
            monitor.say(f"watching {args.preset}; Ctrl-C stops")
        while monitor.running and (args.watch or not audition.finished):
            time.sleep(_POLL)
            monitor.update()
            if args.watch:
                _reload(audition, monitor)


def _reload(audition: Audition, monitor: Monitor) -> None:
    try:
        if audition.reload_if_saved():
            monitor.say("reloaded")
    except PresetError as error:
        for mistake in error.mistakes:
            monitor.say(f"error: {mistake}")
