"""A spool buffers rendered sound, on disk once it is long, so that memory stays flat."""

import errno
import io
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import IO

import numpy as np

from synthaudio.dsp.graph.maths import Samples

_IN_MEMORY = 2**24  # bytes
_BLOCK = 2**15  # frames


def interleaved(block: Samples) -> Samples:
    """Turn (channels, frames) into (frames, channels). numpy's own copy is far slower."""
    out = np.empty(block.shape[::-1], block.dtype)
    for channel in range(len(block)):
        out[:, channel] = block[channel]
    return out


class Spool:
    """A spool holds float frames of several buses: the mix, and then each stem.

    Blocks are shaped (bus, channel, frame). The buffer overflows into `folder`, as the system's
    temporary folder may itself be in memory.
    """

    def __init__(self, folder: Path, buses: int, channels: int, expected: int, loop: bool) -> None:
        self.channels, self.frames, self.loop = channels, 0, loop
        self.peaks = np.zeros(buses)
        self._folder, self._frame_size, self._expected = folder, 4 * buses * channels, expected
        self._file: IO[bytes] = io.BytesIO()
        self._whole: tuple[Spool, int] | None = None  # for a section: its source and its start

    def append(self, block: Samples) -> None:
        if (
            isinstance(self._file, io.BytesIO)
            and self.frames * self._frame_size + block.nbytes > _IN_MEMORY
        ):
            self._move_to_disk(self._file)
        self._file.seek(0, io.SEEK_END)
        self._file.write(interleaved(block.reshape(-1, block.shape[2])).data)
        self.peaks = np.maximum(self.peaks, abs(block).max(axis=(1, 2)))
        self.frames += block.shape[2]

    def _move_to_disk(self, memory: io.BytesIO) -> None:
        import shutil
        import tempfile

        if (needed := self._expected * self._frame_size) > shutil.disk_usage(self._folder).free:
            raise OSError(errno.ENOSPC, f"the disk lacks the {needed >> 20:,} MB to render this")
        self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        self._file.write(memory.getbuffer())

    def section(self, start: int, frames: int, loop: bool = False) -> "Spool":
        """Return a view of some of the complete sound, which lasts until this is closed."""
        if (start, frames, loop) == (0, self.frames, self.loop):
            return self
        section = copy(self)
        section._whole, section.frames, section.loop = (self, start), frames, loop
        section.peaks = np.max([abs(block).max(axis=(1, 2)) for block in section], axis=0)
        return section

    def read(self, start: int, frames: int) -> Samples:
        """Read from the complete sound. Past either end a loop repeats, and all else is silent."""
        if not self.loop:
            return self._read(start, frames)
        start %= self.frames
        head = self._read(start, min(frames, self.frames - start))
        rest = frames - head.shape[2]
        tail = np.tile(self._read(0, min(rest, self.frames)), -(-rest // self.frames))
        return np.concatenate([head, tail[:, :, :rest]], axis=2)

    def _read(self, start: int, frames: int) -> Samples:
        if self._whole:
            block = self._whole[0].read(self._whole[1] + start, frames)
            block[:, :, : max(-start, 0)] = block[:, :, max(self.frames - start, 0) :] = 0
            return block
        block = np.zeros((frames, len(self.peaks), self.channels), np.float32)
        self._file.seek(max(start, 0) * self._frame_size)
        self._file.readinto(block[max(-start, 0) : max(self.frames - start, 0)])  # type: ignore[attr-defined]
        return np.ascontiguousarray(block.transpose(1, 2, 0))

    def __iter__(self) -> Iterator[Samples]:
        for start in range(0, self.frames, _BLOCK):
            yield self._read(start, min(_BLOCK, self.frames - start))

    def close(self) -> None:
        self._file.close()
