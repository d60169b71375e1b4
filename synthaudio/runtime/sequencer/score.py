"""A score is all that the sequencer needs of a preset. Names that seed chance are checksums."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from synthaudio.compiler.subset.library import Ints, Wide
from synthaudio.runtime.commands import At, Command, Play, Span
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.core.time import BarBeat, Meter
from synthaudio.runtime.cues import NONE, Route
from synthaudio.runtime.patterns.sources import Pattern


@dataclass(eq=False)
class Scope:
    """A scope lists a used preset's params, scenes and layers by the outer preset's numbers.

    Each list is in the used preset's own order, so an index in it is that preset's own number.
    """

    names: Ints  # of its params
    controls: Ints
    scenes: Ints
    layers: Ints

    def index_of_name(self, name: int) -> int:
        return index_in(self.names, name)

    def index_of_control(self, control: int) -> int:
        return index_in(self.controls, control)


def index_in(numbers: Ints, wanted: int) -> int:
    for index in range(len(numbers)):
        if numbers.item(index) == wanted:
            return index
    return NONE


class Steal(IntEnum):
    OLDEST = 0
    QUIETEST = 1
    FARTHEST = 2
    NONE = 3


@dataclass(eq=False)
class Rules:
    """These are the rules of one entry in `use`. All the sounds of that entry share them."""

    name: int
    voices: int  # 0 for no limit
    cooldown: int  # frames
    priority: float
    steal: Steal
    doppler: float
    loops: bool  # whether it is held unless a play says otherwise
    is_recording: bool  # which a note transposes as a tape would
    is_stepwise: bool


class Tuning(NamedTuple):
    """A tuning says whether a sound is pitched, as far as its MIDI settings tell."""

    is_drum: bool
    has_program: bool

    def moves(self, has_pitch: bool) -> bool:
        """Tell whether a change of key moves a note. One with no pitch may be a noise."""
        return not self.is_drum and (has_pitch or self.has_program)


@dataclass(eq=False)
class Sound:
    """A sound is what a name plays: an instrument, or the whole of a used preset."""

    number: int
    name: int
    local_name: int  # the instrument's name in its own preset
    owner: int  # the name of the entry in `use` that it comes from
    route: Route
    scope: Scope
    rules: Rules
    note: Number
    gate: Number
    oneshot: bool
    tuning: Tuning
    nested: "Score | None" = None
    is_music: bool = False
    is_light: bool = False  # whether it can be opened partway through in the time of one block
    weight: int = 0  # the bytes that it counts as when nested presets are evicted


@dataclass(eq=False)
class Track:
    """A track is an instrument with the patterns that it plays, and the settings of its notes."""

    sound: Sound
    route: Route
    tuning: Tuning
    identity: list[int]  # the names from which its chance comes
    patterns: list[Pattern]  # its own, and if it follows chords, one for each scene that has some
    at: Number | BarBeat | None
    seed: Wide | None  # a generator's own
    is_generated: bool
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
    """A timeline holds its entries in queues, whose order no param, tempo or meter can change.

    Only the head of each queue is in the event queue, so a change of tempo is cheap.
    """

    queues: list[list[TimelineEntry]]
    entries: int
    held: list[list[TimelineEntry]]  # for each voice that is ever held, its plays and releases
    has_formulas: bool  # among its times


class FaderSetting(NamedTuple):
    layer: int
    value: Number


@dataclass(eq=False)
class Scene:
    faders: list[FaderSetting]
    restarted_tracks: list[int]
    timeline: Timeline
    tempo: Number | None
    transpose: Number
    chords: int  # which of a track's patterns it plays
    downbeat: bool


@dataclass(eq=False)
class Transition:
    """A transition says how to get from some scenes to others. An empty list means any scene."""

    sources: Ints
    targets: Ints
    at: At
    via: int
    length: Span
    fade: Span

    def leads(self, source: int, target: int) -> bool:
        return _is_among(self.sources, source) and _is_among(self.targets, target)


def _is_among(scenes: Ints, scene: int) -> bool:
    return not len(scenes) or index_in(scenes, scene) != NONE


class Length(NamedTuple):
    """A length is in seconds or in bars. With neither, a piece plays once through."""

    duration: Number | None
    bars: Number | None


@dataclass(eq=False)
class Score:
    """A score is a preset's sounds, tracks, timelines and scenes, with every name as a number."""

    rate: int
    tempo: Number
    meter: Meter
    length: Length
    first_control: int
    ranges: list[tuple[float, float]]  # of each param
    layer_count: int
    sounds: list[Sound]
    lone_play: Play | None  # for a preset that has one instrument and nothing to play it
    tracks: list[Track]
    timeline: Timeline
    requests: Timeline  # a take's commands, which a seek does not move
    scenes: list[Scene]
    transitions: list[Transition]
    first_scene: int
    is_stepwise: bool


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
    tempo: float | None = None  # if it follows the outer preset's
    key: float = 0.0
    culls: bool = False  # whether voices that cannot be heard become virtual
    has_deadline: bool = False  # whether a sound card is waiting for each block
    is_scout: bool = False
    turn: int | None = None  # from which the turns of its notes count, if not from the seed
