"""`play` and `serve` share these flags, and this status line with its level meter."""

import argparse
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.text import Text

from synthaudio.api.events import Event
from synthaudio.api.live.devices import LATENCY
from synthaudio.api.live.player import Player

from .options import add_performance, add_preset

_FLOOR_DB = -60
_WIDTH = 30
_REDRAW = 0.05  # seconds
_FALL = 0.75  # of the meter, at each redraw


def add_playing(parser: argparse.ArgumentParser) -> None:
    add_preset(parser)
    add_performance(parser)
    parser.add_argument("--duration", type=_seconds, help="stop after this many seconds")
    parser.add_argument("--device", type=_device, help="a number from `devices`, or part of a name")
    parser.add_argument("--latency", type=_seconds, default=LATENCY, help=f"in seconds ({LATENCY})")


def player_options(args: argparse.Namespace) -> dict[str, Any]:
    names = ("seed", "scene", "device", "latency")
    return {"params": dict(args.set), **{name: getattr(args, name) for name in names}}


def _device(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _seconds(text: str) -> float:
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f'expected seconds above 0, not "{text}"')


class Monitor:
    """A monitor prints a player's events, and redraws its status line."""

    def __init__(self, player: Player, live: Live, duration: float | None) -> None:
        self._player, self._live = player, live
        self._ends = time.monotonic() + player.latency + (duration or math.inf)
        self._level, self._drawn = 0.0, 0.0

    @property
    def running(self) -> bool:
        return time.monotonic() < self._ends

    def say(self, line: str) -> None:
        self._live.console.print(Text(line), soft_wrap=True)

    def update(self) -> list[Event]:
        """Redraw, and return the new events. Raises `DeviceError` if nothing can be heard."""
        if error := self._player.error:
            raise error
        if self._live.console.is_terminal and time.monotonic() > self._drawn + _REDRAW:
            self._drawn = time.monotonic()
            self._live.update(self._meter(), refresh=True)
        events = self._player.events()
        for event in events:
            if event.kind == "fault":
                self.say(f"warning: {event.name}")
            elif event.kind != "beat":
                self.say(f"bar {event.bar}: {event.kind} {event.name}")
        return events

    def _meter(self) -> Text:
        self._level = max(self._player.peak(), self._level * _FALL)
        decibels = max(20 * math.log10(self._level or 1e-9), _FLOOR_DB)
        clock, lit = self._player.clock, round(_WIDTH * (1 - decibels / _FLOOR_DB))
        return Text.assemble(
            ("#" * lit, "red" if decibels > -1 else "green"),
            ("-" * (_WIDTH - lit), "dim"),
            f" {decibels:3.0f} dB  bar {clock.bar}:{clock.beat}  load {self._player.load:3.0%}",
            f"  {clock.scene or ''}",
            no_wrap=True,
        )


@contextmanager
def monitoring(player: Player, duration: float | None) -> Iterator[Monitor]:
    with Live(console=Console(file=sys.stderr), auto_refresh=False, transient=True) as live:
        yield Monitor(player, live, duration)
