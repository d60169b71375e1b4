"""This module reduces a sound of any length to a waveform and spectrogram for drawing."""

from typing import NamedTuple

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.sound_files.progress import no_progress, with_progress
from synthaudio.io.sound_files.spool import Spool

LOWEST_HZ = 20
RANGE_DB = 90  # below the strongest


class Overview(NamedTuple):
    """An overview is a waveform and a spectrogram, each with a column for a stretch of time."""

    seconds: float
    lows: Samples  # the waveform, shaped (channel, column)
    highs: Samples
    edges: Samples  # of the rows, in hertz
    levels: Samples  # the spectrogram in dBFS, shaped (row, column)


def overview(spool: Spool, bus: int, gain: float, rate: int, columns: int, rows: int) -> Overview:
    columns = min(columns, spool.frames)
    lows = np.full((spool.channels, columns), np.inf, np.float32)
    highs = -lows
    for start, block in with_progress(spool, spool.frames, "drawing", no_progress):
        owners = np.arange(start, start + block.shape[2]) * columns // spool.frames
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        for ends, extreme in ((lows, np.minimum), (highs, np.maximum)):
            found = extreme.reduceat(block[bus], firsts, axis=1)
            ends[:, owners[firsts]] = extreme(ends[:, owners[firsts]], found)

    # A window of 20 to 85 ms: short sounds need detail in time, and long ones in pitch.
    size = 1 << round(np.log2(np.clip(spool.frames / 24, 0.02 * rate, 0.085 * rate)))
    window = np.hanning(size).astype(np.float32)
    centres = (2 * np.arange(columns) + 1) * spool.frames // (2 * columns)
    slices = np.array([spool.read(centre - size // 2, size)[bus] for centre in centres.tolist()])
    padded = max(size, 1 << (8 * rows).bit_length())  # so that the low rows are not blocks
    spectra = abs(np.fft.rfft(slices * window, padded)).max(axis=1) * (2 * gain / window.sum())
    edges = np.geomspace(LOWEST_HZ, rate / 2, rows + 1).astype(np.float32)
    bands = np.maximum.reduceat(spectra, np.rint(edges[:-1] * padded / rate).astype(int), axis=1)
    levels = 20 * np.log10(np.maximum(bands.T, 1e-12))
    return Overview(spool.frames / rate, lows * gain, highs * gain, edges, levels)
