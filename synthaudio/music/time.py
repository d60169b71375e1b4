"""Meters and times are read here, as exact numbers of quarter notes and beats."""

import re
from fractions import Fraction
from typing import Any, NamedTuple

from synthaudio.dsp.graph.musical import musical_length
from synthaudio.dsp.graph.node import LONGEST, NumberKind, When
from synthaudio.schema.errors import PresetError
from synthaudio.schema.kinds import LiteralNumber, Text, expected, keyword
from synthaudio.schema.record import Schema

TEMPO_SPAN = (4, 2000)
_SECONDS = LiteralNumber(0, LONGEST, unit="s")


class Meter(NamedTuple):
    """A meter is a time signature. Its lengths are in quarter notes."""

    beats: int
    unit: int

    @property
    def beat(self) -> Fraction:
        return Fraction(4, self.unit)

    @property
    def bar(self) -> Fraction:
        return Fraction(4 * self.beats, self.unit)

    def __str__(self) -> str:
        return f"{self.beats}/{self.unit}"


class MeterKind(Text):
    """The value is a time signature, such as "7/8"."""

    def read(self, value: Any) -> Any:
        match = re.fullmatch(r"\s*([1-9][0-9]?)\s*/\s*(1|2|4|8|16|32|64)\s*", str(value))
        if not match:
            raise expected('a meter such as "4/4" or "7/8"', value)
        return Meter(int(match[1]), int(match[2]))


class BarBeat(NamedTuple):
    """A time is given as a bar and a beat, which both count from 1."""

    bar: int
    beat: Fraction

    def __str__(self) -> str:
        return f"{self.bar}:{float(self.beat):.15g}"


class Time(NumberKind):
    """The value is a time, written in seconds or as "bar:beat"."""

    def __init__(self) -> None:
        super().__init__(When.FIXED, (0, LONGEST), "s")

    def read(self, value: Any) -> Any:
        if isinstance(value, BarBeat):
            return value
        if not isinstance(value, str) or ":" not in value:
            return super().read(value)
        match = re.fullmatch(r"\s*([0-9]{1,6})\s*:\s*([0-9]{1,3}(?:\.[0-9]{1,20})?)\s*", value)
        if not match:
            raise expected('seconds, or a bar and beat such as "3:1"', value)
        time = BarBeat(int(match[1]), Fraction(match[2]))
        if time.bar < 1 or time.beat < 1:
            raise PresetError(f'"{value}" is before the start: bars and beats count from 1')
        return time

    def describe(self) -> str:
        return 'seconds or `"bar:beat"`'


class Beats(NamedTuple):
    """A musical length is a number of beats, or of bars."""

    number: float
    are_bars: bool

    def __str__(self) -> str:
        return f"{self.number:.17g} {'bars' if self.are_bars else 'beats'}"


class Duration(NumberKind):
    """The value is a length in seconds, or a musical one such as "2 bars"."""

    def __init__(self) -> None:
        super().__init__(When.FIXED, (0, LONGEST), "s")

    def read(self, value: Any) -> Any:
        length = value if isinstance(value, Beats) else musical_length(value)
        return Beats(*length) if length else super().read(value)

    def describe(self) -> str:
        return 'seconds, or such as `"2 bars"`'


_QUANTA = {"now": "now", "beat": Beats(1.0, False), "bar": Beats(1.0, True)}


def is_quantum(value: object) -> bool:
    return isinstance(value, str) and (keyword(value) in _QUANTA or bool(musical_length(value)))


class Quantum(Text):
    """The value says what to wait for: nothing, or the next multiple of so many beats or bars."""

    def read(self, value: Any) -> Any:
        if isinstance(value, Beats):
            return value
        if not is_quantum(value):
            raise expected(self.describe().replace("`", ""), value)
        if not (length := musical_length(value)):
            return _QUANTA[keyword(value)]
        if length[0] < 1 / 64:
            raise PresetError(f'"{value}" is too short to wait for; write "now"')
        return Beats(*length)

    def describe(self) -> str:
        return '`"now"`, `"beat"`, `"bar"`, or such as `"4 bars"`'


class Sync(Quantum):
    """The value is a quantum, a time, or the word "transition"."""

    def read(self, value: Any) -> Any:
        if isinstance(value, float | int):
            return _SECONDS.read(value)
        if isinstance(value, BarBeat) or (isinstance(value, str) and ":" in value):
            return Time().read(value)
        return value if isinstance(value, str) and value == "transition" else super().read(value)

    def schema(self, definitions: Schema) -> Schema:
        return {"anyOf": [super().schema(definitions), _SECONDS.schema(definitions)]}

    def describe(self) -> str:
        return f'`"transition"`, seconds, `"bar:beat"`, {super().describe()}'
