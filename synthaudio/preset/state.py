"""A state is where a piece has got to, as plain data for a saved game. Version 1 is declared here.

Musical times in it are exact fractions, written as text, so that nothing is lost in JSON.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any

from synthaudio.dsp.graph.musical import musical_length
from synthaudio.music.time import TEMPO_SPAN, Beats, Meter, MeterKind
from synthaudio.schema.errors import Mistakes, PresetError, at_key, unknown
from synthaudio.schema.kinds import (
    Choice,
    Flag,
    ListOf,
    LiteralNumber,
    Nested,
    TableOf,
    Text,
    expected,
)
from synthaudio.schema.record import Record, Schema, field

VERSION = 1
WAITS, ASKERS = ("time", "quantum", "transition", "bridge"), ("game", "timeline", "scene")
_LATEST = 2**24  # quarter notes
_ROUNDING = Fraction(1, 64)
_MANY = 2**16


class Exact(Text):
    """The value is a fraction, written as text."""

    def read(self, value: Any) -> Any:
        if not re.fullmatch("[0-9]{1,40}(/[1-9][0-9]{0,40})?", str(value)[:100]):
            raise expected('a fraction such as "7/2"', value)
        if (number := Fraction(str(value))) > _LATEST:
            raise PresetError(f"{value} is out of range; use at most {_LATEST:,}")
        return number


class FadeLength(LiteralNumber):
    """The value is a length in seconds, or a musical one such as "2 bars"."""

    def read(self, value: Any) -> Any:
        length = value if isinstance(value, Beats) else musical_length(value)
        return Beats(*length) if length else super().read(value)

    def schema(self, definitions: Schema) -> Schema:
        return {"type": ["number", "string"]}


_EXACT, _TEMPO = Exact(), LiteralNumber(*TEMPO_SPAN)
_BAR, _SECONDS = LiteralNumber(1, 999_999, whole=True), LiteralNumber(0, 1e8, unit="s")
_GAIN, _COUNT = LiteralNumber(0, 16), LiteralNumber(0, 2**40, whole=True)
_VALUES = TableOf(LiteralNumber(), _MANY)


class Moment(Record):
    """A moment is a bar, and the beats since it began."""

    bar: int = field(_BAR, "The bar")
    beats: Fraction = field(_EXACT, "The beats since it began")


class Due(Record):
    """A due time is a bar and beat, a position, or a number of seconds from now."""

    time: Moment | None = field(Nested(Moment), "A bar and beat", None)
    position: Fraction | None = field(_EXACT, "Or the quarter notes since the start", None)
    seconds: float | None = field(_SECONDS, "Or the time that is left", None)

    def check(self) -> None:
        if len(self.given) != 1:
            raise PresetError(f"this needs exactly one of {', '.join(self.fields)}")


class ComingScene(Record):
    """A coming scene has been asked for, and is waiting for its time."""

    scene: str = field(Text(), "The scene")
    fade: float | Beats = field(FadeLength(0, 1e8, unit="s"), "Its fade")
    due: Due = field(Nested(Due), "The end of its present wait")
    waits_for: str = field(Choice(WAITS, "wait"), "What it is waiting for")
    asked_by: str = field(Choice(ASKERS, "asker"), "Who has asked")


class TempoRamp(Record):
    """A tempo ramp is the part of a gradual change of tempo that is still to come."""

    tempo: float = field(_TEMPO, "The tempo at its start")
    start: Fraction = field(_EXACT, "That position")
    end: Fraction = field(_EXACT, "The position of its end")


class TimelineState(Record):
    """A timeline's state says how far that timeline has come."""

    seconds: float = field(_SECONDS, "The time since it began")
    began: Moment = field(Nested(Moment), "Where that was")
    params: Mapping[str, float] = field(_VALUES, "Those of its times that have changed since")


class TrackState(Record):
    """A track's state says where its present pass began, and what it plays next."""

    origin: Fraction = field(_EXACT, "Where the track began, in quarter notes")
    start: Fraction = field(_EXACT, "Where the pass began")
    next_step: Fraction = field(_EXACT, "Where the next step is written")
    next_start: Fraction = field(_EXACT, "Where swing has put it")
    passes: int = field(_COUNT, "The passes before it")
    notes: int = field(_COUNT, "The notes before it")
    off_grid: bool = field(Flag(), "Whether swing counts from `origin`")
    meter: Meter = field(MeterKind(), "The meter in which the pass began")
    params: Mapping[str, float] = field(_VALUES, "Those that have changed since it was drawn")
    entry: Due | None = field(Nested(Due), "When it enters, if it has not yet", None)

    def check(self) -> None:
        if self.origin > self.start:
            raise PresetError("this lies after `start`").under("origin")


class Kept(Record):
    """The kept settings are those that the game has made, which a seek leaves alone."""

    scene: bool = field(Flag(), "Whether the scene is among them")
    tempo: bool = field(Flag(), "Whether the tempo is")
    faders: Sequence[str] = field(ListOf(Text(), 0, _MANY), "The layers whose faders are")
    params: Sequence[str] = field(ListOf(Text(), 0, _MANY), "The params that are")


class State(Record):
    """A state is what `state()` returns."""

    version: int = field(LiteralNumber(1, VERSION, whole=True), "The version of this format")
    preset: str = field(Text(), "The name of the preset")
    timeline: TimelineState = field(Nested(TimelineState), "The preset's timeline")
    scene: str | None = field(Text(), "The scene", None)
    scene_timeline: TimelineState = field(Nested(TimelineState), "The scene's timeline")
    coming: Sequence[ComingScene] = field(ListOf(Nested(ComingScene), 0, _MANY), "Scenes that wait")
    position: Fraction = field(_EXACT, "The quarter notes since the start")
    meter: Meter = field(MeterKind(), "The meter")
    bar_line: Fraction = field(_EXACT, "The position of the bar line at which it began")
    bar: int = field(_BAR, "The bar that begins there")
    phrase_bar: int = field(_BAR, "The bar from which multiples of bars count")
    last_meter: Meter = field(MeterKind(), "The meter before that line")
    next_meter: Meter | None = field(MeterKind(), "A meter that waits for the next bar", None)
    tempo: float = field(_TEMPO, "The tempo, or the one that a ramp is heading for")
    ramp: TempoRamp | None = field(Nested(TempoRamp), "That ramp", None)
    usual_tempo: float = field(_TEMPO, "The tempo outside scenes that have their own")
    tracks: Mapping[str, TrackState] = field(TableOf(Nested(TrackState)), "The tracks' places")
    params: Mapping[str, float] = field(_VALUES, "The params")
    levels: Mapping[str, Mapping[str, float]] = field(TableOf(_VALUES), "The params of levels")
    faders: Mapping[str, float] = field(TableOf(_GAIN), "The layers' faders")
    volumes: Mapping[str, float] = field(TableOf(_GAIN), "The layers' volumes")
    volume: float = field(_GAIN, "The volume of everything")
    kept: Kept = field(Nested(Kept), "What the game has set")

    def __init__(self, first: Any = None, /, **given: Any) -> None:
        if isinstance(version := given.get("version"), int) and version > VERSION:
            cause = f"this was saved by a newer synthaudio; this one reads version {VERSION}"
            raise PresetError(cause).under("version")
        super().__init__(first, **given)

    def check(self) -> None:
        # The position is that of a frame, so it may fall just short of a line on that frame.
        if self.bar_line > self.position + _ROUNDING:
            raise PresetError("this lies after `position`").under("bar_line")
        if self.ramp and abs(self.ramp.start - self.position) > 1:
            raise PresetError("this lies far from `position`").under("ramp", "start")

    def check_preset(self, name: str) -> None:
        if self.preset != name:
            theirs, ours = (f'"{n}"' if n else "an unnamed preset" for n in (self.preset, name))
            raise PresetError(f"this was saved from {theirs}, and not from {ours}").under("preset")

    def check_names(
        self, scenes: Collection[str], params: Collection[str], layers: Collection[str]
    ) -> None:
        """Raise if this names a scene, param or layer that the preset lacks. It may have more."""
        mistakes = Mistakes()
        if self.scene is not None and self.scene not in scenes:
            mistakes.add(unknown("scene", self.scene, scenes), "scene")
        for index, coming in enumerate(self.coming or ()):
            if coming and coming.scene is not None and coming.scene not in scenes:
                mistakes.add(unknown("scene", coming.scene, scenes), "coming", index, "scene")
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
    """The value is a saved state, from a file or from a game's own data."""

    def __init__(self) -> None:
        super().__init__(State)

    def read(self, value: Any) -> Any:
        return super().read(_with_text_keys(value))


def read_state(
    written: Any,
    preset: str,
    scenes: Collection[str],
    params: Collection[str],
    layers: Collection[str],
) -> State:
    """Check that a state is whole, and is of the preset that has this name and these parts."""
    with at_key("state"):
        state: State = StateKind().read(written)
        state.check_preset(preset)
        state.check_names(scenes, params, layers)
    return state


def _with_text_keys(value: Any, depth: int = 6) -> Any:
    """Return the data with every key as text. A game's tables may have keys of any type."""
    if isinstance(value, list) and depth:
        return [_with_text_keys(item, depth - 1) for item in value]
    if isinstance(value, Mapping) and depth:
        return {str(key): _with_text_keys(item, depth - 1) for key, item in value.items()}
    return value
