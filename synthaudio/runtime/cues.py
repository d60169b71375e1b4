"""Cues are what the sequencer decides, each at its frame. The mixer and MIDI export read them."""

from enum import IntEnum
from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.controls import Listener, Own, Point
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.core.time import BarBeat, Meter

NONE = -1  # in place of a track, a note's id, a scene or an instrument


class Route(NamedTuple):
    """Voices and effects exist once for each route. A nested preset has no instrument."""

    instrument: int
    layer: int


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


class Gate(NamedTuple):
    """A note's gate closes at another frame than was planned."""

    frame: int
    off: int
    id: int
    route: Route


class Cut(NamedTuple):
    """Every voice of a track fades out at once, whatever its envelopes say."""

    frame: int
    track: int
    route: Route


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
    """This gives the tempo and the meter from here on."""

    frame: int
    position: Wide
    tempo: float
    meter: Meter


class EventKind(IntEnum):
    BEAT = 0
    MARK = 1
    SCENE = 2
    FAULT = 3


class Event(NamedTuple):
    """An event is for the game to hear of. `name` numbers a mark, a scene or a trouble."""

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
    amends: bool  # it only changed a play that was still to begin


SharedCue = ParamChange | ListenerMove
VoiceCue = Gate | Cut | Glide | VoiceMove
NestedCue = NestedStart | NestedParam | NestedRelease
Cue = Own | Note | VoiceCue | SharedCue | FaderMove | NestedCue | TempoChange | Event | Obeyed
