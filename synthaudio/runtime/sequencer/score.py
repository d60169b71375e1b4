"""A score is all that the sequencer needs of a preset. Names that seed chance are checksums."""

from dataclasses import dataclass
from typing import NamedTuple

from synthaudio.compiler.subset.library import Ints, Wide
from synthaudio.runtime.commands import Command, Play
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.core.time import BarBeat, Meter
from synthaudio.runtime.cues import NONE, Route
from synthaudio.runtime.patterns.sources import Pattern


@dataclass(eq=False)
class Scope:
    """A scope lists the params of one preset, in its own order, as the outer preset has them."""

    names: Ints
    controls: Ints

    def index_of_name(self, name: int) -> int:
        return _index_in(self.names, name)

    def index_of_control(self, control: int) -> int:
        return _index_in(self.controls, control)


def _index_in(numbers: Ints, wanted: int) -> int:
    for index in range(len(numbers)):
        if numbers.item(index) == wanted:
            return index
    return NONE


@dataclass(eq=False)
class Sound:
    """A sound is what a name plays: an instrument, or the whole of a used preset."""

    name: int
    local_name: int  # the instrument's name in its own preset
    route: Route
    scope: Scope
    note: Number
    gate: Number
    oneshot: bool
    nested: "Score | None"


@dataclass(eq=False)
class Track:
    sound: Sound
    route: Route
    identity: list[int]  # the names from which its chance comes
    pattern: Pattern
    seed: Wide | None  # a generator's own
    evolves: bool  # whether each pass draws anew
    grid: Wide  # the step that swings
    grid_odd_part: Wide  # the same, halved for as long as it stays whole
    detune: Number
    hold: Number
    velocity: Number
    pan: Number
    swing: Number
    repeat: Number | None


class TimelineEntry(NamedTuple):
    at: Number | BarBeat
    order: int  # its place in the timeline as written
    command: Command


@dataclass(eq=False)
class Timeline:
    """Entries wait in queues whose order no param, tempo or meter can upset.

    Only the head of each is in the event queue, so a change of tempo is cheap.
    """

    queues: list[list[TimelineEntry]]
    entries: int


class FaderSetting(NamedTuple):
    layer: int
    value: Number


@dataclass(eq=False)
class Scene:
    faders: list[FaderSetting]
    restarted_tracks: list[int]
    timeline: Timeline


class Length(NamedTuple):
    """A length is in seconds or in bars. With neither, a piece plays once through."""

    duration: Number | None
    bars: Number | None


@dataclass(eq=False)
class Score:
    rate: int
    tempo: Number
    meter: Meter
    length: Length
    ranges: list[tuple[float, float]]  # of each param
    layer_count: int
    sounds: list[Sound]
    lone_play: Play | None  # for a preset that has one instrument and nothing to play it
    tracks: list[Track]
    timeline: Timeline
    scenes: list[Scene]
    first_scene: int


class Opening(NamedTuple):
    """An opening says how one performance of a score begins, and how long it goes on.

    `gate` comes from the `play` of a whole preset. It is how long the tracks go on, or if there are
    none, the gate of each note that names none.
    """

    seed: Wide
    length: Length
    origin: int = 0
    scene: int = NONE
    is_endless: bool = False
    transpose: float = 0.0
    velocity: float = 1.0
    gate: float | None = None
