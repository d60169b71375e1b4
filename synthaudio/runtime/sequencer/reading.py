"""A reading keeps the params as they were, so that what was worked out from them can be redone."""

import math

from synthaudio.runtime.core.controls import FIRST_PARAM, Own
from synthaudio.runtime.core.formula import Params
from synthaudio.runtime.core.ramp import Ramp


class Reading:
    values: list[float]
    _params: Params

    def __init__(self, params: Params) -> None:
        self._params = params
        self.values = []

    def take(self, count: int) -> None:
        """Keep the present values of so many params."""
        self.values.clear()
        for control in range(FIRST_PARAM, FIRST_PARAM + count):
            self.values.append(self._params.ramps[control].at(self._params.frame))

    def amend(self, saved: list[float]) -> None:
        """Take over those of a snapshot's values that are not NaN."""
        for index in range(min(len(saved), len(self.values))):
            if not math.isnan(saved[index]):
                self.values[index] = saved[index]

    def apply(self) -> None:
        """Have formulas read these values, until `lift`."""
        for index, value in enumerate(self.values):
            self._params.own.append(Own(FIRST_PARAM + index, Ramp(value)))

    def lift(self) -> None:
        self._params.own.clear()
