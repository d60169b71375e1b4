"""`Contents` declares the top-level keys of a preset, apart from how its files are loaded."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from synthaudio.dsp.graph.modules import Module
from synthaudio.dsp.graph.node import MODULE_SCOPE, SEED
from synthaudio.dsp.graph.signal import Number, Signal, terms
from synthaudio.music.harmony import Chords, Progression
from synthaudio.music.notation import Notes
from synthaudio.music.patterns import Pattern
from synthaudio.music.time import Meter, MeterKind
from synthaudio.preset.arrangement import MAIN, Layer, Master, Scene, Track, Transition
from synthaudio.preset.commands import TIMELINE, Command, Play
from synthaudio.preset.instrument import Instrument
from synthaudio.preset.options import BARS, DURATION, TEMPO, Export
from synthaudio.preset.params import Param, Params, all_knobs
from synthaudio.preset.source import SourceFile
from synthaudio.preset.uses import Rules, Uses
from synthaudio.schema.errors import KeyPath, Mistakes, PresetError
from synthaudio.schema.kinds import (
    Flag,
    ListOf,
    LiteralNumber,
    Nested,
    TableOf,
    Text,
    normalize_name,
)
from synthaudio.schema.record import Kind, Record, field

FORMAT = 1
MAX_TRACKS = 1024


class Used(NamedTuple):
    """This is a preset that is used, directly or through another, with the rules for playing it.

    `owner` is the alias in the outermost preset's `use` through which it comes.
    """

    preset: "Contents"
    rules: Rules
    owner: str
    layer: str | None


class _AsWritten(Kind):
    """The value is kept unread."""

    def read(self, value: Any) -> Any:
        return value


class _Modules(TableOf):
    """The value is a table of modules. The scope reads them, as they may use one another."""

    def __init__(self) -> None:
        super().__init__(Nested(Module), 256)

    def read(self, value: Any) -> dict[str, Any]:
        modules, mistakes = TableOf(_AsWritten(), self.most).read(value), Mistakes()
        for name in modules:
            modules[name] = None
            with mistakes.at(name):
                modules[name] = MODULE_SCOPE.get().module(name)
        mistakes.raise_if_any(salvaged=modules)
        return modules


class Contents(Record):
    """This base class of `Preset` holds all that the checks and the engine need of a preset."""

    source: SourceFile
    # `Preset` declares these keys, as reading them may open files.
    use: Uses[Self]
    levels: Mapping[str, Path]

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
    modules: Mapping[str, Module] = field(_Modules(), "Pieces of graph, by name", {})
    library: bool = field(Flag(), "A preset that uses this one gets only its modules", False)
    phrases: Mapping[str, Pattern] = field(TableOf(Notes()), "Notes that `$name` inserts", {})
    tracks: Sequence[Track] = field(
        ListOf(Nested(Track), 0, MAX_TRACKS), "They all play together", []
    )
    layers: Mapping[str, Layer] = field(TableOf(Nested(Layer), 128), "By name", {})
    scenes: Mapping[str, Scene] = field(TableOf(Nested(Scene)), "By name", {})
    transitions: Sequence[Transition] = field(
        ListOf(Nested(Transition), 0, 1024), "The first that matches is followed", []
    )
    master: Master = field(Nested(Master), "The last bus", {})
    timeline: Sequence[Command] = field(TIMELINE, "Commands, each with its `at`", [])
    requests: Sequence[Command] = field(
        TIMELINE, "Commands as if from a game: no seek moves them", []
    )
    virtual: bool = field(Flag(), "Skip voices that cannot be heard in a file, as in a game", False)
    orchestra: bool = field(
        Flag(), "Play MIDI files that it extends or uses on the orchestra", False
    )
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

    @cached_property
    def all_uses(self) -> dict[str, Used]:
        """Return the presets that this one uses, and under dotted names those that they use."""
        entries = self.use.entries
        found = {a: Used(used, entries[a], a, entries[a].layer) for a, used in self.use.items()}
        for owner, used in self.use.items():
            for alias, inner in used.use.items():
                if alias not in used.instruments and f"{owner}.{alias}" not in self.instruments:
                    rules = used.use.entries[alias]
                    deep = Used(inner, rules, owner, rules.layer or entries[owner].layer)
                    found.setdefault(f"{owner}.{alias}", deep)
        return found

    def buses(self) -> dict[KeyPath, Master | Layer | Instrument]:
        """Return the master, the layers and the instruments, which can all have effects, by key."""
        buses: dict[KeyPath, Master | Layer | Instrument] = {("master",): self.master}
        buses |= {("layers", name): layer for name, layer in self.layers.items()}
        return buses | {("instruments", name): each for name, each in self.instruments.items()}

    def commands(self) -> Iterator[tuple[KeyPath, Command]]:
        """Yield each command of the preset's timeline and of its scenes', with its key."""
        for index, command in enumerate(self.timeline):
            yield ("timeline", index), command
        for index, command in enumerate(self.requests):
            yield ("requests", index), command
        for name, scene in self.scenes.items():
            for index, command in enumerate(scene.timeline):
                yield ("scenes", name, "timeline", index), command

    @cached_property
    def all_layers(self) -> dict[str, Layer]:
        """Return every layer by name. A layer exists if it is declared, or if anything feeds it."""
        plays = [command for _, command in self.commands() if isinstance(command, Play)]
        feeders: list[Any] = [*self.tracks, *self.instruments.values(), *plays]
        feeders += self.use.entries.values()
        names = [*self.layers, *(feeder.layer for feeder in feeders if feeder.layer), MAIN]
        return {name: self.layers.get(name) or Layer() for name in dict.fromkeys(names)}

    @property
    def top_layers(self) -> list[str]:
        """Return the layers that feed the master."""
        return [name for name, layer in self.all_layers.items() if not layer.output]

    def files(self) -> set[Path]:
        """Return every file on which the preset's sound depends."""
        return set(self.files_in_order())

    def files_in_order(self) -> Iterator[Path]:
        """Yield a file each time that it is named, so that the order says which is read where."""
        yield from filter(None, [self.source.path, *(e.file for e in self.use.entries.values())])
        yield from _files_in(self)
        if base := vars(self)["_base"]:
            yield from base.files_in_order()


def _files_in(record: Record) -> Iterator[Path]:
    for leaf in record.leaves():
        for value in terms(leaf.value) if isinstance(leaf.value, Signal) else [leaf.value]:
            if isinstance(value, Path):
                yield value
            elif isinstance(value, Contents):
                yield from value.files_in_order()
            elif isinstance(value, Record):
                yield from _files_in(value)
