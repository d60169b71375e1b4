"""What the conductor decides, each at its frame. The mix and MIDI export both read these."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from synthaudio.engine.lines import Line
from synthaudio.music.clock import BarBeat, Meter
from synthaudio.preset.commands import Command

# What a voice has besides params and a place. No param's name can begin with #.
NOTE, VELOCITY, PAN, LEVEL, BEND = "#note", "#velocity", "#pan", "#level", "#bend"


class Route(NamedTuple):
    """Voices and effects exist once for each of these."""

    part: str
    layer: str


class Note(NamedTuple):
    frame: int
    off: float  # the frame at which its gate closes; infinite while it is held
    id: int
    route: Route
    key: int  # the seed of this note's chance
    take: int  # the seed of what all its notes share
    own: Mapping[str, Line]
    shared: Mapping[str, Line]  # the params and the listener, where it has none of its own
    track: int | None = None
    strand: int = 0  # its place in a chord: legato joins notes of one track and strand


class Gate(NamedTuple):
    """A note's gate closes at another frame than was planned."""

    frame: int
    off: float
    id: int
    route: Route


class Cut(NamedTuple):
    """Every voice of a track fades out at once, whatever its envelopes say."""

    frame: int
    track: int
    route: Route


class Glide(NamedTuple):
    """Values move in straight lines: for one voice, for those of a track, or else for all."""

    frame: int
    until: int
    values: Mapping[str, float]
    route: Route | None = None
    id: int | None = None
    track: int | None = None


class Fader(NamedTuple):
    frame: int
    layer: str
    line: Line


Inner = TypeVar("Inner")  # the conductor, whose own module depends on this one


class Whole(NamedTuple, Generic[Inner]):
    """A used preset begins. Whoever takes this cue must keep its conductor going."""

    frame: int
    alias: str
    note: Note  # its place in the outer mix
    conductor: Inner


class Pulse(NamedTuple):
    """The tempo and meter from here on."""

    frame: int
    position: Fraction
    tempo: float
    meter: Meter


class Obeyed(NamedTuple):
    """A command from outside has taken effect; in a timeline, `at` would repeat that."""

    frame: int
    command: Command
    at: float | BarBeat


class Event(NamedTuple):
    """Something heard: a `"beat"`, `"mark"` or `"scene"`, or a `"fault"` that `name` describes."""

    kind: str
    name: str
    seconds: float
    bar: int
    beat: float


VoiceCue = Note | Gate | Cut | Glide
Cue = VoiceCue | Fader | Whole[Inner] | Pulse | Obeyed | Event
