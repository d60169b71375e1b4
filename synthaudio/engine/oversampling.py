"""Running a kernel faster than the output, and filtering the sum of its voices back down."""

from functools import cache

import numpy as np

from synthaudio.graph.machine import Machine
from synthaudio.graph.maths import Samples

REACH = 32  # output frames that the filter sees on each side


@cache
def _taps(speed: int) -> Samples:
    """A Kaiser low-pass: flat to 0.41 of the output's rate, and 90 dB down from half of it."""
    offsets = np.arange(-REACH * speed, REACH * speed + 1) / speed
    taps = np.sinc(0.91 * offsets) * np.kaiser(len(offsets), 9)
    scaled: Samples = (taps / taps.sum()).astype(np.float32)
    return scaled


class Oversampler:
    """The filter must see ahead. To add no delay, the voices run on and are then wound back."""

    def __init__(self, machine: Machine, speed: int) -> None:
        self.machine, self.speed = machine, speed
        self._past = np.zeros((machine.layout.channels, REACH * speed), np.float32)

    @property
    def ringing(self) -> bool:
        return bool(self._past.any())

    def run(self, now: int, out: Samples, streams: None = None) -> int:
        machine, speed, reach = self.machine, self.speed, self._past.shape[1]
        frames = out.shape[1] * speed
        fast = np.zeros((len(self._past), reach + frames + reach), np.float32)
        fast[:, :reach] = self._past
        status = machine.run(now * speed, fast[:, reach:-reach], None)
        present = machine.cells.copy()
        machine.run(now * speed + frames, fast[:, -reach:], None)
        machine.cells[:] = present
        self._past = fast[:, frames:-reach]
        taps = np.append(_taps(speed), np.zeros(speed - 1, np.float32))
        for channel, row in zip(out, fast, strict=True):
            for phase in range(speed):
                channel += np.correlate(row[phase::speed], taps[phase::speed])
        return status
