"""Partitioned convolution with no latency, at any block size.

The response is cut into sections, each convolved by overlap-save in equal partitions. The first
is worked out as its frames are asked for. Live, it has small partitions, and later sections have
larger ones. The last starts two partitions in, so its work can be spread over the time between.
Every output is a function of the kept input alone, so frames that nobody hears need no work.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from synthaudio.graph.fourier import LARGEST, Fourier
from synthaudio.graph.machine import address, aligned
from synthaudio.graph.maths import Samples

LIVE_PARTITIONS = (256, 2048, LARGEST)
LIVE_STARTS = (0, 2048, 2 * LARGEST)
_BATCH = 2 * LARGEST  # bins to multiply between pauses


class Section(NamedTuple):
    size: int
    delay: int  # in partitions
    spectra: Samples  # the last partition first


class _Transform:
    """Of one size, between a ring of blocks and a ring of spectra."""

    def __init__(self, fourier: Fourier, size: int, samples: Samples, count: int) -> None:
        self.fourier, self.size, self.blocks = fourier, size, samples.reshape(2, -1, size)
        self.spectra, self.work = (aligned((n, 2, 2, size), np.float32) for n in (count, 2))
        self.total = self.work[0]
        self.odd = (size.bit_length() - 1) % 2  # stages
        self._newer: Samples = self.work[self.odd, 1]
        self._blocks_at, self.spectra_at, self.work_at, self._roots_at = map(
            address, (self.blocks, self.spectra, self.work, fourier.roots)
        )

    def forward(self, block: int, slot: int) -> None:
        """That block, after the one before it."""
        size, count, row = self.size, self.blocks.shape[1], 4 * self.size
        before, now = (block - 1) % count, block % count
        mono = size == LARGEST and all(np.array_equal(*self.blocks[:, n]) for n in (before, now))
        for channel in range(1 if mono else 2):
            start, spectrum = (
                self._blocks_at + channel * count * row,
                self.spectra_at + (4 * slot + channel) * row,
            )
            first, second = (spectrum, self.work_at) if self.odd else (self.work_at, spectrum)
            self.fourier.forward(
                size, start + before * row, start + now * row, first, second, self._roots_at, 0
            )
        if mono:
            self.spectra[slot, :, 1] = self.spectra[slot, :, 0]

    def inverse(self) -> Samples:
        """The newer block of the spectrum in `total`."""
        row = 4 * self.size
        for at in (self.work_at, self.work_at + row):
            self.fourier.inverse(self.size, 0, 0, at, at + 4 * row, self._roots_at, 0)
        return self._newer


class Response(NamedTuple):
    frames: int
    sections: list[Section]
    fourier: Fourier

    @classmethod
    def cut(cls, samples: Samples, live: bool) -> "Response":
        frames, sections, fourier = samples.shape[1], [], Fourier()
        sizes = LIVE_PARTITIONS if live else (LARGEST,)
        starts = LIVE_STARTS if live else (0,)
        for size, start, end in zip(sizes, starts, [*starts[1:], frames], strict=True):
            part = samples[:, start:end]
            if count := -(-part.shape[1] // size):
                padded = np.zeros((2, count, 2, size), np.float32)
                padded[:, :, 0] = np.pad(part / size, ((0, 0), (0, -part.shape[1] % size))).reshape(
                    2, -1, size
                )
                transform = _Transform(fourier, size, padded, count)
                for number in range(count):
                    transform.forward(2 * number + 1, count - 1 - number)
                sections.append(Section(size, start // size, transform.spectra))
        return cls(frames, sections, fourier)


class _Running:
    """A section's spectra of past input, and the output that it is working on."""

    def __init__(self, section: Section, fourier: Fourier, history: Samples) -> None:
        self.size, self.delay, self._response = section
        self._response_at, self._count = address(self._response), len(self._response)
        self._transform = _Transform(fourier, self.size, history, self._count)
        self._newest = -1  # the last whole block whose spectrum it has
        self._batch = _BATCH // self.size
        self._working_on, self._work = -1, iter(list[None]())

    def _catch_up(self, last: int, whole: bool) -> None:
        for block in range(max(self._newest + 1, last - self._count + 1, 0), last + 1):
            self._transform.forward(block, block % self._count)
        self._newest = max(last if whole else last - 1, -1)
        self._transform.total.fill(0)

    def _multiply(self, last: int, first: int, count: int) -> None:
        transform, slots = self._transform, self._count
        response, oldest = self._response_at + 16 * self.size * first, (last + 1 + first) % slots
        transform.fourier.accumulate(
            self.size, transform.work_at, transform.spectra_at, response, oldest, count, slots
        )

    def at_once(self, block: int, whole: bool) -> Samples:
        """The output of a block whose input is arriving now."""
        self._catch_up(block, whole)
        self._multiply(block, 0, self._count)
        return self._transform.inverse()

    def _steps(self, block: int) -> Iterator[None]:
        self._catch_up(block - self.delay, whole=True)
        for first in range(0, self._count, self._batch):
            yield
            self._multiply(block - self.delay, first, min(self._batch, self._count - first))
        yield
        self._output = self._transform.inverse()

    def prepare(self, block: int, finish: bool = False) -> None:
        """Do a share of the work for a block to come."""
        if self._working_on != block:
            self._working_on, self._work = block, self._steps(block)
        share = 2 + self._count // self._batch
        for _ in range(share + 1 if finish else -(-share * LIVE_PARTITIONS[1] // self.size)):
            next(self._work, None)

    def finished(self, block: int) -> Samples:
        self.prepare(block, finish=True)
        return self._output


class Convolver:
    def __init__(self, response: Response) -> None:
        self._frames, largest = response.frames, response.sections[-1].size
        self._history = aligned((2, (response.frames // largest + 4) * largest), np.float32)
        self._head, *self._later = (
            _Running(s, response.fourier, self._history) for s in response.sections
        )
        self._silent_from = -self._history.shape[1]
        self._ready: dict[int, tuple[int, Samples]] = {}  # each later section's block and output

    def process(self, start: int, block: Samples, heard: bool = True) -> Samples | None:
        """Take the frames from `start` on, and return the wet sound, or None for silence."""
        end, capacity, size = start + block.shape[1], self._history.shape[1], self._head.size
        if block[0, -1] or block.any():
            self._silent_from = end
        if start - self._silent_from >= capacity:
            return None
        wet = np.empty_like(block) if heard and start < self._silent_from + self._frames else None
        at = start
        while at < end:
            number, offset = divmod(at, size)
            frames, slot = min(end - at, size - offset), at % capacity
            inside = slice(at - start, at - start + frames)
            if frames < size:  # old sound in the rest of the block would leave its rounding behind
                self._history[:, slot + frames : slot + size - offset] = 0
            self._history[:, slot : slot + frames] = block[:, inside]
            if wet is not None:
                head = self._head.at_once(number, offset + frames == size)[
                    :, offset : offset + frames
                ]
                if self._later:
                    np.add(head, self._from_later(0, at, frames), out=wet[:, inside])
                else:
                    wet[:, inside] = head
            at += frames
        return wet

    def _from_later(self, index: int, start: int, frames: int) -> Samples:
        """What a later section and those after it give for frames within one of its blocks."""
        section = self._later[index]
        number, offset = divmod(start, section.size)
        if self._ready.get(index, (-1,))[0] != number:
            output = section.finished(number).copy()
            if index + 1 < len(self._later):
                output += self._from_later(index + 1, start - offset, section.size)
            self._ready[index] = number, output
        if index:
            section.prepare(number + 1)
        return self._ready[index][1][:, offset : offset + frames]
