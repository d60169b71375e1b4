"""This module applies gain and dither to a spool, and writes it to sound files."""

from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from synthaudio.dsp.graph.maths import Samples
from synthaudio.dsp.graph.rng import derive, uniforms
from synthaudio.io.sound_files.formats import Encoding, Write
from synthaudio.io.sound_files.godot import write_import_settings
from synthaudio.io.sound_files.progress import Progress, with_progress
from synthaudio.io.sound_files.spool import Spool, interleaved
from synthaudio.io.sound_files.wav import wav_writer
from synthaudio.schema.files import replacing


def encode(
    spool: Spool, paths: dict[int, Path], gains: list[float], encoding: Encoding, progress: Progress
) -> None:
    """Write each bus that has a path. No file is replaced until all are complete."""
    written = encoding
    if encoding.engine == "godot" and encoding.extension == "wav" and encoding.loop:
        # Godot plays the frame at a loop's end in place of its first, so that must be there again.
        written = encoding._replace(frames=encoding.frames + 1)
    _write(spool.section(0, written.frames, spool.loop), paths, gains, written, progress)
    for path in paths.values() if encoding.engine == "godot" else ():
        write_import_settings(path, encoding)


def _write(
    spool: Spool, paths: dict[int, Path], gains: list[float], encoding: Encoding, progress: Progress
) -> None:
    gain = np.array(gains, np.float64).reshape(-1, 1, 1)
    with ExitStack() as files, ExitStack() as writers:
        writes = {}
        for bus, path in reversed(paths.items()):  # the last one opened is blamed for a full disk
            file = files.enter_context(replacing(path))
            writers.callback(file.flush)
            writes[bus] = writers.enter_context(_writer(file, encoding))
        for start, block in with_progress(spool, spool.frames, "writing", progress):
            if encoding.integers:
                block = _quantized(block, gain, start, encoding)
            elif any(gain != 1):
                block = (block * gain).astype(np.float32)
            for bus, write in writes.items():
                write(interleaved(block[bus]))


def _writer(file: BinaryIO, encoding: Encoding) -> AbstractContextManager[Write]:
    if encoding.extension == "wav":
        return wav_writer(file, encoding)
    from synthaudio.io.sound_files.codecs import codec_writer

    return codec_writer(file, encoding)


def _quantized(
    block: Samples, gain: NDArray[np.float64], start: int, encoding: Encoding
) -> Samples:
    """Round to integers. Stems are rounded as running totals, so their errors cannot add up."""
    full_scale = 2 ** (encoding.bits - 1)
    totals = block.copy()
    for bus in range(2, len(totals)):
        totals[bus] += totals[bus - 1]
    steps = totals * (gain * full_scale)
    if encoding.bits == 16:
        steps += _dither(encoding.seed, start, *block.shape[1:]) * (totals != 0)
    np.rint(steps, out=steps)
    steps[2:] = np.diff(steps[1:], axis=0)
    whole: Samples = steps.clip(-full_scale, full_scale - 1).astype(np.float32)
    return whole


def _dither(seed: int, start: int, channels: int, frames: int) -> Samples:
    """Return white noise with a triangular distribution over ±1 step."""
    count = 2 * channels
    draws = uniforms(derive(seed, "dither"), count * frames, count * start).reshape(frames, count)
    noise: Samples = draws.T[:channels] - draws.T[channels:]
    return noise
