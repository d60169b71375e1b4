"""Automation curves hold a value over a whole performance, to be sampled as controller moves."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from synthaudio.dsp.graph.node import current
from synthaudio.dsp.graph.signal import names_in
from synthaudio.runtime.core.ramp import SHORTEST_FADE, Ramp
from synthaudio.schema.record import Record

RATE = 48_000
_JUMP = round(SHORTEST_FADE * RATE)  # a fade that is only there to avoid a click
_FINEST = RATE // 100
_MOST_SAMPLES = 256  # of one fade: twice the values that a controller has


class Curve:
    """A curve is a sequence of linear ramps, each of which takes over from the last."""

    def __init__(self, value: float) -> None:
        self._starts, self._ramps = [0], [Ramp(value)]

    def follow(self, frame: int, ramp: Ramp) -> None:
        ramp = ramp if ramp.slope and ramp.until - frame > _JUMP else Ramp(ramp.to)
        index = bisect_right(self._starts, frame)
        if ramp != self._ramps[index - 1]:
            self._starts.insert(index, frame)
            self._ramps.insert(index, ramp)

    def glide(self, frame: int, to: float, until: int) -> None:
        self.follow(frame, Ramp(self.at(frame)).toward(to, frame, until))

    def at(self, frame: int) -> float:
        return self._ramps[bisect_right(self._starts, frame) - 1].at(frame)

    def frames(self) -> Iterator[int]:
        """Yield the frames at which the curve should be sampled."""
        for index, (start, ramp) in enumerate(zip(self._starts, self._ramps, strict=True)):
            yield start
            if ramp.slope:
                end = min([ramp.until, *self._starts[index + 1 : index + 2]])
                yield from range(start, end, max(_FINEST, (end - start) // _MOST_SAMPLES))
                yield end


class FieldCurve(NamedTuple):
    """The curve gives the value of a record's field, as its expression follows the params."""

    record: Record
    name: str
    params: Mapping[str, Curve]

    def at(self, frame: int) -> float:
        values = {name: curve.at(frame) for name, curve in self._inputs().items()}
        return float(current(self.record, self.name, values))

    def frames(self) -> Iterator[int]:
        for curve in self._inputs().values():
            yield from curve.frames()

    def _inputs(self) -> dict[str, Curve]:
        names = names_in(getattr(self.record, self.name))
        return {name: self.params[name] for name in names if name in self.params}


Automation = Curve | FieldCurve
