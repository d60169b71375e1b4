"""Sound moves through the mixer in stereo blocks, which a workspace lends out."""

import numpy as np

from synthaudio.compiler.kernels.rows import SCRATCH_ROWS
from synthaudio.compiler.subset.library import Floats, Region, peak
from synthaudio.runtime.core.faults import Faults
from synthaudio.runtime.mixer.disk import Disk
from synthaudio.runtime.mixer.patch import Kernel
from synthaudio.runtime.mixer.sinc import Sinc

_PADDING = 48  # frames between the sides, as buffers a power of two apart alias in the cache
_SUM_ROWS = 2 * SCRATCH_ROWS * 16  # two channels of the widest kernel


class Block:
    """A block holds the frames from `start` to `end`. While it is silent, its samples are stale."""

    samples: Floats  # the left side, and from `stride` on the right
    stride: int
    start: int
    end: int
    is_silent: bool

    def __init__(self, stride: int) -> None:
        self.stride = stride
        self.samples = np.empty(2 * self.stride, np.float32)
        self.start, self.end, self.is_silent = 0, 0, True

    @property
    def frames(self) -> int:
        return self.end - self.start

    def side(self, channel: int) -> Floats:
        first = channel * self.stride
        return self.samples[first : first + self.frames]

    def wake(self) -> None:
        """Make the block ready to be added to."""
        if self.is_silent:
            self.side(0)[:] = 0
            self.side(1)[:] = 0
            self.is_silent = False

    def add(self, other: "Block", gain: float = 1.0) -> None:
        if other.is_silent:
            return
        for channel in range(2):
            if self.is_silent:
                self.side(channel)[:] = other.side(channel) * gain
            else:
                self.side(channel)[:] += other.side(channel) * gain
        self.is_silent = False

    def add_part(self, part: "Block") -> None:
        """Add a block whose frames lie within this one's."""
        if not part.is_silent:
            self.wake()
            first, last = part.start - self.start, part.end - self.start
            self.side(0)[first:last] += part.side(0)
            self.side(1)[first:last] += part.side(1)

    def scale(self, left: float, right: float) -> None:
        self.is_silent |= left == 0 and right == 0
        if not self.is_silent and (left != 1 or right != 1):
            self.side(0)[:] *= left
            self.side(1)[:] *= right

    def exchange(self, other: "Block") -> None:
        self.samples, other.samples = other.samples, self.samples
        self.is_silent, other.is_silent = other.is_silent, self.is_silent

    def peak(self) -> float:
        """Return the largest magnitude, or NaN if there is one."""
        if self.is_silent:
            return 0.0
        left, right = peak(self.side(0)), peak(self.side(1))
        return right if right != right or right > left else left

    def interleave(self, out: Floats) -> None:
        """Write the frames out, left and right in turn."""
        if self.is_silent:
            out[:] = 0
            return
        left, right = self.side(0), self.side(1)
        for index in range(len(left)):
            out[2 * index] = left.item(index)
            out[2 * index + 1] = right.item(index)


class Workspace:
    """A mixer and all that are nested in it share one workspace, so that it stays in the cache.

    Blocks are lent as from a stack: note `lent`, and set it back to return all those taken since.
    """

    rate: int
    longest: int  # the most frames in a block
    stride: int
    faults: Faults
    sinc: Sinc
    disk: Disk
    lent: int
    start: int
    _end: int
    _blocks: list[Block]
    _scratch: Floats
    _region: Region

    def __init__(self, rate: int, longest: int) -> None:
        self.rate, self.longest, self.faults, self._region = rate, longest, Faults(rate), Region()
        self.stride = longest + _PADDING
        self.sinc, self.disk = Sinc(self._region), Disk(self._region)
        self._blocks = []
        self._scratch = np.empty(0, np.float32)
        self.begin(0, 0)

    def begin(self, start: int, end: int) -> None:
        """Take back every block. Those that are lent from now on hold these frames."""
        self.start, self._end, self.lent, self.faults.frame = start, end, 0, start

    def look_at(self, start: int, end: int) -> None:
        """Lend blocks of other frames: those of a part of the block, or of another clock."""
        self.start, self._end = start, end

    def silence(self) -> Block:
        if self.lent == len(self._blocks):
            with self._region:
                self._blocks.append(Block(self.stride))
        block = self._blocks[self.lent]
        block.start, block.end, block.is_silent = self.start, self._end, True
        self.lent += 1
        return block

    def scratch_for(self, kernel: Kernel) -> Floats:
        """Return a kernel's scratch memory.

        A kernel finds and leaves zeros in its first rows, where it sums its lanes, and may leave
        anything in the rest. So all kernels share one stretch, with that boundary in one place.
        """
        row = SCRATCH_ROWS * kernel.width
        if (needed := _SUM_ROWS + kernel.buffers * row) > len(self._scratch):
            with self._region:
                self._scratch = np.zeros(needed, np.float32)
        return self._scratch[_SUM_ROWS - kernel.channels * row :]
