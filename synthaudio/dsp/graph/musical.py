"""A time in a node or an effect may be written in beats or bars, and then follows the tempo."""

import re
from typing import Any

from synthaudio.dsp.graph.node import NumberKind, When
from synthaudio.dsp.graph.signal import Call, Name
from synthaudio.schema.errors import PresetError

BEAT, BAR = "#beat", "#bar"  # their lengths in seconds. No param's name can begin with #
_MOST = 4096
_SLOWEST_BEAT = 2  # seconds, as at a tempo of 30
_LENGTH = re.compile(
    r"(?i)\s*(?:([0-9]{1,9}\.?[0-9]{0,20}|\.[0-9]{1,20})(?:\s*/\s*([1-9][0-9]{0,3}))?)"
    r"\s*(beat|bar)s?\s*"
)


def musical_length(value: object) -> tuple[float, bool] | None:
    """Read a length such as "2 bars" or "3/4 beat" as a number, and whether it counts bars."""
    if not (match := isinstance(value, str) and _LENGTH.fullmatch(value)):
        return None
    number = float(match[1]) / int(match[2] or 1)
    if number > _MOST:
        raise PresetError(f'"{value}" is too long; use {_MOST:,} beats or bars at most')
    return number, match[3].lower() == "bar"


class MusicalTime(Call):
    def __init__(self, number: float, are_bars: bool) -> None:
        super().__init__("*", (number, Name(BAR if are_bars else BEAT)))
        self._length = number, are_bars
        self.text = f"{number:.15g} {'bars' if are_bars else 'beats'}"

    def __reduce__(self) -> tuple[Any, ...]:
        return MusicalTime, self._length

    @property
    def longest(self) -> float:
        """Return the seconds that it takes in four slow beats to the bar."""
        number, are_bars = self._length
        return number * _SLOWEST_BEAT * (4 if are_bars else 1)


class DelayTime(NumberKind):
    """The value is a moving number of seconds, or a length in beats or bars."""

    def __init__(self, longest: float) -> None:
        super().__init__(When.LIVE, (0, longest), "s")

    def read(self, value: Any) -> Any:
        length = musical_length(value)
        return MusicalTime(*length) if length else super().read(value)

    def describe(self) -> str:
        return f'{self.span()}, or such as `"0.75 beats"`'
