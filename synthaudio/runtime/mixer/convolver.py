"""Partitioned convolution runs a reverb with no latency, at any block size.

The response is cut into sections, each convolved by overlap-save in partitions of one size. The
first is worked out as its frames are asked for. Live, it has small partitions, and later sections
have larger ones. The last starts two partitions in, so its work is spread over the time between.
"""

import numpy as np

from synthaudio.compiler.subset.library import Floats, Words, address, peak
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.patch import ResponseSection, Reverb, Transform

_SHARES = 8  # into which the last section's work is cut
_WORTH_A_MONO_CHECK = 4096  # frames in a partition


class _Section:
    """This convolves the input with one section, and keeps its past as a ring of spectra."""

    size: int
    _delay: int
    _transform: Transform
    _slots: int
    _known: int  # how many spectra the ring holds of blocks that are complete
    _input: Floats  # for each channel, the present block and the one before it
    _ring: Floats
    _work: Floats
    _output: Floats  # for each channel, what the present block is to gain
    _has_output: bool
    _arguments: Words

    def __init__(self, section: ResponseSection, transform: Transform) -> None:
        self.size = size = section.size
        self._delay, self._transform = section.delay, transform
        self._slots = len(section.spectra) // (4 * size)
        self._input, self._work = np.empty(4 * size, np.float32), np.empty(8 * size, np.float32)
        self._ring = np.empty(len(section.spectra), np.float32)
        self._output = np.empty(2 * size, np.float32) if section.delay > 1 else self._result
        self._arguments = np.empty(7, np.int64)
        arrays = self._input, self._ring, section.spectra, self._work, transform.roots
        self._arguments[0], self._arguments[1] = size, self._slots
        for index, array in enumerate(arrays):
            self._arguments[2 + index] = address(array)

    @property
    def _result(self) -> Floats:
        """Return where the inverse transform leaves its samples, as each stage changes sides."""
        first = (6 if self.size & 0xAAAAAAAA else 2) * self.size
        return self._work[first : first + 2 * self.size]

    def reset(self) -> None:
        """Forget the past. Old spectra are not cleared, which would take long, but left unread."""
        self._input[:] = 0
        self._known, self._has_output = 0, False

    def process(self, dry: Block, wet: Block, start: int, end: int) -> None:
        """Add these frames to `wet`. They lie within one block of the first section."""
        size, first, last = self.size, start - dry.start, end - dry.start
        block, offset = divmod(start, size)
        filled = offset + end - start
        for channel in range(2):
            present = self._half(channel, block)
            present[offset:filled] = dry.side(channel)[first:last]
            # Old sound in the rest of the block would leave its rounding behind.
            if not self._delay:
                present[filled:] = 0
        if not self._delay:
            self._convolve(block, min(self._known + 1, self._slots))
        if self._has_output:
            for channel in range(2):
                output = self._output[channel * size :]
                wet.side(channel)[first:last] += output[offset:filled]
        if filled == size:
            self._complete(block)
        elif self._delay > 1 and self._known and filled % (size // _SHARES) == 0:
            self._do_share(block - 1, filled // (size // _SHARES) - 1)

    def _complete(self, block: int) -> None:
        if self._delay > 1 and self._known:
            self._output[:] = self._result
            self._has_output = True
        self._known = min(self._known + 1, self._slots)
        if self._delay == 1:
            self._convolve(block, self._known)
        elif self._delay > 1:
            self._analyse(block)

    def _convolve(self, block: int, spectra: int) -> None:
        self._analyse(block)
        self._accumulate(block, spectra, 0, spectra)
        self._transform.inverse(address(self._arguments))
        self._has_output = True

    def _do_share(self, block: int, share: int) -> None:
        batch = -(-self._known // (_SHARES - 2))
        if share == _SHARES - 2:
            self._transform.inverse(address(self._arguments))
        elif share * batch < self._known:
            self._accumulate(
                block, self._known, share * batch, min((share + 1) * batch, self._known)
            )

    def _accumulate(self, block: int, spectra: int, first: int, last: int) -> None:
        """Multiply some of the latest `spectra`, counted from the oldest, by their partitions."""
        oldest = self._slots - spectra
        arguments = address(self._arguments)
        self._transform.accumulate(arguments, block + 1, oldest, oldest + first, oldest + last)

    def _analyse(self, block: int) -> None:
        """Put the spectrum of a block, taken with the one before it, in the ring."""
        size, slot = self.size, block % self._slots
        is_mono = size >= _WORTH_A_MONO_CHECK and self._is_mono()
        self._transform.forward(address(self._arguments), block, slot, 1 if is_mono else 2)
        if is_mono:
            for first in range(4 * size * slot, 4 * size * (slot + 1), 2 * size):
                self._ring[first + size : first + 2 * size] = self._ring[first : first + size]

    def _is_mono(self) -> bool:
        both = 2 * self.size
        self._work[:both] = self._input[:both] - self._input[both:]
        return peak(self._work[:both]) == 0

    def _half(self, channel: int, block: int) -> Floats:
        first = (2 * channel + (block & 1)) * self.size
        return self._input[first : first + self.size]


class Convolver:
    """A convolver applies one response to a stereo stream, and sleeps once it has rung out."""

    reverb: Reverb
    _sections: list[_Section]
    _rings_until: int

    def __init__(self, reverb: Reverb) -> None:
        self.reverb, self._rings_until = reverb, -NEVER
        self._sections = [_Section(section, reverb.transform) for section in reverb.sections]

    def process(self, dry: Block, wet: Block) -> None:
        is_asleep, is_fed = dry.start >= self._rings_until, dry.peak() != 0
        if is_asleep and not is_fed:
            return
        if is_asleep:
            for section in self._sections:
                section.reset()
        if is_fed:
            self._rings_until = dry.end + self.reverb.frames
        dry.wake()
        wet.wake()
        start, size = dry.start, self._sections[0].size
        while start < dry.end:
            end = min(start - start % size + size, dry.end)
            for section in self._sections:
                section.process(dry, wet, start, end)
            start = end
