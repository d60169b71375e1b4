"""The delay node is the only way to make feedback in a graph. Effects share its helpers."""

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, mix, to_int
from synthaudio.dsp.graph.musical import DelayTime, MusicalTime
from synthaudio.dsp.graph.node import Processor, fixed
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State
from synthaudio.schema.errors import Mistake, PresetError
from synthaudio.schema.record import Record, field

LONGEST_DELAY = 30


def tap(state: State, time: Lanes, max_time: float) -> Lanes:
    """Return the sample that was fed `time` seconds ago, with linear interpolation."""
    longest = max(1, max_time * state.rate)
    line, frames = state.line(longest), np.clip(time * state.rate, 1, longest)
    whole = to_int(frames)
    return mix(line.read(whole), line.read(whole + 1), frames - whole.astype(np.float32))


def feed(state: State, sample: Lanes, max_time: float) -> None:
    state.line(max(1, max_time * state.rate)).write(sample)


def longest_time(record: Record, max_time: float) -> float:
    """Return how long a moving `time` can be. A musical one makes room for itself, unless told."""
    time = record.given.get("time")
    if isinstance(time, MusicalTime) and "max_time" not in record.given:
        return min(time.longest, LONGEST_DELAY)
    return max_time


class Delay(Processor, tag="delay"):
    """A delay gives its input as it was `time` ago, down to one sample. Feedback needs one."""

    late = ("input",)
    time: Number = field(DelayTime(LONGEST_DELAY), "How long ago")
    max_time: Number = fixed("The longest that `time` can be", 1, "s", (0, LONGEST_DELAY))

    def check(self) -> None:
        time, most = self.time, self.max_time
        if isinstance(time, float) and isinstance(most, float) and time > most:
            cause = f"{time:g} is past max_time ({most:g}); raise max_time"
            raise PresetError(Mistake(cause, ("time",)))

    def _line_length(self, max_time: float) -> float:
        return (
            min(self.time, max_time)
            if isinstance(self.time, float)
            else longest_time(self, max_time)
        )

    def tick(self, state: State, time: Lanes, max_time: float) -> Lanes:
        return tap(state, time, self._line_length(max_time))

    def feed(self, state: State, input: Lanes, max_time: float) -> None:
        feed(state, input, self._line_length(max_time))
