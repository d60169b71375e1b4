"""These are the commands of `preset/commands.py`, with every name turned into a number."""

from enum import IntEnum
from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.core.time import BarBeat, Beats, Meter
from synthaudio.runtime.snapshot import Parcel

NO_VOICE = 0  # a game's voices count up from 1, and a timeline's down from -1
FOLLOWS_TEMPO, FOLLOWS_KEY = 1, 2  # the bits of a play's `follow`
Coordinates = tuple[Number, Number, Number]
Span = Number | Beats  # a number is in seconds


class Timing(IntEnum):
    NOW = 0
    TRANSITION = 1  # as the first of the preset's transitions that matches says


# A float is in seconds, and `Beats` stands for the next multiple of that length.
At = Timing | float | BarBeat | Beats


class Override(NamedTuple):
    """An override is a value that a play gives to a param, for its own voice alone."""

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
    priority: Number | None
    doppler: Number | None
    follow: int


class Set(NamedTuple):
    control: int
    value: Number
    fade: Span


class SetVoice(NamedTuple):
    """This command moves a param of one voice.

    It carries the number of the param's name, since the control depends on the voice's sound.
    """

    voice: int
    name: int
    value: Number
    fade: Span


class Release(NamedTuple):
    voice: int


class Stop(NamedTuple):
    voice: int
    fade: Span


class Move(NamedTuple):
    voice: int
    position: Coordinates
    fade: Span


class Dial(IntEnum):
    """A layer has dials for volume, speed and pause; a voice, for volume, pitch and occlusion."""

    VOLUME = 0
    SPEED = 1
    PAUSE = 2
    PITCH = 3
    OCCLUDE = 4


class TurnVoice(NamedTuple):
    voice: int
    dial: Dial
    value: Number
    fade: Span


class TurnLayer(NamedTuple):
    layer: int
    dial: Dial
    value: Number
    fade: Span


class Listen(NamedTuple):
    position: Coordinates
    forward: Coordinates


class Fade(NamedTuple):
    layer: int
    value: Number
    fade: Span


class Enter(NamedTuple):
    scene: int
    fade: Span


class Ask(NamedTuple):
    """This command asks for a scene or a fader move, which waits until the time `at`.

    With a `voice`, it goes to the preset that the voice is playing, and the scene or layer is given
    as the number of its name.
    """

    voice: int
    command: Enter | Fade
    at: At


class SetTempo(NamedTuple):
    tempo: Number
    fade: Span


class SetMeter(NamedTuple):
    meter: Meter


class Mark(NamedTuple):
    name: int


class Seek(NamedTuple):
    to: Number | BarBeat


class Restore(NamedTuple):
    parcel: Parcel


class Unload(NamedTuple):
    """This command stops every voice of a used preset, whose name has the checksum `owner`."""

    owner: int
    bank: int
    fade: Span


VoiceCommand = SetVoice | Release | Stop | Move | TurnVoice
MixCommand = Set | Listen | Fade | TurnLayer | Unload
MusicCommand = Enter | Ask | SetTempo | SetMeter | Mark | Seek | Restore
Command = Play | VoiceCommand | MixCommand | MusicCommand


def voice_of(command: Command) -> int:
    """Return the voice that a command starts or controls, or `NO_VOICE`."""
    return command.voice if isinstance(command, Play | VoiceCommand | Ask) else NO_VOICE


def is_stepwise(command: Command) -> bool:
    """Tell whether this command makes the mixer keep step with the sequencer from then on.

    The sequencer usually runs a whole block ahead. Such a command depends on what the mixer holds
    at its frame, so blocks must be cut at each event.
    """
    if isinstance(command, Play):
        return command.max_distance is not None or command.doppler is not None
    return isinstance(command, TurnVoice | TurnLayer | Stop | Unload | Ask | Restore)


class Request(NamedTuple):
    """A request is a command from outside. Its sender numbers it, to learn what became of it."""

    command: Command
    at: At
    number: int
