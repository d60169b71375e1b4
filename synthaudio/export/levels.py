"""The one gain that a take's mix and stems share."""

import math

from synthaudio.export.formats import Encoding
from synthaudio.export.loudness import Measured
from synthaudio.export.spool import Spool
from synthaudio.preset.options import Export

CEILING_DB = -1.0  # dBTP, unless `peak` says otherwise
_FULL_SCALE = 1 + 2**-15  # a unit sine may pass 1 by a rounding error
_RESCUED_DB, _RESCUED_LOSSY_DB = -0.1, -1.0  # a lossy decoder overshoots


def decibels(ratio: float) -> float:
    return 20 * math.log10(ratio) if ratio else -math.inf


def ratio(decibels: float) -> float:
    return math.pow(10, decibels / 20)


def ceiling(options: Export) -> float:
    return CEILING_DB if options.peak is None else options.peak


def loudest(spool: Spool, mix: Measured, options: Export) -> float:
    """The most gain that keeps the mix under its true-peak ceiling, and every stem in range."""
    return min(ratio(ceiling(options)) / mix.true_peak, 1 / float(spool.peaks.max()))


def choose_gain(
    spool: Spool, mix: Measured | None, options: Export, encoding: Encoding
) -> tuple[float, list[str]]:
    """With what the user should be told about it. `mix` is given if there is a `loudness`."""
    if not spool.peaks[0]:
        return 1, ["is silent"]
    gain = 1.0
    if mix and options.loudness is not None:
        gain, most = mix.gain_for(options.loudness), loudest(spool, mix, options)
        if decibels(gain / most) > 0.05:
            return most, [shortfall(mix.loudness(most), options)]
        gain = min(gain, most)
    elif options.peak is not None:
        gain = ratio(options.peak) / float(spool.peaks[0])
    peak = gain * float(spool.peaks.max())
    if peak <= _FULL_SCALE:
        return gain, []
    where = "" if spool.peaks.argmax() == 0 else " in a stem"
    over = f"peaks {decibels(peak):.2f} dB over full scale{where}"
    if not (encoding.lossy or encoding.integers):
        return gain, [f"{over}, which a float file keeps"]
    cut = decibels(peak) - (_RESCUED_LOSSY_DB if encoding.lossy else _RESCUED_DB)
    advice = "lower a gain, or add a limiter"
    return gain / ratio(cut), [f"{over}, so it was turned down by {cut:.2f} dB; {advice}"]


def shortfall(reached: float, options: Export) -> str:
    return (
        f"is at {reached:.1f} LUFS, not {options.loudness:g}, to keep its peaks under"
        f" {ceiling(options):g} dBTP; ask for less, or add a limiter"
    )
