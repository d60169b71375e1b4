"""`Contents` declares the top-level keys of a preset, apart from how its files are loaded."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from synthaudio.dsp.graph.node import SEED
from synthaudio.dsp.graph.signal import Number, Signal, terms
from synthaudio.music.harmony import Chords, Progression
from synthaudio.music.notation import Notes
from synthaudio.music.patterns import Pattern
from synthaudio.music.time import Meter, MeterKind
from synthaudio.preset.arrangement import MAIN, Layer, Master, Scene, Track
from synthaudio.preset.commands import TIMELINE, Command, Play
from synthaudio.preset.instrument import Instrument
from synthaudio.preset.options import BARS, DURATION, TEMPO, Export
from synthaudio.preset.params import Param, Params, all_knobs
from synthaudio.preset.source import SourceFile
from synthaudio.schema.errors import KeyPath, PresetError
from synthaudio.schema.kinds import ListOf, LiteralNumber, Nested, TableOf, Text, normalize_name
from synthaudio.schema.record import Record, field

FORMAT = 1
MAX_TRACKS = 1024


class Contents(Record):
    """The base class of `Preset` holds all that the checks and the engine need of it."""

    source: SourceFile
    use: Mapping[str, Self]  # `Preset` declares this key, as reading it may open files

    description: str = field(Text(), "One line for `list`", "")
    category: str = field(Text(), "The heading under which `list` puts it", "")
    format: int = field(LiteralNumber(1, FORMAT, whole=True), "The version of the preset format", 1)
    seed: int = field(SEED, "The seed of all chance", 0)
    tempo: Number = TEMPO
    meter: Meter = field(MeterKind(), "Beats in a bar, over the length of a beat", "4/4")
    duration: Number | None = DURATION
    bars: Number | None = BARS
    scene: str | None = field(Text(), "The scene to start in; without one, every layer is in", None)
    chords: Progression | None = field(Chords(), 'For generators to follow: "Am W F W"', None)
    params: Mapping[str, Param] = field(Params(), "Knobs; a number alone is the default", {})
    instruments: Mapping[str, Instrument] = field(TableOf(Nested(Instrument), 256), "By name", {})
    phrases: Mapping[str, Pattern] = field(TableOf(Notes()), "Notes that `$name` inserts", {})
    tracks: Sequence[Track] = field(
        ListOf(Nested(Track), 0, MAX_TRACKS), "They all play together", []
    )
    layers: Mapping[str, Layer] = field(TableOf(Nested(Layer), 128), "By name", {})
    scenes: Mapping[str, Scene] = field(TableOf(Nested(Scene)), "By name", {})
    master: Master = field(Nested(Master), "The last bus", {})
    timeline: Sequence[Command] = field(TIMELINE, "Commands, each with its `at`", [])
    export: Export = field(Nested(Export), "Defaults for `synthaudio render`", {})

    @property
    def name(self) -> str:
        """Return the file's name without its extension, or "" for a preset built in Python."""
        return normalize_name(self.source.path.stem) if self.source.path else ""

    @contextmanager
    def locating_errors(self, *path: str | int) -> Iterator[None]:
        """Give mistakes raised in the block this preset's file and their line, under `path`."""
        try:
            yield
        except PresetError as error:
            raise self.source.locate(error.under(*path)) from None

    @cached_property
    def knobs(self) -> dict[str, Param]:
        """Return the preset's own params, and those of used presets under dotted names."""
        return all_knobs(self.params, {alias: used.knobs for alias, used in self.use.items()})

    def commands(self) -> Iterator[tuple[KeyPath, Command]]:
        """Yield each command of the preset's timeline and of its scenes', with its key."""
        for index, command in enumerate(self.timeline):
            yield ("timeline", index), command
        for name, scene in self.scenes.items():
            for index, command in enumerate(scene.timeline):
                yield ("scenes", name, "timeline", index), command

    @cached_property
    def all_layers(self) -> dict[str, Layer]:
        """Return every layer by name. A layer exists if it is declared, or if anything feeds it."""
        plays = [command for _, command in self.commands() if isinstance(command, Play)]
        feeders: list[Any] = [*self.tracks, *self.instruments.values(), *plays]
        names = [*self.layers, *(feeder.layer for feeder in feeders if feeder.layer), MAIN]
        return {name: self.layers.get(name) or Layer() for name in dict.fromkeys(names)}

    def files(self) -> set[Path]:
        """Return every file on which the preset's sound depends."""
        others = [*self.use.values(), *filter(None, [vars(self)["_base"]])]
        own = {self.source.path, *_paths(self)}
        return {path for path in own if path}.union(*(other.files() for other in others))


def _paths(record: Record) -> Iterator[Path]:
    for leaf in record.leaves():
        if isinstance(leaf.value, Path):
            yield leaf.value
        elif isinstance(leaf.value, Signal):
            for term in terms(leaf.value):
                yield from _paths(term) if isinstance(term, Record) else ()
