"""A finished sound is limited here, so that it can be louder than its peaks would allow."""

from contextlib import closing
from pathlib import Path

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.rendering.loudness import measure_loudness, true_peaks
from synthaudio.io.rendering.normalize import ceiling, ratio
from synthaudio.io.sound_files.progress import Progress
from synthaudio.io.sound_files.spool import Spool
from synthaudio.preset.options import Export

MOST_LIMITING_DB = 24
_ATTACK, _HOLD = 0.002, 0.012  # seconds; the hold spans half a cycle of deep bass
_RELEASE = 150  # dB a second
_SPARE_DB = 0.05  # as a gain that moves adds a little to the peaks between samples
_CLOSE_ENOUGH = 0.03  # LU
_BLOCK = 2**17  # frames


def limited(source: Spool, options: Export, folder: Path, progress: Progress) -> Spool:
    """Return a copy of a spool whose mix can reach the loudness under the ceiling, by gain alone.

    The limiter's threshold comes down until it can, or until it has come down too far.
    """
    assert options.loudness is not None
    with closing(Spool(folder, 1, 1, source.frames, source.loop)) as peaks:
        for block in true_peaks(source, 0, progress):
            peaks.append(block.astype(np.float32)[None, None])
        depth, slope, before = 0.0, 1.0, None
        for attempt in reversed(range(10)):
            threshold = float(peaks.peaks[0]) * ratio(-depth)
            result = _below(threshold, source, peaks, options.rate, folder)
            gain = ratio(ceiling(options) - _SPARE_DB) / threshold
            reached = measure_loudness(result, 0, options.rate, progress).lufs(gain)
            short = options.loudness - reached
            is_stuck = depth == (MOST_LIMITING_DB if short > 0 else 0)
            if abs(short) < _CLOSE_ENOUGH or is_stuck or not attempt:
                break
            result.close()
            if before:
                slope = min(max((before[1] - short) / (depth - before[0]), 0.05), 1)
            before, depth = (depth, short), min(max(depth + short / slope, 0), MOST_LIMITING_DB)
    return result


def _below(threshold: float, source: Spool, peaks: Spool, rate: int, folder: Path) -> Spool:
    """Return a copy of `source` whose mix is limited to a threshold, given its true `peaks`."""
    result = Spool(folder, len(source.peaks), source.channels, source.frames, source.loop)
    margin = round((MOST_LIMITING_DB / _RELEASE + _HOLD + 2 * _ATTACK) * rate)
    for start in range(0, source.frames, _BLOCK):
        frames = min(_BLOCK, source.frames - start)
        around = peaks.read(start - margin, frames + 2 * margin)[0, 0]
        block = source.read(start, frames)
        block[0] *= _gains(around / threshold, rate)[margin:-margin]
        result.append(block)
    return result


def _gains(excess: Samples, rate: int) -> Samples:
    """Return a smooth gain that is nowhere above 1 / excess."""
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    reach, hold = round(_ATTACK * rate / 2), round(_HOLD * rate / 2)
    cut = 20 * np.log10(np.maximum(excess, 1), dtype=np.float64)
    # Widened by as much as it is then smoothed, the cut still covers every peak.
    cut = maximum_filter1d(cut, 4 * reach + 2 * hold + 1, origin=hold)
    recovered = np.arange(len(cut)) * (_RELEASE / rate)
    cut = np.maximum.accumulate(cut + recovered) - recovered
    for _ in range(2):
        cut = uniform_filter1d(cut, 2 * reach + 1)
    gains: Samples = (10 ** (-cut / 20)).astype(np.float32)
    return gains
