"""Params are saved here, so that what was worked out from them can be worked out again later."""

import math

from synthaudio.runtime.core.controls import FIRST_PARAM, Own
from synthaudio.runtime.core.formula import Params
from synthaudio.runtime.core.ramp import Ramp


class SavedParams:
    """These are the values that the params had when a track's pass or a timeline began."""

    values: list[float]
    _params: Params

    def __init__(self, params: Params) -> None:
        self._params = params
        self.values = []

    def save(self, count: int) -> None:
        """Save the present values of the first `count` params."""
        self.values.clear()
        for control in range(FIRST_PARAM, FIRST_PARAM + count):
            self.values.append(self._params.ramps[control].at(self._params.frame))

    def amend(self, saved: list[float]) -> None:
        """Replace the values with a snapshot's, except where those are NaN."""
        for index in range(min(len(saved), len(self.values))):
            if not math.isnan(saved[index]):
                self.values[index] = saved[index]

    def apply(self) -> None:
        """Have formulas read these values, until `unapply`."""
        for index, value in enumerate(self.values):
            self._params.own.append(Own(FIRST_PARAM + index, Ramp(value)))

    def unapply(self) -> None:
        self._params.own.clear()
