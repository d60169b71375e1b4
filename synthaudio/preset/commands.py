"""Commands are small immutable records of everything that can happen as a preset plays.

A timeline, the Python methods, a take and OSC all carry these.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from synthaudio.dsp.graph.node import SEED, NumberKind, When, fixed
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.pitch import Pitch
from synthaudio.music.time import TEMPO_SPAN, BarBeat, Beats, Duration, Meter, MeterKind, Sync, Time
from synthaudio.preset.instrument import GATE, PAN
from synthaudio.preset.state import State, StateKind
from synthaudio.preset.uses import DOPPLER_SPAN, PRIORITY_SPAN
from synthaudio.schema.errors import PresetError, unknown
from synthaudio.schema.kinds import Choice, ListOf, Nested, TableOf, Text, expected
from synthaudio.schema.limits import TIMELINE_ENTRIES
from synthaudio.schema.record import Record, Schema, field

AT = field(Time(), "When", 0)
FADE = field(Duration(), "The length of a straight line from the present value; 5 ms at least", 0)
_LAYER, _VOICE = field(Text(), "The layer"), field(Text(), "The voice")
_WHOSE = field(Text(), "Ask this of the music that the voice of this name plays", None)
_SYNC = field(Sync(), "From `at`, wait for this as a game's request would", None)
FURTHEST_SEEK = 10_000  # bars, or twice as many seconds
COORDINATE = NumberKind(When.FIXED, (-1e9, 1e9), "m")
POINT = ListOf(COORDINATE, 3, 3)
KNOB = NumberKind(When.FIXED)
MAX_TIMELINE = 1_000_000


class Command(Record):
    """A command is one timed action. Its first field names what it does."""

    at: Number | BarBeat

    @property
    def verb(self) -> str:
        return next(iter(self.fields))


class Play(Command):
    """The entry plays a note on an instrument, or plays the whole of a used preset."""

    play: str = field(Text(), "A local instrument first, else a used preset")
    at: Number | BarBeat = AT
    note: Number | None = field(Pitch(), "By default the instrument's own", None)
    gate: Number | None = field(GATE, "How long it is held; `inf` holds it until released", None)
    velocity: Number = fixed("How hard", 1, span=(0, 1))
    pan: Number = fixed("From left to right", 0, span=PAN)
    position: Sequence[Number] | None = field(POINT, "Its place in space, as `[x, y, z]`", None)
    max_distance: Number | None = fixed(
        "It fades in a straight line to silence there; by default it falls as 1 / distance",
        None,
        "m",
        (1, 1e9),
    )
    layer: str | None = field(Text(), "The layer that it feeds", None)
    seed: int | None = field(SEED, "A seed for this voice's randomness", None)
    params: Mapping[str, Number] = field(TableOf(KNOB), "Knobs for this voice alone", {})
    voice: str | None = field(Text(), "A name by which later commands can reach it", None)
    priority: Number | None = fixed("In place of its entry's in `use`", None, "", PRIORITY_SPAN)
    doppler: Number | None = fixed("In place of its entry's in `use`", None, "", DOPPLER_SPAN)
    follow: Sequence[str] = field(
        ListOf(Choice(("tempo", "key"), "thing to follow")), "What it takes from this piece", []
    )


class Set(Command):
    """The entry changes the value of a param."""

    set: str = field(Text(), "The param")
    at: Number | BarBeat = AT
    value: Number = fixed("Where to")
    fade: Number | Beats = FADE
    voice: str | None = field(Text(), "Only for the voice of this name", None)


class Release(Command):
    """The entry closes a voice's gate."""

    release: str = field(Text(), "The voice")
    at: Number | BarBeat = AT


class Stop(Command):
    """The entry fades a voice out and ends it, whatever its envelopes say."""

    stop: str = _VOICE
    at: Number | BarBeat = AT
    fade: Number | Beats = FADE


class Move(Command):
    """The entry moves a voice in space."""

    move: str = field(Text(), "The voice")
    at: Number | BarBeat = AT
    position: Sequence[Number] = field(POINT, "Where to, as `[x, y, z]`")
    fade: Number | Beats = field(Duration(), "The time that the journey takes; 50 ms at least", 0)


class Listen(Command):
    """The entry moves and turns the listener."""

    listener: Sequence[Number] = field(POINT, "Where to, as `[x, y, z]`")
    at: Number | BarBeat = AT
    forward: Sequence[Number] = field(POINT, "The way it faces", [0, 0, -1])


class Fade(Command):
    """The entry moves a layer's fader."""

    fader: str = field(Text(), "The layer")
    at: Number | BarBeat = AT
    value: Number = fixed("Where to", span=(0, 16))
    fade: Number | Beats = FADE
    voice: str | None = _WHOSE
    sync: str | float | Beats | BarBeat | None = _SYNC


class Volume(Command):
    """The entry sets the volume of a layer or of a voice. Scenes never touch it."""

    volume: Number = fixed("The gain", span=(0, 16))
    at: Number | BarBeat = AT
    layer: str | None = field(Text(), "The layer", None)
    voice: str | None = field(Text(), "Or the voice", None)
    fade: Number | Beats = FADE

    def check(self) -> None:
        if (self.layer is None) == (self.voice is None):
            raise PresetError("a volume needs either a `layer` or a `voice`")


class Pause(Command):
    """The entry holds the voices of a layer, and of those that feed it, in their place."""

    pause: str = _LAYER
    at: Number | BarBeat = AT


class Resume(Command):
    """The entry undoes the pause of a layer."""

    resume: str = _LAYER
    at: Number | BarBeat = AT


class Speed(Command):
    """The entry sets the speed of the voices of a layer, and of those that feed it."""

    speed: Number = fixed("At 0.5 they last twice as long, an octave down", span=(1 / 64, 16))
    at: Number | BarBeat = AT
    layer: str = _LAYER
    fade: Number | Beats = FADE


class SetPitch(Command):
    """The entry plays a voice higher and faster, or lower and slower, as a tape would."""

    pitch: Number = fixed("From where it was played", unit="semitones", span=(-48, 48))
    at: Number | BarBeat = AT
    voice: str = _VOICE
    fade: Number | Beats = FADE


class Occlude(Command):
    """The entry muffles a voice."""

    occlude: Number = fixed("From 0 in the open to 1 behind a wall", span=(0, 1))
    at: Number | BarBeat = AT
    voice: str = _VOICE
    fade: Number | Beats = FADE


class Enter(Command):
    """The entry changes the scene."""

    scene: str = field(Text(), "The scene")
    at: Number | BarBeat = AT
    fade: Number | Beats = FADE
    voice: str | None = _WHOSE
    sync: str | float | Beats | BarBeat | None = _SYNC


class SetTempo(Command):
    """The entry changes the tempo."""

    tempo: Number = fixed("Quarter notes a minute", span=TEMPO_SPAN)
    at: Number | BarBeat = AT
    fade: Number | Beats = field(Duration(), "The length of a ramp from the present tempo", 0)


class SetMeter(Command):
    """The entry changes the meter, at the first bar line from `at` on."""

    meter: Meter = field(MeterKind(), 'Such as "7/8"')
    at: Number | BarBeat = AT


class Mark(Command):
    """A mark is a named cue that reaches the game as an event, and a DAW as a marker."""

    mark: str = field(Text(), "Its name")
    at: Number | BarBeat = AT


class Seek(Command):
    """The entry takes the music to another place. A file with no duration ends if it goes back."""

    seek: Number | BarBeat = field(Time(), "Where to")
    at: Number | BarBeat = AT

    def check(self) -> None:
        to = self.seek
        is_far_bar = isinstance(to, BarBeat) and to.bar > FURTHEST_SEEK
        if is_far_bar or (isinstance(to, float) and to > 2 * FURTHEST_SEEK):
            cause = f"a seek reaches {FURTHEST_SEEK:,} bars, or {2 * FURTHEST_SEEK:,} s"
            raise PresetError(cause).under("seek")


class Restore(Command):
    """The entry goes on from a saved state."""

    restore: State = field(StateKind(), "What `state()` returned")
    at: Number | BarBeat = AT


class Unload(Command):
    """The entry stops every voice of a used preset, as unloading a level does."""

    unload: str = field(Text(), "Its name in `use`")
    at: Number | BarBeat = AT
    fade: Number | Beats = FADE


COMMANDS: dict[str, type[Command]] = {
    next(iter(command.fields)): command for command in Command.__subclasses__()
}


def voice_of(command: Command) -> str | None:
    """Return the name of the voice that a command starts or controls, if it names one."""
    key = command.verb if isinstance(command, Move | Release | Stop) else "voice"
    name: str | None = command.given.get(key)
    return name


class _AnyCommand(Nested):
    """The value is a table that is read as the command whose verb is among its keys."""

    def read(self, value: Any) -> Any:
        if isinstance(value, Command):
            return value
        if not isinstance(value, Mapping):
            raise expected('a command, such as { at = 1, play = "kick" }', value)
        verbs = [key for key in value if key in COMMANDS]
        if len(verbs) == 1:
            return COMMANDS[verbs[0]](**value)
        if verbs:
            cause = f"an entry holds one command, but this has {' and '.join(verbs)}"
            raise PresetError(cause).under(verbs[-1])
        for key in value:
            if all(key not in command.fields for command in COMMANDS.values()):
                raise PresetError(unknown("command", key, COMMANDS)).under(key)
        raise PresetError(f"an entry needs one of {', '.join(COMMANDS)}")

    def schema(self, definitions: Schema) -> Schema:
        options = [
            {**kind.schema(definitions), "required": [verb]} for verb, kind in COMMANDS.items()
        ]
        definitions["command"] = {"anyOf": options}
        return {"$ref": "#/$defs/command"}


class _CommandList(ListOf):
    """The value is a timeline, whose entries count towards a limit of their own."""

    def read(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, list):
            TIMELINE_ENTRIES.spend(sum(isinstance(entry, dict) for entry in value))
        return super().read(value)


TIMELINE = _CommandList(_AnyCommand(Command), 0, MAX_TIMELINE)
