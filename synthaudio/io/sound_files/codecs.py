"""This module writes FLAC, Vorbis, Opus and MP3 through libsndfile."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
import soundfile

from synthaudio.dsp.graph.maths import Samples
from synthaudio.dsp.graph.rng import derive
from synthaudio.io.sound_files.formats import Encoding, Write
from synthaudio.io.sound_files.ogg import rewrite_pages

_WRITE = 8192  # frames: a long write overflows the Vorbis encoder's stack
_OPUS_CLOCK = 48_000
_HEAD = 4096  # bytes, within which a FLAC file's comments lie


@contextmanager
def codec_writer(file: BinaryIO, encoding: Encoding) -> Iterator[Write]:
    def write(block: Samples) -> None:
        samples = block.astype(np.int32) << 32 - encoding.bits if encoding.integers else block
        with _as_os_errors(file):
            for start in range(0, len(samples), _WRITE):
                sound.write(samples[start : start + _WRITE])

    placeholders, swaps = _loop_comments(encoding)
    layout = encoding.rate, encoding.channels
    with (
        _as_os_errors(file),
        # By descriptor: the callbacks for a file object would swallow errors, and Ctrl-C.
        soundfile.SoundFile(
            file.fileno(), "w", *layout, closefd=False, **_codec(encoding)
        ) as sound,
    ):
        for name, text in placeholders.items():
            setattr(sound, name, text)
        yield write
    _check_disk_space(file)
    file.seek(0)
    if encoding.extension in ("ogg", "opus"):
        rewrite_pages(file, derive(encoding.seed, "ogg"), lambda page: _swapped(page, swaps))
    elif swaps:
        head = _swapped(file.read(_HEAD), swaps)
        file.seek(0)
        file.write(head)


def _codec(encoding: Encoding) -> dict[str, Any]:
    level = 1 - encoding.quality / 10
    match encoding.extension:
        case "flac":
            return {"format": "FLAC", "subtype": f"PCM_{encoding.bits}"}
        case "ogg":
            return {"format": "OGG", "subtype": "VORBIS", "compression_level": level}
        case "opus":  # libsndfile's levels run from 256 down to 6 kbit/s a channel
            level = (256 - 16 * 2 ** (0.3 * encoding.quality)) / 250
            return {"format": "OGG", "subtype": "OPUS", "compression_level": level}
    return {"format": "MP3", "compression_level": 0.9 * level, "bitrate_mode": "VARIABLE"}


def _loop_comments(encoding: Encoding) -> tuple[dict[str, str], dict[bytes, bytes]]:
    """Return placeholder tags, and the loop comments to swap in: libsndfile cannot write those."""
    placeholders, swaps = {}, {}
    if encoding.loop and encoding.extension != "mp3":
        clock = _OPUS_CLOCK if encoding.extension == "opus" else encoding.rate
        length = encoding.frames * clock // encoding.rate
        for name, comment in (("title", "LOOPSTART=0"), ("artist", f"LOOPLENGTH={length}")):
            placeholders[name] = "#" * (len(comment) - len(name) - 1)
            for spelling in (name, name.upper()):
                swaps[f"{spelling}={placeholders[name]}".encode()] = comment.encode()
    return placeholders, swaps


def _swapped(data: bytes, swaps: dict[bytes, bytes]) -> bytes:
    for old, new in swaps.items():
        data = data.replace(old, new)
    return data


@contextmanager
def _as_os_errors(file: BinaryIO) -> Iterator[None]:
    try:
        yield
    except (soundfile.SoundFileError, AssertionError) as error:  # it asserts on a short write
        _check_disk_space(file)
        raise OSError(errno.EIO, f"the encoder failed: {error}") from None


def _check_disk_space(file: BinaryIO) -> None:
    """Raise the system's error if the disk is full, which libsndfile misses or leaves unnamed."""
    end = file.seek(0, os.SEEK_END)
    file.write(bytes(_HEAD))
    file.flush()
    file.truncate(end)
