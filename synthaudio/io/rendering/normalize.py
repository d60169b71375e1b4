"""This module chooses the gain of a mix, and the gain that its stems share."""

import math

from synthaudio.io.rendering.loudness import Loudness
from synthaudio.io.sound_files.formats import Encoding
from synthaudio.preset.options import Export

CEILING_DB = -1.0  # dBTP, unless `peak` says otherwise
_ROUNDING = 1 + 2**-15  # a unit sine may pass 1 by this much
_HEADROOM_DB, _LOSSY_HEADROOM_DB = 0.1, 1.0  # a lossy decoder overshoots


def decibels(ratio: float) -> float:
    return 20 * math.log10(ratio) if ratio else -math.inf


def ratio(decibels: float) -> float:
    return math.pow(10, decibels / 20)


def ceiling(options: Export) -> float:
    return CEILING_DB if options.peak is None else options.peak


def max_gain(true_peak: float, options: Export) -> float:
    """Return the gain that puts a true peak at the ceiling."""
    return ratio(ceiling(options)) / true_peak


def loudness_gain(loudness: Loudness, true_peak: float, options: Export) -> tuple[float, list[str]]:
    """Return the gain for the target loudness, with a warning if the ceiling holds it lower."""
    assert options.loudness is not None
    gain, most = loudness.gain_for(options.loudness), max_gain(true_peak, options)
    if decibels(gain / most) > 0.05:
        return most, [shortfall_warning(loudness.lufs(most), options)]
    return min(gain, most), []


def peak_gain(peak: float, options: Export, encoding: Encoding) -> tuple[float, list[str]]:
    """Return the gain for the target peak, or else the one that avoids clipping, with warnings."""
    if options.peak is not None:
        return ratio(options.peak) / peak, []
    if peak <= _ROUNDING:
        return 1, []
    over = f"peaks {decibels(peak):.2f} dB over full scale"
    if not (cut := _clipping_cut(peak, encoding)):
        return 1, [f"{over}, which a float file keeps"]
    advice = "lower a gain, or add a limiter"
    return ratio(-cut), [f"{over}, so it was turned down by {cut:.2f} dB; {advice}"]


def stem_trim(peak: float, options: Export, encoding: Encoding) -> tuple[float, list[str]]:
    """Return the stems' gain relative to the mix's, with warnings.

    `peak` is the highest of any stem at the mix's gain, and a true peak if there is a loudness.
    """
    has_ceiling = options.loudness is not None
    excess = max(peak / ratio(ceiling(options)) if has_ceiling else peak, 1)
    if excess <= _ROUNDING:
        return 1, []
    limit = f"{ceiling(options):g} dBTP" if has_ceiling else "full scale"
    over = f"has a stem that peaks {decibels(excess):.2f} dB over {limit}"
    if not (cut := decibels(excess) if has_ceiling else _clipping_cut(peak, encoding)):
        return 1, [f"{over}, which a float file keeps"]
    return ratio(-cut), [f"{over}, so all stems were turned down by {cut:.2f} dB; the mix was not"]


def _clipping_cut(peak: float, encoding: Encoding) -> float:
    """Return the decibels to cut from a peak over full scale. A float file needs none."""
    if encoding.lossy:
        return decibels(peak) + _LOSSY_HEADROOM_DB
    return decibels(peak) + _HEADROOM_DB if encoding.integers else 0


def shortfall_warning(reached: float, options: Export) -> str:
    advice = "more limiting would crush it" if options.limit else "ask for less, or add --limit"
    return (
        f"is at {reached:.1f} LUFS, not {options.loudness:g}, to keep its peaks under"
        f" {ceiling(options):g} dBTP; {advice}"
    )
