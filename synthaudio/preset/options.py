"""`Export` holds the options of rendering, from `[export]`, the command line or Python."""

from collections.abc import Mapping, Sequence
from typing import Any

from synthaudio.dsp.graph.node import SEED, fixed
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.pitch import Pitch
from synthaudio.music.time import TEMPO_SPAN
from synthaudio.preset.params import DottedTable
from synthaudio.schema.errors import Mistake, PresetError
from synthaudio.schema.kinds import Choice, Flag, ListOf, LiteralNumber, Text
from synthaudio.schema.record import Kind, Record, Schema, field

LONGEST_RENDER = 24 * 3600
MAX_VARIATIONS = 10_000
EXTENSIONS = ("wav", "flac", "ogg", "opus", "mp3")
GAME_ENGINES = {
    "godot": ("wav", "ogg", "mp3"),
    "unity": ("wav", "flac", "ogg", "mp3"),
    "unreal": EXTENSIONS,
}
RATE = LiteralNumber(8000, 384_000, unit="Hz", whole=True)
LOUDNESS = LiteralNumber(-60, 0, unit="LUFS")
TEMPO = fixed("Quarter notes a minute", 120, span=TEMPO_SPAN)
DURATION = fixed("How much of the tracks a file holds", None, "s", (0.001, LONGEST_RENDER))
BARS = fixed("The same, in bars", None, span=(0.001, 100_000))


def check_one_length(record: Record) -> None:
    if {"duration", "bars"} <= record.given.keys():
        raise PresetError(Mistake("give duration or bars, not both", ("bars",)))


class _ParamValues(DottedTable):
    """The value is a table of a number for each param."""

    def schema(self, definitions: Schema) -> Schema:
        return {"type": "object", "additionalProperties": {"type": ["number", "object"]}}


class _NumberOrText(Kind):
    """The value is a number, or the name of a note or a scene."""

    def read(self, value: Any) -> Any:
        return (Text() if isinstance(value, str) else LiteralNumber()).read(value)

    def schema(self, definitions: Schema) -> Schema:
        return {"type": ["number", "string"]}

    def describe(self) -> str:
        return "number or name"


class _Matrix(DottedTable):
    """The value is a table of a list of values for each param, or for `note` or `scene`."""

    def __init__(self) -> None:
        super().__init__(ListOf(_NumberOrText(), 1, MAX_VARIATIONS), 32)

    def schema(self, definitions: Schema) -> Schema:
        values = {"anyOf": [self.item.schema(definitions), {"type": "object"}]}
        return {"type": "object", "additionalProperties": values}


class _Variations(LiteralNumber):
    """The value is a count, or false for none."""

    def read(self, value: Any) -> Any:
        return value if value is False else super().read(value)

    def schema(self, definitions: Schema) -> Schema:
        return {"anyOf": [super().schema(definitions), {"const": False}]}


class _Extension(Choice):
    """The value is a format's extension, with or without its dot."""

    def read(self, value: Any) -> str:
        return super().read(value.strip().removeprefix(".") if isinstance(value, str) else value)


class Export(Record):
    """The table holds defaults for `synthaudio render`. Flags win, and it is never inherited."""

    set: Mapping[str, float] = field(_ParamValues(LiteralNumber()), "Values for params", {})
    seed: int | None = field(SEED, "In place of the preset's", None)
    note: Number | None = field(Pitch(), "Transposes from the first instrument's pitch", None)
    scene: str | None = field(Text(), "The scene to start in", None)
    duration: Number | None = DURATION
    bars: Number | None = BARS
    rate: int = field(RATE, "Samples a second", 48_000)
    channels: int | None = field(
        LiteralNumber(1, 2, whole=True), "By default mono unless something is stereo", None
    )
    bits: int = field(LiteralNumber(whole=True), "16, 24, or 32 for float", 16)
    peak: float | None = field(
        LiteralNumber(-120, 0, unit="dBFS"),
        "Scales the sound to this peak; with `loudness`, the true-peak ceiling (-1)",
        None,
    )
    loudness: float | None = field(LOUDNESS, "Scales the sound to this (ITU-R BS.1770)", None)
    quality: float = field(LiteralNumber(0, 10), "The encoding quality of OGG, Opus and MP3", 6)
    loop: bool = field(Flag(), "Make a seamless loop", False)
    stems: bool = field(Flag(), "Also write a file for each layer that feeds the master", False)
    variations: int | None = field(
        _Variations(1, MAX_VARIATIONS, whole=True),
        "Write this many variations, each with the next seed; `false` for none",
        None,
    )
    extension: str = field(_Extension(EXTENSIONS, "extension"), "The format for `build`", "wav")
    limit: bool = field(Flag(), "Limit the peaks, if `loudness` cannot be reached otherwise", False)
    parts: bool = field(Flag(), "Write a held sound as a start, a loop and an end", False)
    matrix: Mapping[str, Sequence[float | str]] = field(
        _Matrix(), "Lists for params, `note` and `scene`: each combination gets its files", {}
    )
    name: str | None = field(Text(), 'How files are named: "sfx_{name}_{weight}_{n:02}"', None)
    engine: str | None = field(
        Choice(GAME_ENGINES, "game engine"), "The game engine in which the files must loop", None
    )

    def check(self) -> None:
        check_one_length(self)
        if self.bits not in (16, 24, 32):
            raise PresetError(Mistake(f"expected 16, 24 or 32, not {self.bits}", ("bits",)))

    def seed_or(self, usual: int) -> int:
        return usual if self.seed is None else self.seed

    def overridden(self, **options: Any) -> "Export":
        """Return a copy with these options changed.

        Giving a length clears both `duration` and `bars`, and giving a level clears both `peak` and
        `loudness`. A param, note or scene that is given becomes the matrix's only value for it.
        """
        given = Export(**options).given
        for pair in (("duration", "bars"), ("peak", "loudness")):
            if given.keys() & pair:
                given = dict.fromkeys(pair) | given
        if given.get("peak") is not None and given["loudness"] is None:
            given = {"limit": None} | given
        chosen = {key: options[key] for key in ("note", "scene") if key in given}
        chosen |= given.get("set", {})
        if "matrix" not in given and (keys := chosen.keys() & self.matrix.keys()):
            given["matrix"] = {**self.matrix, **{key: [chosen[key]] for key in keys}}
        return self.replace(**given | {"set": {**self.set, **given.get("set", {})}})
