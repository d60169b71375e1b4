"""These are the commands as methods, the same on `Engine` and `Player`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from synthaudio.api.events import Reports
from synthaudio.dsp.graph.node import LONGEST, SEED
from synthaudio.dsp.graph.signal import Signal
from synthaudio.music.time import BarBeat, Time
from synthaudio.plan.commands import Commands
from synthaudio.plan.patch import Style
from synthaudio.plan.plan import Plan
from synthaudio.plan.times import bar_beat_of
from synthaudio.preset import commands
from synthaudio.preset.checks.references import check_name
from synthaudio.preset.commands import COORDINATE, Command
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.names import find_playable
from synthaudio.preset.options import RATE
from synthaudio.preset.params import Param, find_param, settings
from synthaudio.runtime import commands as runtime_commands
from synthaudio.runtime.commands import Quantum, Request
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.score import Opening
from synthaudio.schema.errors import PresetError, at_key, shown
from synthaudio.schema.kinds import expected

Source = str | os.PathLike[str] | Preset
At = str | float | BarBeat
_TIME = Time()
_NOW = Quantum.NOW
_PLAIN = frozenset((float, int, np.float64))
_FAR = COORDINATE.high


class Controls:
    """Each command takes `at`: "now", the next "beat" or "bar", seconds, or "bar:beat".

    A wrong name or value raises `PresetError` at once. A param is held within its range.
    """

    _records = False  # whether `_note` needs to hear of every command
    _move: Callable[..., None]  # the runtime's own method for a plain move

    def _load(
        self,
        preset: Source,
        rate: int,
        seed: int | None,
        params: Mapping[str, float] | None,
        scene: str | None,
        everything: bool = True,
    ) -> None:
        """Compile `everything` that a command could play, or else only what the preset plays."""
        loaded = load(preset)
        with loaded.locating_errors():
            seed = loaded.seed if seed is None else SEED.read(seed)
            values = settings(loaded.knobs, params)
            check_name("scene", scene, loaded.scenes)
        with at_key("rate"):
            style = Style(RATE.read(rate), is_live=True)
        plan = Plan(loaded, values, style.rate, everything)
        plan.compile(seed, style)
        number = plan.names.scenes[scene] if scene else NONE
        self._opening = Opening(seed, plan.score.length, scene=number, is_endless=True)
        self._preset, self._plan, self._reports = loaded, plan, Reports(plan)
        self._commands = Commands(plan.names, lambda name: int(name[1:]), self._reports.number_mark)
        self._voices, self._requests = count(1), count()

    def _send(self, request: Request) -> bool:
        """Pass a request to the runtime, and say whether there was room for it."""
        raise NotImplementedError

    def _issue(self, command: Command, at: At) -> bool:
        for name, value in command.given.items():
            if any(isinstance(item, Signal) for item in _items(value)):
                raise PresetError(f"expected a number, not {shown(repr(value))}").under(name)
        time, number = _time(at), next(self._requests)
        self._note(number, command)
        return self._send(Request(self._commands.converted(command), time, number))

    def _note(self, number: int, command: Command) -> None:
        """Hear of a command that is about to be sent under this number."""

    def play(
        self,
        name: str,
        *,
        note: float | str | None = None,
        gate: float | None = None,
        velocity: float | None = None,
        pan: float | None = None,
        position: Sequence[float] | None = None,
        max_distance: float | None = None,
        layer: str | None = None,
        seed: int | None = None,
        params: Mapping[str, float] | None = None,
        at: At = "now",
    ) -> "Voice":
        """Play an instrument, or a used preset whole. `gate=math.inf` holds it until released."""
        voice = next(self._voices)
        command = commands.Play(
            name,
            note=note,
            gate=gate,
            velocity=velocity,
            pan=pan,
            position=position,
            max_distance=max_distance,
            layer=layer,
            seed=seed,
            params=params,
            voice=f"#{voice}",
        )
        found = self._plan.names.playable.get(command.play)
        knobs = (found or find_playable(self._preset, command.play)).preset.knobs
        check_name("layer", command.layer, self._preset.all_layers)
        if command.params:
            command = command.replace(
                params={n: _held(knobs, n, v) for n, v in command.params.items()}
            )
        return Voice(self, voice, knobs, is_dropped=not self._issue(command, at))

    def set(self, name: str, value: float, *, fade: float = 0, at: At = "now") -> None:
        """Move a param."""
        self._issue(_in_range(self._preset.knobs, commands.Set(name, value=value, fade=fade)), at)

    def fader(self, layer: str, value: float, *, fade: float = 0, at: At = "now") -> None:
        """Move a layer's fader."""
        command = commands.Fade(layer, value=value, fade=fade)
        check_name("layer", command.fader, self._preset.all_layers)
        self._issue(command, at)

    def scene(self, name: str, *, fade: float = 0, at: At = "now") -> None:
        """Change scene. Asking for the present one does nothing."""
        command = commands.Enter(name, fade=fade)
        check_name("scene", command.scene, self._preset.scenes)
        self._issue(command, at)

    def tempo(self, tempo: float, *, at: At = "now") -> None:
        """Change tempo, in quarter notes a minute."""
        self._issue(commands.SetTempo(tempo), at)

    def mark(self, name: str, *, at: At = "now") -> None:
        """Ask for an event of this name when that moment is heard."""
        self._issue(commands.Mark(name), at)

    def listener(
        self, position: Sequence[float], forward: Sequence[float] = (0, 0, -1), *, at: At = "now"
    ) -> None:
        """Move the listener, in metres: +x is right, +y up, and it faces -z at first."""
        place, way = _plain_point(position), _plain_point(forward)
        if place and way and at == "now" and not self._records:
            self._send(Request(runtime_commands.Listen(place, way), _NOW, next(self._requests)))
        else:
            self._issue(commands.Listen(position, forward=forward), at)


def _plain_point(point: Any) -> tuple[float, float, float] | None:
    """Return a point if it is plainly a valid one. Anything else is left to the usual checks."""
    if point.__class__ in (tuple, list) and len(point) == 3:
        x, y, z = point
        are_numbers = x.__class__ in _PLAIN and y.__class__ in _PLAIN and z.__class__ in _PLAIN
        if are_numbers and abs(x) <= _FAR and abs(y) <= _FAR and abs(z) <= _FAR:
            return float(x), float(y), float(z)
    return None


def _items(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, tuple) else [value]


def _time(at: At) -> runtime_commands.At:
    if at in ("now", "beat", "bar"):
        return Quantum[str(at).upper()]
    with at_key("at"):
        time: float | BarBeat | Signal = _TIME.read(at)
        if isinstance(time, Signal):
            raise expected('"now", "beat", "bar", seconds or "bar:beat"', at)
    return bar_beat_of(time) if isinstance(time, BarBeat) else time


def _held(knobs: Mapping[str, Param], name: str, value: Any) -> Any:
    param = find_param(knobs, name)
    return value if isinstance(value, Signal) else param.limit(value)


def _in_range(knobs: Mapping[str, Param], command: commands.Set) -> commands.Set:
    value = _held(knobs, command.set, command.value)
    return command if value == command.value else command.replace(value=value)


class Voice:
    """A voice is a sound that `play` has started. Once it has finished, its methods do nothing."""

    def __init__(
        self, controls: Controls, number: int, knobs: Mapping[str, Param], is_dropped: bool
    ) -> None:
        self._controls, self._number, self._name, self._knobs = (
            controls,
            number,
            f"#{number}",
            knobs,
        )
        self._is_dropped = is_dropped  # by a flood, so its commands would only crowd out others

    def _issue(self, command: Command, at: At) -> None:
        if not self._is_dropped:
            self._controls._issue(command, at)

    def release(self, *, at: At = "now") -> None:
        """Close its gate. If it has not begun yet, it never will."""
        self._issue(commands.Release(self._name), at)

    def set(self, name: str, value: float, *, fade: float = 0, at: At = "now") -> None:
        """Move a param for this voice alone."""
        command = commands.Set(name, value=value, fade=fade, voice=self._name)
        self._issue(_in_range(self._knobs, command), at)

    def move(self, position: Sequence[float], *, fade: float = 0, at: At = "now") -> None:
        """Move it in space, in a straight line that takes `fade` seconds and at least 50 ms."""
        point, controls = _plain_point(position), self._controls
        is_plain = at == "now" and fade.__class__ in _PLAIN and 0 <= fade <= LONGEST
        # A game may move its sounds thousands of times a second, so this way skips the checks.
        if point and is_plain and not (controls._records or self._is_dropped):
            controls._move(self._number, *point, fade, next(controls._requests))
        else:
            self._issue(commands.Move(self._name, position=position, fade=fade), at)
