"""These are the commands of `preset/commands.py`, with every name turned into a number."""

from enum import IntEnum
from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.core.time import BarBeat, Meter

NO_VOICE = 0  # a game's voices count up from 1, and a timeline's down from -1
Coordinates = tuple[Number, Number, Number]


class Override(NamedTuple):
    """A play gives its voice this value for a param."""

    control: int
    value: Number


class Play(NamedTuple):
    sound: int
    note: Number | None
    gate: Number | None
    velocity: Number
    pan: Number
    position: Coordinates | None
    max_distance: Number | None
    layer: int | None
    seed: Wide | None
    params: list[Override]
    voice: int


class Set(NamedTuple):
    control: int
    value: Number
    fade: Number


class SetVoice(NamedTuple):
    """The param is known by its name's number, since its control depends on the voice's sound."""

    voice: int
    name: int
    value: Number
    fade: Number


class Release(NamedTuple):
    voice: int


class Move(NamedTuple):
    voice: int
    position: Coordinates
    fade: Number


class Listen(NamedTuple):
    position: Coordinates
    forward: Coordinates


class Fade(NamedTuple):
    layer: int
    value: Number
    fade: Number


class Enter(NamedTuple):
    scene: int
    fade: Number


class SetTempo(NamedTuple):
    tempo: Number


class SetMeter(NamedTuple):
    meter: Meter


class Mark(NamedTuple):
    name: int


VoiceCommand = SetVoice | Release | Move
Command = Play | VoiceCommand | Set | Listen | Fade | Enter | SetTempo | SetMeter | Mark


def voice_of(command: Command) -> int:
    """Return the voice that a command starts or controls, or `NO_VOICE`."""
    return command.voice if isinstance(command, Play | VoiceCommand) else NO_VOICE


class Quantum(IntEnum):
    NOW = 0
    BEAT = 1
    BAR = 2


At = Quantum | float | BarBeat  # a float is in seconds


class Request(NamedTuple):
    """A request is a command from outside. Its sender numbers it, to learn what became of it."""

    command: Command
    at: At
    number: int
