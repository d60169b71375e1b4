"""A whole preset."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from synthaudio.graph.node import SEED
from synthaudio.graph.signal import Number
from synthaudio.music.clock import Meter, MeterKind
from synthaudio.music.harmony import Chords, Progression
from synthaudio.music.notation import Notes
from synthaudio.music.patterns import Pattern
from synthaudio.preset.arrangement import MAIN, Layer, Master, Scene, Track
from synthaudio.preset.commands import TIMELINE, Command, Play
from synthaudio.preset.inheritance import extended
from synthaudio.preset.instrument import Instrument
from synthaudio.preset.options import BARS, DURATION, TEMPO, Export, check_one_length
from synthaudio.preset.params import Param, Params, all_knobs, dotted
from synthaudio.preset.source import Source
from synthaudio.spec.errors import KeyPath, PresetError, at_key
from synthaudio.spec.kinds import ListOf, Nested, Plain, TableOf, Text, expected, tidy
from synthaudio.spec.record import Record, Schema, field

FORMAT = 1
MAX_USES = 128
MAX_TRACKS = 1024


class _Other(Text):
    """Another preset, by bundled name or by path."""

    def read(self, value: Any) -> Any:
        from synthaudio.preset.loader import load

        if not isinstance(value, str | os.PathLike | Preset):
            raise expected("a preset's name or path in quotes", value)
        return load(value)

    def describe(self) -> str:
        return "preset"


class _Uses(TableOf):
    def __init__(self) -> None:
        super().__init__(_Other(), MAX_USES)

    def read(self, value: Any) -> dict[str, Any]:
        if isinstance(value, Mapping):
            return super().read(value)
        uses: dict[str, Preset] = {}
        for index, preset in enumerate(ListOf(self.item, 0, MAX_USES).read(value)):
            with at_key(index):
                if not preset.name:
                    raise PresetError(
                        "this preset has no name; give `use` a table of alias = preset"
                    )
                if uses.setdefault(preset.name, preset).source.path != preset.source.path:
                    raise PresetError(
                        f'two are called "{preset.name}"; use a table of alias = source'
                    )
        return uses

    def schema(self, definitions: Schema) -> Schema:
        return {"anyOf": [ListOf(self.item).schema(definitions), super().schema(definitions)]}

    def describe(self) -> str:
        return "list of presets, or table of alias = preset"


class Preset(Record):
    """A sound or a piece of music. Its keywords are the keys of a preset file."""

    description: str = field(Text(), "One line for `list`", "")
    category: str = field(Text(), "The heading under which `list` puts it", "")
    format: int = field(Plain(1, FORMAT, whole=True), "The version of the preset format", 1)
    seed: int = field(SEED, "The seed of all chance", 0)
    extends: "Preset | None" = field(
        _Other(), "A preset to start from: tables merge, lists replace", None
    )
    use: "Mapping[str, Preset]" = field(_Uses(), "Other presets to play", [])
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

    def __init__(self, first: Any = None, /, **given: Any) -> None:
        newer = given.get("format")
        if isinstance(newer, int | float) and newer > FORMAT:
            cause = f"this needs a newer synthaudio, as this one reads format {FORMAT}; upgrade it"
            raise PresetError(cause).under("format")
        if isinstance(given.get("params"), Mapping):
            given["params"] = dict(dotted(given["params"]))
        with at_key("extends"):
            base = _Other().read(given["extends"]) if given.get("extends") is not None else None
        written = {key: value for key, value in given.items() if key != "extends"}
        if base:
            written = extended(vars(base)["_written"], written)
        vars(self).update(_written=written, _base=base, source=Source())
        super().__init__(first, **written)

    source: Source

    def check(self) -> None:
        from synthaudio.preset.references import check_references

        check_one_length(self)
        check_references(self)

    def replace(self, **changes: Any) -> "Preset":
        copy = Preset(**{**vars(self)["_written"], **changes})
        vars(copy).update(source=self.source, _base=vars(self)["_base"])
        return copy

    @property
    def name(self) -> str:
        """Its file's name without the extension; empty for one built in Python."""
        return tidy(self.source.path.stem) if self.source.path else ""

    @contextmanager
    def blamed(self, *path: str | int) -> Iterator[None]:
        """Give mistakes that are found in here this preset's file and their line."""
        try:
            yield
        except PresetError as error:
            raise self.source.locate(error.under(*path)) from None

    @cached_property
    def knobs(self) -> dict[str, Param]:
        """Its own params, and those of the presets it uses under their dotted names."""
        return all_knobs(self.params, {alias: used.knobs for alias, used in self.use.items()})

    def commands(self) -> Iterator[tuple[KeyPath, Command]]:
        """Those of its timeline and of its scenes'."""
        for index, command in enumerate(self.timeline):
            yield ("timeline", index), command
        for name, scene in self.scenes.items():
            for index, command in enumerate(scene.timeline):
                yield ("scenes", name, "timeline", index), command

    @cached_property
    def all_layers(self) -> dict[str, Layer]:
        """A layer exists if it is declared, or if something feeds it."""
        plays = [command for _, command in self.commands() if isinstance(command, Play)]
        feeders: list[Any] = [*self.tracks, *self.instruments.values(), *plays]
        names = [*self.layers, *(feeder.layer for feeder in feeders if feeder.layer), MAIN]
        return {name: self.layers.get(name) or Layer() for name in dict.fromkeys(names)}

    def files(self) -> set[Path]:
        """Every file on which its sound depends."""
        others = [*self.use.values(), *filter(None, [vars(self)["_base"]])]
        own = {self.source.path, *_paths(self)}
        return {path for path in own if path}.union(*(other.files() for other in others))


def _paths(record: Record) -> Iterator[Path]:
    from synthaudio.graph.signal import Signal, terms

    for leaf in record.leaves():
        if isinstance(leaf.value, Path):
            yield leaf.value
        elif isinstance(leaf.value, Signal):
            for term in terms(leaf.value):
                yield from _paths(term) if isinstance(term, Record) else ()
