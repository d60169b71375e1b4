"""Partitioned convolution with no latency, at any block size.

The response is cut into sections, each convolved by overlap-save in equal partitions. The first
is worked out as its frames are asked for. Live, it has small partitions, and later sections have
larger ones and start two partitions in, so their work can be spread over the time between.
Every output is a function of the kept input alone, so frames that nobody hears need no work.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from synthaudio.graph.maths import Samples

LIVE_PARTITIONS = (256, 2048, 16384)
OFFLINE_PARTITION = 32768

Spectra = NDArray[np.complex64]


class Section(NamedTuple):
    size: int
    delay: int  # in partitions
    spectra: Spectra  # (partition, channel, bin), the last partition first


class Response(NamedTuple):
    frames: int
    sections: list[Section]

    @classmethod
    def cut(cls, samples: Samples, live: bool) -> "Response":
        frames, sections = samples.shape[1], []
        sizes = LIVE_PARTITIONS if live else (OFFLINE_PARTITION,)
        starts = [0, *(2 * size for size in sizes[1:])]
        for size, start, end in zip(sizes, starts, [*starts[1:], frames], strict=True):
            part = samples[:, start:end]
            if part.size:
                part = np.pad(part, ((0, 0), (0, -part.shape[1] % size)))
                partitions = part.reshape(2, -1, size).swapaxes(0, 1)[::-1]
                sections.append(Section(size, start // size, np.fft.rfft(partitions, 2 * size)))
        return cls(frames, sections)


class _Running:
    """A section's spectra of past input, and the output that it is working on."""

    def __init__(self, section: Section, history: Samples) -> None:
        self.size, self.delay, self.response = section
        self.blocks = history.reshape(2, -1, self.size)
        self.inputs = np.zeros_like(self.response)  # a ring, by block number
        self.newest = -1  # the last whole block in that ring
        self.window = np.zeros((2, 2 * self.size), np.float32)
        self.outputs: dict[int, Samples] = {}
        self.work: Iterator[None] = iter(())
        self.working_on, self.steps_done = -1, 0

    def _transform(self, block: int, filled: int) -> None:
        size, window, count = self.size, self.window, self.blocks.shape[1]
        window[:, :size] = self.blocks[:, (block - 1) % count]
        window[:, size:] = self.blocks[:, block % count]
        if filled < size:
            window[:, size + filled :] = 0
        mono = size > LIVE_PARTITIONS[0] and np.array_equal(window[0], window[1])
        self.inputs[block % len(self.inputs)] = np.fft.rfft(window[:1] if mono else window)

    def _steps(self, block: int, filled: int, batch: int) -> Iterator[None]:
        """Work out the output for a block, pausing after each piece of the work."""
        last, count = block - self.delay, len(self.inputs)
        for earlier in range(max(self.newest + 1, last - count + 1, 0), last):
            self._transform(earlier, self.size)
        if last >= 0:
            self._transform(last, filled)
        self.newest = last if filled == self.size else last - 1
        yield
        total: Any = 0
        oldest, done = (last + 1) % count, 0
        while done < count:
            slot = (oldest + done) % count
            taken = min(batch, count - done, count - slot)
            product = self.inputs[slot : slot + taken] * self.response[done : done + taken]
            total += product[0] if taken == 1 else product.sum(axis=0)
            done += taken
            yield
        self.outputs = {block - 1: self.outputs[block - 1]} if block - 1 in self.outputs else {}
        self.outputs[block] = np.fft.irfft(total)[:, self.size :]

    @property
    def _batch(self) -> int:
        return max(1, 8192 // self.size)  # what fits in the cache

    def read(self, start: int, frames: int) -> Samples:
        """Frames that lie within one block."""
        block, offset = divmod(start, self.size)
        if not self.delay:
            for _ in self._steps(block, offset + frames, self._batch):
                pass
            return self.outputs[block][:, offset : offset + frames]
        if block not in self.outputs:
            self._advance(block, 2.0)
        output = self.outputs[block][:, offset : offset + frames]
        self._advance(block + 1, (offset + frames) / self.size)
        return output

    def _advance(self, block: int, share: float) -> None:
        if self.working_on != block:
            self.work = self._steps(block, self.size, self._batch)
            self.working_on, self.steps_done = block, 0
        while self.steps_done < share * (len(self.inputs) // self._batch + 4):
            self.steps_done += 1
            next(self.work, None)


class Convolver:
    def __init__(self, response: Response) -> None:
        self._frames = response.frames
        self._step, largest = response.sections[0].size, response.sections[-1].size
        self._history = np.zeros((2, (response.frames // largest + 4) * largest), np.float32)
        self._sections = [_Running(section, self._history) for section in response.sections]
        self._silent_from = -self._history.shape[1]

    def process(self, start: int, block: Samples, heard: bool = True) -> Samples | None:
        """Take the frames from `start` on, and return the wet sound, or None for silence."""
        end, capacity = start + block.shape[1], self._history.shape[1]
        if block.any():
            self._silent_from = end
        if start - self._silent_from >= capacity:
            return None
        wet = np.zeros_like(block) if heard and start < self._silent_from + self._frames else None
        at = start
        while at < end:
            frames = min(end - at, self._step - at % self._step)
            inside, slot = slice(at - start, at - start + frames), at % capacity
            self._history[:, slot : slot + frames] = block[:, inside]
            if wet is not None:
                for section in self._sections:
                    wet[:, inside] += section.read(at, frames)
            at += frames
        return wet
