"""This module reads the sound files that a preset names, with their loops and channel layouts."""

import math
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.schema.errors import PresetError
from synthaudio.schema.limits import SAMPLES

MAX_SAMPLES = 2**26  # 11 minutes of stereo at 48 kHz
RATES = range(1000, 768_001)

# These numbers and layouts are from libsndfile's sndfile.h.
_GET_INSTRUMENT, _GET_CHANNEL_MAP = 0x10D0, 0x1100
_INSTRUMENT = struct.Struct("i6bi" + "i3I" * 16)
_DIRECTIONS = {801: "forward", 802: "backward", 803: "alternating"}
_SPEAKERS = "?CLRCLRCSlrELRlr"  # by libsndfile's number; see `_SHARES`

# The share of each speaker in the left and right of a fold-down, from ITU-R BS.775.
_SHARES = {"L": (1, 0), "R": (0, 1), "C": (0.7071, 0.7071), "E": (0, 0)}  # E is low-frequency
_SHARES |= {"l": (0.7071, 0), "r": (0, 0.7071), "S": (0.5, 0.5)}  # the surrounds
_USUAL_ORDER = {3: "LRC", 4: "LRlr", 5: "LRClr", 6: "LRCElr", 7: "LRCESlr", 8: "LRCElrlr"}
_OGG_ORDER = {3: "LCR", 4: "LRlr", 5: "LCRlr", 6: "LCRlrE", 7: "LCRlrSE", 8: "LCRlrlrE"}

_LOOP_COMMENT = re.compile(rb"(?is)(.)\0\0\0(LOOP_?(START|LENGTH|END)=)")
_HEAD = 2**20  # bytes in which to look for comments
_OPUS_CLOCK = 48_000
_RUN_UP = 2**14  # frames: an MP3 frame may keep its bits in several before it


class LoopPoints(NamedTuple):
    """A loop repeats the frames from `start` up to, but not including, `end`."""

    start: int
    end: int
    direction: str = "forward"


class Recording(NamedTuple):
    """A recording is a decoded sound file. `samples` is shaped (channel, frame)."""

    samples: Samples
    rate: int
    loop: LoopPoints | None
    speakers: str | None  # a key of `_SHARES` for each channel, if there are over two and known

    def stereo(self) -> Samples:
        """Return one or two channels. Surround is folded down, with the front pair at its level."""
        if not self.speakers:
            return self.samples[:2]
        shares = np.array([_SHARES[speaker] for speaker in self.speakers], np.float32).T
        folded: Samples = shares @ self.samples
        return folded


class Header(NamedTuple):
    frames: int
    rate: int
    channels: int
    loop: LoopPoints | None
    speakers: str | None

    @property
    def seconds(self) -> float:
        return self.frames / self.rate


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    import soundfile

    try:
        yield
    except (OSError, soundfile.SoundFileError) as error:
        cause = getattr(error, "error_string", None) or getattr(error, "strerror", error)
        raise PresetError(f"cannot read {path} as sound: {cause}") from None


def opened(path: Path) -> Any:
    """Return a `SoundFile`, which the caller must close."""
    import soundfile

    with _reading(path):
        return soundfile.SoundFile(path)


@contextmanager
def _opened(path: Path, most: float = MAX_SAMPLES) -> Iterator[Any]:
    import soundfile

    with _reading(path), path.open("rb") as file, soundfile.SoundFile(file) as sound:
        if sound.frames * sound.channels > most:
            raise PresetError(f"{path.name} is too long; the limit is {MAX_SAMPLES:,} samples")
        if sound.samplerate not in RATES:
            raise PresetError(
                f"{path.name} claims a rate of {sound.samplerate:,} Hz;"
                f" use {RATES[0]:,} to {RATES[-1]:,}"
            )
        yield sound


def read_header(path: Path) -> Header:
    with _opened(path, math.inf) as sound:
        if not 0 < sound.frames < 2**40:
            raise PresetError(f"{path} is empty, or does not say how long it is")
        loop = _marked_loop(sound) or _commented_loop(path, sound)
        return Header(sound.frames, sound.samplerate, sound.channels, loop, _speakers(sound))


def count_recording(path: Path) -> tuple[float, int]:
    """Check a file against the limits by its header alone, and return its seconds and channels."""
    with _opened(path) as sound:
        SAMPLES.spend(sound.frames * sound.channels)
        return sound.frames / sound.samplerate, sound.channels


def read_recording(path: Path) -> Recording:
    with _opened(path) as sound:
        samples = sound.read(dtype="float32", always_2d=True)
        loop = _marked_loop(sound) or _commented_loop(path, sound)
        recording = Recording(samples.T, sound.samplerate, loop, _speakers(sound))
    if not samples.size or not np.isfinite(samples).all():
        raise PresetError(f"{path} is empty, or holds NaN or infinite samples")
    return recording


def read_at(sound: Any, first: int, frames: int) -> Samples:
    """Return up to so many frames of an open file, shaped (frame, channel)."""
    if sound.tell() != first:
        run_up = min(first, _RUN_UP) if sound.format == "MP3" else 0
        sound.seek(first - run_up)
        _read_on(sound, run_up)
    return _read_on(sound, frames)


def _read_on(sound: Any, frames: int) -> Samples:
    """soundfile's own `read` seeks when it has done, which leaves a hole in an MP3."""
    from soundfile import _ffi, _snd

    samples = np.empty((frames, sound.channels), np.float32)
    return samples[: _snd.sf_readf_float(sound._file, _ffi.from_buffer("float[]", samples), frames)]


def _query(sound: Any, command: int, layout: struct.Struct) -> tuple[int, ...]:
    """Ask libsndfile for something that soundfile has no method for."""
    from soundfile import _ffi, _snd

    answer = bytearray(layout.size)
    found = _snd.sf_command(sound._file, command, _ffi.from_buffer(answer), layout.size)
    return layout.unpack(answer) if found else ()


def _marked_loop(sound: Any) -> LoopPoints | None:
    """Read the first loop of a WAV's `smpl` chunk, or the sustain loop of an AIFF."""
    count, mode, start, end = _query(sound, _GET_INSTRUMENT, _INSTRUMENT)[7:11] or (0, 0, 0, 0)
    return LoopPoints(start, end, _DIRECTIONS[mode]) if count and mode in _DIRECTIONS else None


def _commented_loop(path: Path, sound: Any) -> LoopPoints | None:
    """Read LOOPSTART, with LOOPLENGTH or LOOPEND, from the comments of an Ogg or FLAC file."""
    if sound.format not in ("OGG", "FLAC"):
        return None
    with path.open("rb") as file:
        head, marks = file.read(_HEAD), {}
    clock = _OPUS_CLOCK if sound.subtype == "OPUS" else sound.samplerate
    for found in _LOOP_COMMENT.finditer(head):  # each comment follows its length in bytes
        if (text := head[found.end() : found.start(2) + ord(found[1])].strip()).isdigit():
            marks[found[3].upper()] = int(text) * sound.samplerate // clock
    if (start := marks.get(b"START")) is None:
        return None
    end = start + marks[b"LENGTH"] if b"LENGTH" in marks else marks.get(b"END", sound.frames)
    return LoopPoints(start, end)


def _speakers(sound: Any) -> str | None:
    if sound.channels <= 2:
        return None
    numbers = _query(sound, _GET_CHANNEL_MAP, struct.Struct(f"{sound.channels}i"))
    if numbers and all(0 < number < len(_SPEAKERS) for number in numbers):
        return "".join(_SPEAKERS[number] for number in numbers)
    return (_OGG_ORDER if sound.format == "OGG" else _USUAL_ORDER).get(sound.channels)
