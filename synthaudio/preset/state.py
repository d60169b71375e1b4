"""A state is where a piece has got to, as plain data for a saved game. Version 1 is declared here.

Musical times in it are exact fractions, written as text, so that nothing is lost in JSON.
"""

import re
from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import Any

from synthaudio.music.time import TEMPO_SPAN, Meter, MeterKind
from synthaudio.schema.errors import Mistakes, PresetError, unknown
from synthaudio.schema.kinds import LiteralNumber, Nested, TableOf, Text, expected
from synthaudio.schema.record import Record, field

VERSION = 1
_LATEST = 2**24  # quarter notes
_MANY = 2**16


class _Exact(Text):
    def read(self, value: Any) -> Any:
        if not re.fullmatch("[0-9]{1,40}(/[1-9][0-9]{0,40})?", str(value)):
            raise expected('a fraction such as "7/2"', value)
        if (number := Fraction(str(value))) > _LATEST:
            raise PresetError(f"{value} is out of range; use at most {_LATEST:,}")
        return number


_EXACT, _TEMPO = _Exact(), LiteralNumber(*TEMPO_SPAN)
_BAR, _SECONDS = LiteralNumber(1, 999_999, whole=True), LiteralNumber(0, 1e8, unit="s")
_GAIN = LiteralNumber(0, 16)
_VALUES = TableOf(LiteralNumber(), _MANY)


class Moment(Record):
    """A moment is a bar, and the beats since it began."""

    bar: int = field(_BAR, "The bar")
    beats: Fraction = field(_EXACT, "The beats since it began")


class TrackState(Record):
    """This marks the start of a track's present pass."""

    origin: Fraction = field(_EXACT, "Where the track began, in quarter notes")
    start: Fraction = field(_EXACT, "Where the pass began")
    passes: int = field(LiteralNumber(-1, 2**40, whole=True), "The passes before it")
    notes: int = field(LiteralNumber(0, 2**40, whole=True), "The notes before it")


class State(Record):
    """A state is what `state()` returns."""

    version: int = field(LiteralNumber(1, VERSION, whole=True), "The version of this format")
    preset: str = field(Text(), "The name of the preset")
    scene: str | None = field(Text(), "The scene", None)
    scene_seconds: float = field(_SECONDS, "The time since the scene was entered")
    scene_entered: Moment = field(Nested(Moment), "When that was")
    next_scene: str | None = field(Text(), "A scene that has been asked for", None)
    next_due: Moment | None = field(Nested(Moment), "When it is due, if that is set", None)
    position: Fraction = field(_EXACT, "The quarter notes since the start")
    seconds: float = field(_SECONDS, "The seconds since the start")
    meter: Meter = field(MeterKind(), "The meter")
    bar_line: Fraction = field(_EXACT, "The position of a bar line in that meter")
    bar: int = field(_BAR, "The bar that begins there")
    phrase_bar: int = field(_BAR, "The bar from which multiples of bars count")
    tempo: float = field(_TEMPO, "The tempo")
    tempo_goal: float = field(_TEMPO, "The tempo that it is heading for")
    tempo_until: Fraction = field(_EXACT, "The position at which it gets there")
    usual_tempo: float = field(_TEMPO, "The tempo outside scenes that have their own")
    tracks: Mapping[str, TrackState] = field(TableOf(Nested(TrackState)), "The tracks' places")
    params: Mapping[str, float] = field(_VALUES, "The params")
    levels: Mapping[str, Mapping[str, float]] = field(TableOf(_VALUES), "The params of levels")
    faders: Mapping[str, float] = field(TableOf(_GAIN), "The layers' faders")
    volumes: Mapping[str, float] = field(TableOf(_GAIN), "The layers' volumes")
    volume: float = field(_GAIN, "The volume of everything")

    def __init__(self, first: Any = None, /, **given: Any) -> None:
        if isinstance(version := given.get("version"), int) and version > VERSION:
            cause = (
                f"a newer synthaudio saved this, as this one reads version {VERSION}; upgrade it"
            )
            raise PresetError(cause).under("version")
        super().__init__(first, **given)

    def check(self) -> None:
        if self.bar_line > self.position:
            raise PresetError("this lies after `position`").under("bar_line")

    def check_names(
        self, scenes: Collection[str], params: Collection[str], layers: Collection[str]
    ) -> None:
        """What a preset has gained since is no mistake, but what it lacks is."""
        mistakes = Mistakes()
        for key, scene in (("scene", self.scene), ("next_scene", self.next_scene)):
            if scene is not None and scene not in scenes:
                mistakes.add(unknown("scene", scene, scenes), key)
        tables = (
            ("params", "param", params),
            ("faders", "layer", layers),
            ("volumes", "layer", layers),
        )
        for key, what, known in tables:
            for name in getattr(self, key) or ():
                if name not in known:
                    mistakes.add(unknown(what, name, known), key, name)
        mistakes.raise_if_any()


class StateKind(Nested):
    def __init__(self) -> None:
        super().__init__(State)

    def read(self, value: Any) -> Any:
        return super().read(_with_text_keys(value))


def _with_text_keys(value: Any, depth: int = 3) -> Any:
    if not isinstance(value, Mapping) or not depth:
        return value
    return {str(key): _with_text_keys(item, depth - 1) for key, item in value.items()}
