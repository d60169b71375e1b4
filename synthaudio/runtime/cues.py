"""Cues are what the sequencer decides, each at its frame. The mixer and MIDI export read them."""

from enum import IntEnum
from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.commands import At, Dial, Enter, Fade
from synthaudio.runtime.core.controls import Listener, Own, Point
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.core.time import BarBeat, Meter

NONE = -1  # in place of a track, a note's id, a scene or an instrument
BANK = 2**16  # a level's sounds and instruments are numbered from its own multiple of this


def bank_of(number: int) -> int:
    return number // BANK


def index_in_bank(number: int) -> int:
    return number % BANK


class Route(NamedTuple):
    """A route is an instrument on a layer, and has voices and effects of its own.

    The route of a nested preset has `NONE` for its instrument.
    """

    instrument: int
    layer: int


class Claim(NamedTuple):
    """A claim says that a command played the next note or nested preset, and on what terms."""

    sound: int
    off: int
    priority: float
    doppler: float


class Note(NamedTuple):
    """A note begins. The `Own` cues just before it give the rest of its own controls."""

    frame: int
    off: int  # the frame at which its gate closes, or NEVER while it is held
    id: int
    route: Route
    key: int  # the seed of this note's chance
    shared_key: int  # the seed of what all its instrument's notes share
    pitch: float = 0.0
    velocity: float = 1.0
    pan: Ramp = Ramp(0.0)
    track: int = NONE
    strand: int = 0  # its place in a chord: legato joins notes of one track and strand
    turn: int = 0  # goes up by one with each note of its track, or each play of its sound


class Gate(NamedTuple):
    """A note's gate closes at another frame than was planned."""

    frame: int
    off: int
    id: int
    route: Route


class Cut(NamedTuple):
    """One voice, or every voice of a track, fades out at once, whatever its envelopes say."""

    frame: int
    track: int
    route: Route
    id: int = NONE


class Stopping(NamedTuple):
    """One voice fades out and is then cut. With no id, every voice of a used preset does."""

    frame: int
    until: int
    id: int
    owner: tuple[int, int]  # the checksum of that preset's name, and its bank


class VoiceDial(NamedTuple):
    """The volume, pitch or occlusion of one voice moves to a new value."""

    frame: int
    until: int
    id: int
    dial: Dial
    value: float


class LayerDial(NamedTuple):
    """The volume, speed or pause of a layer moves to a new value."""

    frame: int
    until: int
    layer: int
    dial: Dial
    value: float


class HandoverKind(IntEnum):
    SINGLE_OUT = 0  # the voice gets a playback speed of its own
    PARK = 1  # the voice becomes virtual. The kinds below are only for virtual voices
    RELEASE = 2
    WAKE = 3
    FORGET = 4


class Handover(NamedTuple):
    """The roster tells the mixer to keep a voice in another way.

    `passed` counts the frames for which the voice has been virtual.
    """

    frame: int
    id: int
    route: Route
    kind: HandoverKind
    passed: int


class Glide(NamedTuple):
    """A control moves in a straight line, for one voice or for all those of a track."""

    frame: int
    until: int
    control: int
    value: float
    route: Route
    id: int
    track: int


class VoiceMove(NamedTuple):
    frame: int
    until: int
    point: Point
    route: Route
    id: int


class ParamChange(NamedTuple):
    """A shared param changes. New notes follow `ramp`, and sounding ones glide to its end."""

    frame: int
    until: int
    control: int
    ramp: Ramp


class ListenerMove(NamedTuple):
    frame: int
    until: int
    listener: Listener


class FaderMove(NamedTuple):
    frame: int
    layer: int
    ramp: Ramp


class NestedStart(NamedTuple):
    """A used preset begins to play whole. It has `Own` cues before it, as a note has."""

    frame: int
    id: int
    sound: int
    layer: int
    pan: float
    seed: Wide
    transpose: float
    velocity: float
    gate: float | None
    tempo: float | None = None  # if it follows the outer preset's
    key: float = 0.0  # the semitones by which its pitched notes follow the outer preset's
    passed: int = 0  # the frames for which it has been playing as a virtual voice
    turn: int = 0  # as a note has


class NestedFollow(NamedTuple):
    """The tempo or the key that a nested preset follows has changed."""

    frame: int
    id: int
    tempo: float | None
    key: float


class NestedRequest(NamedTuple):
    frame: int
    id: int
    command: Enter | Fade
    at: At


class NestedParam(NamedTuple):
    """A param is passed to a nested preset. One that `is_own` overrides the shared value."""

    frame: int
    id: int
    control: int  # as the nested preset numbers it
    value: float
    fade: float
    is_own: bool


class NestedRelease(NamedTuple):
    frame: int
    id: int


class TempoChange(NamedTuple):
    """The tempo and meter have these values from here on. The last bar may have been cut short."""

    frame: int
    position: Wide
    tempo: float
    meter: Meter
    short_bar: Wide = 0  # the length of that bar


class EventKind(IntEnum):
    BEAT = 0
    MARK = 1
    SCENE = 2
    FAULT = 3
    DROPPED = 4
    STOLEN = 5


class Event(NamedTuple):
    """An event is reported to the game. `name` is the number of a mark, scene, fault or sound."""

    frame: int
    kind: EventKind
    name: int
    time: BarBeat
    detail: int = 0


class Obeyed(NamedTuple):
    """A request has taken effect. A take writes it at `time`, or failing that at its frame."""

    frame: int
    number: int
    time: BarBeat | None
    is_deferred: bool  # it has changed a play that is still to begin, or asked for a scene


SharedCue = ParamChange | ListenerMove
VoiceCue = Gate | Cut | Glide | VoiceMove
NestedCue = NestedParam | NestedRelease | NestedFollow | NestedRequest
PlayedCue = Gate | Glide | VoiceMove | VoiceDial | NestedCue
StartCue = Claim | Own | Note | NestedStart
MixerCue = VoiceCue | SharedCue | FaderMove | LayerDial | Handover
Cue = StartCue | MixerCue | PlayedCue | Stopping | TempoChange | Event | Obeyed


def id_of(cue: VoiceCue | SharedCue) -> int:
    """Return the one voice that a cue is for, or `NONE`."""
    return NONE if isinstance(cue, SharedCue) else cue.id
