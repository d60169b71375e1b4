"""`synthaudio serve` plays a preset on the sound card, and accepts commands over OSC."""

import argparse
import time
from contextlib import closing

from synthaudio.api.live.player import Player
from synthaudio.io.osc.server import Server
from synthaudio.preset.loading.loader import load

from .monitor import add_playing, monitoring, player_options
from .options import add_orchestra

_POLL = 0.005  # seconds by which an event may be late
_QUIET = 0.25  # seconds between printed mistakes, so that a flood cannot fill a log


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_playing(parser)
    add_orchestra(parser)
    parser.add_argument("--port", type=int, default=9123, help="UDP port (9123); 0 for a free one")
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (127.0.0.1)")


def run(args: argparse.Namespace) -> None:
    with (
        closing(Server(args.host, args.port)) as server,
        Player(load(args.preset, orchestra=args.orchestra), **player_options(args)) as player,
        monitoring(player, args.duration) as monitor,
    ):
        monitor.say(f"listening for OSC on {args.host}, port {server.port}; Ctrl-C stops")
        quiet_until = 0.0
        for mistakes in server.serve(player, _POLL):
            if mistakes and time.monotonic() > quiet_until:
                quiet_until = time.monotonic() + _QUIET
                monitor.say(f"warning: {mistakes[0]}")
            for event in monitor.update():
                server.announce(event)
            if not monitor.running:
                break
