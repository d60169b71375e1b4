"""This module writes WAV files with the plain header that every game engine accepts."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.sound_files.formats import Encoding, Write

RIFF_LIMIT = 0xFFFFFFFF
_PCM, _FLOAT = 1, 3
_MIDDLE_C = 60


@contextmanager
def wav_writer(file: BinaryIO, encoding: Encoding) -> Iterator[Write]:
    def write(block: Samples) -> None:
        words = block.astype({16: "<i2", 24: "<i4", 32: "<f4"}[encoding.bits], copy=False)
        file.write(
            words.view(np.uint8).reshape(-1, 4)[:, :3].tobytes()
            if encoding.bits == 24
            else words.data
        )

    before, after = header_and_trailer(encoding)
    file.write(before)
    yield write
    file.write(after)


def header_and_trailer(encoding: Encoding) -> tuple[bytes, bytes]:
    """Return the bytes before and after the samples. Past 4 GiB they are RF64 (EBU Tech 3306)."""
    rate, channels, frames, bits = encoding.rate, encoding.channels, encoding.frames, encoding.bits
    stride = channels * bits // 8
    size, layout = frames * stride, (channels, rate, rate * stride, stride, bits)
    if bits == 32:
        chunks = _chunk(b"fmt ", "HHIIHHH", _FLOAT, *layout, 0)
        chunks += _chunk(b"fact", "I", min(frames, RIFF_LIMIT))
    else:
        chunks = _chunk(b"fmt ", "HHIIHH", _PCM, *layout)
    after = bytes(size % 2)
    if encoding.loop and frames <= RIFF_LIMIT:
        sampler = (0, 0, round(1e9 / rate), _MIDDLE_C, 0, 0, 0, 1, 0)
        forward_loop = (0, 0, 0, frames - 1, 0, 0)  # its end is the last frame, not one past it
        after += _chunk(b"smpl", "15I", *sampler, *forward_loop)
    total = 4 + len(chunks) + 8 + size + len(after)
    if total <= RIFF_LIMIT:
        return _start(b"RIFF", total) + b"WAVE" + chunks + _start(b"data", size), after
    sizes = _chunk(b"ds64", "QQQI", total + 36, size, frames, 0)
    unknown = 0xFFFFFFFF
    return _start(b"RF64", unknown) + b"WAVE" + sizes + chunks + _start(b"data", unknown), after


def _start(name: bytes, size: int) -> bytes:
    return name + struct.pack("<I", size)


def _chunk(name: bytes, layout: str, *values: int) -> bytes:
    body = struct.pack(f"<{layout}", *values)
    return _start(name, len(body)) + body
