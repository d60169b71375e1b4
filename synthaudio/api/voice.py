"""A voice is a game's handle on one sound that it has played."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from synthaudio.api.sender import UNNAMED, At, Length, Sender, read_time
from synthaudio.dsp.graph.node import LONGEST
from synthaudio.dsp.graph.signal import Signal
from synthaudio.plan.commands import Converter
from synthaudio.preset import commands
from synthaudio.preset.checks.references import check_name, played_whole
from synthaudio.preset.commands import COORDINATE, Command
from synthaudio.preset.params import Param, find_param

_PLAIN = frozenset((float, int, np.float64))
_FAR = COORDINATE.high


def plain_point(point: Any) -> tuple[float, float, float] | None:
    """Return a point if it is plainly three numbers in range, or None if it needs full checks."""
    if point.__class__ in (tuple, list) and len(point) == 3:
        x, y, z = point
        are_numbers = x.__class__ in _PLAIN and y.__class__ in _PLAIN and z.__class__ in _PLAIN
        if are_numbers and abs(x) <= _FAR and abs(y) <= _FAR and abs(z) <= _FAR:
            return float(x), float(y), float(z)
    return None


def clamped(knobs: Mapping[str, Param], name: str, value: Any) -> Any:
    """Return a value held within the range of the param of that name."""
    param = find_param(knobs, name)
    return value if isinstance(value, Signal) else param.limit(value)


def in_range(knobs: Mapping[str, Param], command: commands.Set) -> commands.Set:
    """Return a `set` command with its value held within the param's range."""
    value = clamped(knobs, command.set, command.value)
    return command if value == command.value else command.replace(value=value)


class Voice:
    """A voice is a sound that `play` has started. Once it has finished, its methods do nothing."""

    def __init__(
        self, sender: Sender, number: int, sound: str, converter: Converter, is_dropped: bool
    ) -> None:
        self._sender, self._number, self._name, self._sound = sender, number, f"#{number}", sound
        self._converter = converter.weak  # so that it does not keep a level that has been unloaded
        self._is_dropped = is_dropped  # by a flood, so its commands would only crowd out others

    def _issue(self, command: Command, at: At) -> None:
        if not self._is_dropped and (converter := self._converter()):
            self._sender._issue(command, at, converter)

    def release(self, *, at: At = "now") -> None:
        """Close its gate. If it has not begun yet, it never will."""
        self._issue(commands.Release(self._name), at)

    def stop(self, *, fade: Length = 0, at: At = "now") -> None:
        """Fade it out and end it, whatever its envelopes say."""
        self._issue(commands.Stop(self._name, fade=fade), at)

    def volume(self, value: float, *, fade: Length = 0, at: At = "now") -> None:
        """Set its gain."""
        self._issue(commands.Volume(value, voice=self._name, fade=fade), at)

    def pitch(self, value: float, *, fade: Length = 0, at: At = "now") -> None:
        """Play it so many semitones higher, and faster with it, as a tape would."""
        self._issue(commands.SetPitch(value, voice=self._name, fade=fade), at)

    def occlude(self, value: float, *, fade: Length = 0, at: At = "now") -> None:
        """Muffle it, from 0 in the open to 1 behind a wall."""
        self._issue(commands.Occlude(value, voice=self._name, fade=fade), at)

    def set(self, name: str, value: float, *, fade: Length = 0, at: At = "now") -> None:
        """Move a param for this voice alone."""
        command = commands.Set(name, value=value, fade=fade, voice=self._name)
        if converter := self._converter():
            self._issue(in_range(converter.names.playable[self._sound].preset.knobs, command), at)

    def move(self, position: Sequence[float], *, fade: Length = 0, at: At = "now") -> None:
        """Move it in space, in a straight line that takes `fade` seconds and at least 50 ms."""
        point, sender, seconds = plain_point(position), self._sender, fade
        is_plain = seconds.__class__ in _PLAIN and 0 <= seconds <= LONGEST  # type: ignore[operator]
        # A game may move its sounds thousands of times a second, so this way skips the checks.
        if point and is_plain and at == "now" and not (sender._records or self._is_dropped):
            sender._move(self._number, *point, seconds, next(sender._requests))
        else:
            self._issue(commands.Move(self._name, position=position, fade=fade), at)

    def scene(self, name: str, *, fade: Length = 0, at: At = UNNAMED) -> None:
        """Change the scene of the music that it plays. Beats and bars are that music's own."""
        self._ask(commands.Enter(name, fade=fade, voice=self._name), at)

    def fader(self, layer: str, value: float, *, fade: Length = 0, at: At = "now") -> None:
        """Move a fader of the music that it plays. Beats and bars are that music's own."""
        self._ask(commands.Fade(layer, value=value, fade=fade, voice=self._name), at)

    def _ask(self, command: commands.Enter | commands.Fade, at: At) -> None:
        if not (converter := self._converter()):
            return
        preset = played_whole(converter.names.playable[self._sound])
        if isinstance(command, commands.Enter):
            check_name("scene", command.scene, preset.scenes)
        else:
            check_name("layer", command.fader, preset.all_layers)
        if isinstance(time := read_time(at), float):
            self._issue(command, time)
        else:
            self._issue(command.replace(sync=time), "now")
