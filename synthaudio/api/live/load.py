"""`Player.load` is both a number and a method, since released programs read it as a number."""

from collections.abc import Callable
from typing import Any, Self

from synthaudio.api.levels import Level
from synthaudio.api.sender import Source


class Load(float):
    """This is the share of time spent making sound. Calling it loads a level."""

    _load_level: Callable[[Any], Level]

    def __new__(cls, share: float, load_level: Callable[[Any], Level]) -> Self:
        load = super().__new__(cls, share)
        load._load_level = load_level
        return load

    def __call__(self, preset: Source) -> Level:
        return self._load_level(preset)

    def __reduce__(self) -> tuple[type[float], tuple[float]]:
        return float, (float(self),)
