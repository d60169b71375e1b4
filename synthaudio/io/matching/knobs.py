"""A knob is a param with a range, which a search turns from 0 to 1."""

import math
from collections.abc import Collection
from typing import NamedTuple

from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.params import Param
from synthaudio.schema.errors import PresetError

_WIDE = 5  # max over min, from which a knob turns by ratios, as for a pitch or a time


class Knob(NamedTuple):
    """A knob maps a turn from 0 to 1 onto the range of a param."""

    name: str
    param: Param

    def value(self, turn: float) -> float:
        low, high = self.param.min, self.param.max
        value = low * (high / low) ** turn if self._is_wide else low + (high - low) * turn
        return self.param.limit(float(f"{value:.7g}"))

    def turn(self, value: float) -> float:
        low, high = self.param.min, self.param.max
        return math.log(value / low, high / low) if self._is_wide else (value - low) / (high - low)

    def roundings(self, value: float) -> list[float]:
        """Return a value to more and more decimal places, from the size of the whole range."""
        first = -math.floor(math.log10(self.param.max - self.param.min))
        # Adding 0 turns -0.0 into 0.0.
        return [self.param.limit(round(value, first + more) + 0.0) for more in range(8)]

    @property
    def _is_wide(self) -> bool:
        return 0 < _WIDE * self.param.min <= self.param.max


def knobs_of(preset: Preset, held: Collection[str]) -> list[Knob]:
    """Return the params that have a range and are not held. Raises if there are none."""
    ranged = [
        Knob(name, param)
        for name, param in preset.knobs.items()
        if {"min", "max"} <= param.given.keys() and param.min < param.max
    ]
    if free := [knob for knob in ranged if knob.name not in held]:
        return free
    with preset.locating_errors("params"):
        if ranged:
            raise PresetError("--set holds every param that has a range, so none is left to turn")
        name = next(iter(preset.knobs), "size")
        raise PresetError(
            "no param has a range, so there is nothing to turn; give one a `min` and a `max`,"
            f" as in {name} = {{ default = 0.5, min = 0, max = 1 }}"
        )
