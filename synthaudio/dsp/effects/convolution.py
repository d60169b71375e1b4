"""Partitioned convolution runs the reverb with no latency, at any block size.

The response is cut into sections, each convolved by overlap-save in equal partitions. The first
is worked out as its frames are asked for. Live, it has small partitions, and later sections have
larger ones. The last starts two partitions in, so its work can be spread over the time between.
Every output is a function of the kept input alone, so frames that nobody hears need no work.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from synthaudio.compiler.kernels.fourier import LARGEST, Fourier, Workspace
from synthaudio.compiler.kernels.kernel import address, aligned
from synthaudio.dsp.graph.maths import Samples

_LIVE = {256: 0, 2048: 2048, LARGEST: 2 * LARGEST}  # each size, and the frame at which it starts
_OFFLINE = {LARGEST: 0}
_SHARES = 8  # into which the last section's work is cut: one for each block of the one before


class Section(NamedTuple):
    """A section is a part of the impulse response, as spectra of partitions of one size."""

    size: int
    delay: int  # in partitions
    spectra: Samples  # the last partition first


class Response(NamedTuple):
    """A response is an impulse response that has been cut into sections and transformed."""

    frames: int
    sections: list[Section]
    fourier: Fourier

    @classmethod
    def cut(cls, samples: Samples, live: bool) -> "Response":
        frames, sections, fourier = samples.shape[1], [], Fourier()
        starts = _LIVE if live else _OFFLINE
        for (size, start), end in zip(starts.items(), [*starts.values(), frames][1:], strict=True):
            part = samples[:, start:end] / size
            if count := -(-part.shape[1] // size):
                # Each partition and then silence, the last first, goes the way that input does.
                blocks = np.zeros((2, count, 2, size), np.float32)
                part = np.pad(part, ((0, 0), (0, -part.shape[1] % size)))
                blocks[:, ::-1, 0] = part.reshape(2, count, size)
                spectra = _SpectrumRing(fourier, size, blocks, count)
                for number in range(count):
                    spectra.transform(2 * number + 1, number)
                sections.append(Section(size, start // size, spectra.ring))
        return cls(frames, sections, fourier)


class _SpectrumRing:
    """A ring buffer holds the spectrum of each block, taken with the block before it."""

    def __init__(
        self, fourier: Fourier, size: int, samples: Samples, slots: int, response: int = 0
    ) -> None:
        self.fourier, self.size, self.slots = fourier, size, slots
        self.blocks = samples.reshape(2, -1, size)
        self.ring, self.work = (aligned((n, 2, 2, size), np.float32) for n in (slots, 2))
        blocks, ring, work, roots = map(address, (self.blocks, self.ring, self.work, fourier.roots))
        workspace = Workspace(
            size, self.blocks.shape[1], slots, blocks, ring, response, work, roots
        )
        self._workspace = np.array(workspace, np.uint64)
        self.at = address(self._workspace)

    def transform(self, block: int, slot: int) -> None:
        halves = (self.blocks[:, n % self.blocks.shape[1]] for n in (block - 1, block))
        mono = self.size == LARGEST and all(np.array_equal(*half) for half in halves)
        self.fourier.forward(self.at, block, slot, 1 if mono else 2)
        if mono:
            self.ring[slot, :, 1] = self.ring[slot, :, 0]


class _SectionConvolver(_SpectrumRing):
    """An instance convolves the input with one section, and keeps past input as spectra."""

    def __init__(self, section: Section, fourier: Fourier, history: Samples) -> None:
        size, _, spectra = self._section = section
        super().__init__(fourier, size, history, len(spectra), address(spectra))
        self._output: Samples = self.work[(size.bit_length() - 1) % 2, 1]
        self._unknown = 0  # the first block whose final spectrum it lacks
        self._working_on, self._steps = -1, iter(list[None]())

    def _catch_up(self, last: int, whole: bool = True) -> None:
        for block in range(max(self._unknown, last - self.slots + 1), last + 1):
            self.transform(block, block % self.slots)
        self._unknown = last + whole

    def at_once(self, block: int, whole: bool = True) -> Samples:
        """Return a block's output, which is valid until the next call.

        `whole` is false if some of the block's input has yet to arrive.
        """
        last = block - self._section.delay
        if last == self._unknown and self.size < LARGEST:
            self._unknown += whole
            self.fourier.convolve(self.at, last, last % self.slots)
        elif last >= 0:  # until then the output is the silence that it began as
            self._catch_up(last, whole)
            self.fourier.accumulate(self.at, last + 1, 0, self.slots)
            self.fourier.inverse(self.at)
        return self._output

    def _in_shares(self, block: int) -> Iterator[None]:
        last, slots = block - self._section.delay, self.slots
        if last < 0:
            return
        self._catch_up(last)
        batch = -(-slots // (_SHARES - 2))
        for first in range(0, slots, batch):
            yield
            self.fourier.accumulate(self.at, last + 1, first, min(batch, slots - first))
        yield
        self.fourier.inverse(self.at)

    def work_toward(self, block: int, shares: int = 1) -> Samples:
        """Do some shares of a block's work, and return the output buffer.

        After the last share it holds the block's output, which is valid until the next call.
        """
        if self._working_on != block:
            self._working_on, self._steps = block, self._in_shares(block)
        for _ in range(shares):
            next(self._steps, None)
        return self._output


class Convolver:
    """A convolver applies one response to a stereo stream."""

    def __init__(self, response: Response) -> None:
        self._frames, largest = response.frames, response.sections[-1].size
        self._capacity = (response.frames // largest + 4) * largest
        self._history = aligned((2, self._capacity), np.float32)
        running = [_SectionConvolver(s, response.fourier, self._history) for s in response.sections]
        self._head, self._middle, self._last = running[0], *[*running[1:], None, None][:2]
        self._silent_from = -self._capacity
        # The block that each later section has finished, and what is kept of it.
        self._middle_block = self._last_block = -1
        self._later_output, self._last_output = list[Samples](), self._history

    def process(self, start: int, block: Samples, heard: bool = True) -> Samples | None:
        """Accept the frames from `start` on, and return the wet sound, or None for silence."""
        frames, size = block.shape[1], self._head.size
        if block.item(-1) or block.any():
            self._silent_from = start + frames
        elif start - self._silent_from >= self._capacity:
            return None
        heard = heard and start < self._silent_from + self._frames
        if start % size + frames <= size:
            return self._piece(start, block, heard)
        cuts = [0, *range(size - start % size, frames, size), frames]
        pieces = [self._piece(start + a, block[:, a:b], heard) for a, b in pairwise(cuts)]
        return np.concatenate(cast("list[Samples]", pieces), axis=1) if heard else None

    def _piece(self, start: int, block: Samples, heard: bool) -> Samples | None:
        """Process frames that lie within one of the first section's blocks."""
        frames, size, slot = block.shape[1], self._head.size, start % self._capacity
        number, offset = divmod(start, size)
        self._history[:, slot : slot + frames] = block
        if frames < size:  # old sound in the rest of the block would leave its rounding behind
            self._history[:, slot + frames : slot + size - offset] = 0
        if not heard:
            return None
        wet = self._head.at_once(number, offset + frames == size)
        if self._middle:
            later, part = divmod(number, self._middle.size // size)
            if later != self._middle_block:
                self._middle_block, self._later_output = later, self._later(self._middle, later)
            wet = wet + self._later_output[part]
        else:
            wet = wet.copy()
        return wet if frames == size else wet[:, offset : offset + frames]

    def _later(self, middle: _SectionConvolver, block: int) -> list[Samples]:
        """Return the later sections' output, cut to the first's size so that it adds faster."""
        output = middle.at_once(block)
        if self._last:
            output += self._from_last(self._last, block * middle.size, middle.size)
        return list(output.reshape(2, -1, self._head.size).swapaxes(0, 1).copy())

    def _from_last(self, last: _SectionConvolver, start: int, frames: int) -> Samples:
        number, offset = divmod(start, last.size)
        if number != self._last_block:
            self._last_block, self._last_output = number, last.work_toward(number, _SHARES).copy()
        last.work_toward(number + 1)
        return self._last_output[:, offset : offset + frames]
