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
    """Voices and effects exist once for each route. A nested preset has no instrument."""

    instrument: int
    layer: int


class Claim(NamedTuple):
    """The note or nested preset that comes next was played by a command."""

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
    """One voice fades out until it is cut. Without an id, all those of a used preset do."""

    frame: int
    until: int
    id: int
    owner: tuple[int, int]  # the checksum of that preset's name, and its bank


class VoiceDial(NamedTuple):
    frame: int
    until: int
    id: int
    dial: Dial
    value: float


class LayerDial(NamedTuple):
    frame: int
    until: int
    layer: int
    dial: Dial
    value: float


class Step(IntEnum):
    SINGLE_OUT = 0  # it gets a pace of its own
    PARK = 1  # it becomes virtual, and the rest are for virtual voices
    RELEASE = 2
    WAKE = 3
    FORGET = 4


class Handover(NamedTuple):
    """The roster changes how the mixer keeps a voice. `passed` counts its virtual frames."""

    frame: int
    id: int
    route: Route
    step: Step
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
    """New notes follow `ramp`, and those that already sound glide to its end by `until`."""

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
    """A param is passed on to a nested preset. One that is its own ignores the shared value."""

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
    """This gives the tempo and the meter from here on. It may cut a bar short, and begin one."""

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
    """An event is for the game to hear of. `name` numbers a mark, scene, trouble or sound."""

    frame: int
    kind: EventKind
    name: int
    time: BarBeat
    detail: int = 0


class Obeyed(NamedTuple):
    """A request has taken effect. In a timeline, `time` or else the frame would repeat that."""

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
