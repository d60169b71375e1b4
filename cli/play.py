"""`synthaudio play` plays a preset on the sound card."""

import argparse
import time

from synthaudio.api.live.audition import Audition
from synthaudio.schema.errors import PresetError

from .monitor import Monitor, add_playing, monitoring, player_options

_POLL = 0.015  # seconds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_playing(parser)
    parser.add_argument("--watch", action="store_true", help="reload whenever a file is saved")


def run(args: argparse.Namespace) -> None:
    with (
        Audition(args.preset, **player_options(args)) as audition,
        monitoring(audition, args.duration) as monitor,
    ):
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
