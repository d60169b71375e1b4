"""An arrangement is made of tracks, and the layers and scenes through which they are heard."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

from synthaudio.dsp.effects.effect import EFFECTS, Effect
from synthaudio.dsp.graph.node import NumberKind, Processor, When, fixed, live
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.generators import GENERATOR, Generator
from synthaudio.music.harmony import Chords, Progression
from synthaudio.music.midi.channels import AT_REST
from synthaudio.music.midi.pattern import MidiPattern, PartName
from synthaudio.music.midi.song import read_song
from synthaudio.music.notation import ChordChart, Grid, Length, Notes, grid_pattern
from synthaudio.music.patterns import Pattern
from synthaudio.music.time import TEMPO_SPAN, BarBeat, Beats, Duration, Quantum, Time
from synthaudio.preset.commands import TIMELINE, Command
from synthaudio.preset.instrument import PAN, Midi
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import Choice, File, Flag, ListOf, LiteralNumber, Nested, TableOf, Text
from synthaudio.schema.record import Record, Schema, field

MAIN, ANY_SCENE = "main", "*"
FADER = NumberKind(When.FIXED, (0, 16))
_SOURCES = ("notes", "chords", "steps", "generate", "file")


class Track(Record):
    """A track repeats notes on one instrument. Its numbers are read anew for each note."""

    instrument: str = field(Text(), "A local instrument first, else a used preset's")
    name: str | None = field(Text(), "Its name in MIDI, which also seeds its randomness", None)
    layer: str | None = field(Text(), "The layer that it feeds", None)
    at: Number | BarBeat | None = field(Time(), "When it enters, from the start or a restart", None)
    notes: Pattern | None = field(Notes(), "Pitch and length in turn", None)
    chords: Pattern | None = field(ChordChart(), 'Or chords to play: "Am W G7 H C/E H"', None)
    steps: str | None = field(Grid(), 'Or a drum grid, such as "x..x ..x."', None)
    generate: Generator | None = field(GENERATOR, "Or notes drawn by chance", None)
    file: Path | None = field(File(), "Or a MIDI file, played at this preset's tempo", None)
    part: str | int | None = field(PartName(), "Which part of the file, if it has several", None)
    drum: int | None = field(
        LiteralNumber(0, 127, whole=True), "Which key, of a part of drums", None
    )
    ignore: Sequence[str] = field(
        ListOf(Choice(AT_REST, "control")), "Controls of the file to leave out", []
    )
    step: Fraction | None = field(
        Length(), "The length of a step of the grid (16), and what swings (without a grid, 8)", None
    )
    detune: Number = fixed("Added to every note", 0, "semitones", (-128, 128))
    hold: Number = fixed("The share of each length for which the gate is open", 1, span=(0, 64))
    velocity: Number = fixed("Multiplies each note's velocity", 1, span=(0, 1))
    pan: Number = fixed("From left to right; sounding notes follow it", 0, span=PAN)
    swing: Number = fixed("The share of a step by which every second one is late", 0, span=(0, 0.9))
    repeat: Number | None = fixed("How many passes; by default endless", None, "", (0, 1e9), True)
    midi: Midi = field(Nested(Midi), "A program or a drum, in place of its instrument's", {})

    def check(self) -> None:
        if sum(source in self.given for source in _SOURCES) != 1:
            raise PresetError(f"a track needs exactly one of {', '.join(_SOURCES)}")
        if self.file:
            vars(self)["pattern"] = self._recorded(self.file)  # now, so that mistakes show on load
        elif stray := [key for key in ("part", "drum", "ignore") if key in self.given]:
            raise PresetError("this is only for a track that has a `file`").under(stray[0])

    def _recorded(self, path: Path) -> Pattern:
        try:
            song = read_song(path)
        except PresetError as error:
            raise type(error)(f"{path.name}: {error}").under("file") from None
        with at_key("part"):
            part = song.part(self.part)
        with at_key("drum"):
            return MidiPattern(song, part.for_track(self.drum), self.ignore)

    @cached_property
    def controls(self) -> set[str]:
        """Return which of "level", "pan" and "bend" the track's steps move."""
        return self.pattern.controls()

    @cached_property
    def pattern(self) -> Pattern:
        """Return the track's notes as a pattern. It is not used if the notes are generated."""
        written = self.notes or self.chords
        return written or grid_pattern(self.steps or ".", self.step or Fraction(1, 4))


class Master(Record):
    """The master is the bus that sums every layer."""

    effects: Sequence[Effect | Processor] = EFFECTS
    gain: Number = live("The gain after the effects", 1)


class Layer(Master):
    """A layer is a bus. Sound passes through its effects, gain, pan, fader and volume."""

    pan: Number = live("From left to right", 0, span=PAN)
    sends: Mapping[str, Number] = field(
        TableOf(NumberKind(When.LIVE)), "Gains into other layers", {}
    )
    output: str | None = field(Text(), "The layer that it feeds, in place of the master", None)


class Scene(Record):
    """A scene is a named setting of the layers' faders, and may have a timeline of its own."""

    layers: Mapping[str, Number] = field(
        TableOf(FADER), "Faders; layers that only other scenes name go to 0", {}
    )
    restart: Sequence[str] = field(ListOf(Text()), "Layers whose tracks rewind on entry", [])
    timeline: Sequence[Command] = field(TIMELINE, "Counts from entry; cancelled on leaving", [])
    tempo: Number | None = fixed("Its own, for as long as it lasts", None, "", TEMPO_SPAN)
    transpose: Number = fixed("Moves every pitched track; drums stay", 0, "semitones", (-48, 48))
    chords: Progression | None = field(Chords(), "For generators, in place of the preset's", None)
    downbeat: bool = field(Flag(), "A new bar begins as it is entered", False)


class _Scenes(ListOf):
    """The value is the name of a scene, or a list of them."""

    def __init__(self) -> None:
        super().__init__(Text(), 1, 1024)

    def read(self, value: Any) -> tuple[Any, ...]:
        return super().read([value] if isinstance(value, str) else value)

    def schema(self, definitions: Schema) -> Schema:
        return {"anyOf": [{"type": "string"}, super().schema(definitions)]}

    def describe(self) -> str:
        return f'a scene, a list of them, or `"{ANY_SCENE}"` for any'


class Transition(Record):
    """A transition says how a game's request for a scene is met, if that names no time."""

    from_: Sequence[str] = field(_Scenes(), "The scene that is playing", ANY_SCENE)
    to: Sequence[str] = field(_Scenes(), "The scene that is asked for", ANY_SCENE)
    at: str | Beats = field(Quantum(), "What it waits for", "bar")
    via: str | None = field(Text(), "A scene that plays on the way, as a bridge", None)
    length: Number | Beats = field(Duration(), "How long the bridge plays", "1 bar")
    fade: Number | Beats = field(Duration(), "The fade into each scene", 0)

    @property
    def sources(self) -> Sequence[str]:
        scenes: Sequence[str] = getattr(self, "from")
        return scenes

    def check(self) -> None:
        if "length" in self.given and not self.via:
            raise PresetError("this is the length of a bridge; name one in `via`").under("length")
