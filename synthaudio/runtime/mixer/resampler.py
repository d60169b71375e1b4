"""A kernel may run on a clock of its own. This filters the sum of its voices to the output's."""

import numpy as np

from synthaudio.compiler.kernels.rows import SOUNDING
from synthaudio.compiler.subset.library import Floats, Ints, dot, peak
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.lanes import Lanes
from synthaudio.runtime.mixer.patch import Resampling, Voicing

_SLICE = 2048  # the most frames of output at a time


class Resampler:
    """A resampler runs a kernel's lanes at their own rate, and filters them to the output's.

    The filter must see ahead. To add no delay, the voices run on and are then wound back.
    """

    _lanes: Lanes
    _clock: Resampling
    _reach: int  # the kernel's frames that the filter sees on each side
    _stride: int
    _own: Floats  # for each channel: the past, the present slice, and the look ahead
    _saved: Ints

    def __init__(self, lanes: Lanes, voicing: Voicing, clock: Resampling) -> None:
        self._lanes, self._clock, self._reach = lanes, clock, len(clock.taps) // clock.phases // 2
        self._stride = 2 * self._reach + 2 + _SLICE * clock.up // clock.down
        self._own = np.empty(2 * self._stride, np.float32)
        kernel = voicing.kernel
        self._saved = np.empty((voicing.lanes + kernel.width) * kernel.cell_rows, np.int32)
        for channel in range(2):
            self._row(channel)[: self._reach + 1] = 0

    def _row(self, channel: int) -> Floats:
        return self._own[channel * self._stride : (channel + 1) * self._stride]

    def run(self, out: Block, start: int, end: int) -> int:
        """Add these frames to the block, and return the kernel's status bits."""
        status = 0
        for now in range(start, end, _SLICE):
            status = status & ~SOUNDING | self._run_slice(out, now, min(now + _SLICE, end))
        rings = any(peak(self._row(channel)[: self._reach + 1]) > 0 for channel in range(2))
        return status | SOUNDING * rings

    def _run_slice(self, out: Block, start: int, end: int) -> int:
        up, down, behind, own = self._clock.up, self._clock.down, self._reach + 1, self._own
        first, last = -(-start * up // down), -(-end * up // down)
        ahead = behind + last - first
        for channel in range(2):
            self._row(channel)[behind : ahead + self._reach] = 0
        status = SOUNDING
        if last > first:
            status = self._lanes.run(first, own[behind:ahead], self._stride, own)
        cells = self._lanes.cells
        self._saved[: len(cells)] = cells
        self._lanes.run(last, own[ahead : ahead + self._reach], self._stride, own)
        cells[:] = self._saved[: len(cells)]
        for channel in range(self._lanes.kernel.channels):
            row, side = self._row(channel), out.side(channel)[start - out.start : end - out.start]
            self._filter(row, side, start * up - (first - 1) * down)
            row[:behind] = row[last - first : ahead]
        return status

    def _filter(self, samples: Floats, out: Floats, start: int) -> None:
        """Add filtered frames to `out`. The first falls at `start`, in parts of an input frame."""
        clock, width = self._clock, 2 * self._reach + 1
        (place, part), (whole, rest) = divmod(start, clock.down), divmod(clock.up, clock.down)
        for index in range(len(out)):
            phase = part if clock.phases == clock.down else part * clock.phases // clock.down
            taps = clock.taps[phase * width : (phase + 1) * width]
            out[index] = out.item(index) + dot(samples[place : place + width], taps)
            place, part = place + whole, part + rest
            if part >= clock.down:
                place, part = place + 1, part - clock.down
