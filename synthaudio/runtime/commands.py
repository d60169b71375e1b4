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
    priority: Number | None
    doppler: Number | None
    follow: int


class Set(NamedTuple):
    control: int
    value: Number
    fade: Span


class SetVoice(NamedTuple):
    """The param is known by its name's number, since its control depends on the voice's sound."""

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
    """A layer has a volume, a speed and a pause. A voice has a volume, a pitch and occlusion."""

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
    """This makes a request of the present preset, or of the one that a voice is playing whole.

    For a voice, the scene or layer is known by its name's number.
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
    """Every voice of a used preset stops. `owner` is the checksum of its name."""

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
    """Tell whether the mixer must keep step with the sequencer, once it has been given this."""
    if isinstance(command, Play):
        return command.max_distance is not None or command.doppler is not None
    return isinstance(command, TurnVoice | TurnLayer | Stop | Unload | Ask | Restore)


class Request(NamedTuple):
    """A request is a command from outside. Its sender numbers it, to learn what became of it."""

    command: Command
    at: At
    number: int
