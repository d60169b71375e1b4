"""Did each side make the intended sound? The answers come from formulae, not from synthaudio."""

from functools import cache

import numpy as np
from peers.common import SR, VOICES, impulse_response
from scipy.signal import get_window
from workloads import SAW_PITCHES, pitch

SECONDS = {"poly": 30, "fm": 30, "reverb": 60, "reverb-lowlat": 60}
TOLERANCE_DB = 2  # in each octave band; Chromium's saw is 1.4 dB under the textbook's


@cache
def _first_notes(workload: str, flip: int) -> np.ndarray:
    """The first half second of `poly` or `fm`.

    Saws drop at the start of a cycle (`flip` is 1) or in the middle (-1), which changes their sum.
    """
    time = np.arange(SR // 2) / SR
    level = np.interp(time, (0, 0.01, 0.11, 0.4, 0.5), (0, 1, 0.6, 0.6, 0)) / VOICES
    mix = np.zeros((len(time), 2))
    for voice in range(VOICES):
        hertz = 440 * 2 ** (pitch(voice, 0) / 12)
        if workload == "fm":
            swing = 3 * hertz * np.exp(-time / 0.2) * np.sin(4 * np.pi * hertz * time)
            source = np.sin(2 * np.pi * np.cumsum(hertz + swing) / SR)
        else:  # each harmonic through the filter's steady response
            harmonics = np.arange(1, int(8000 / hertz))[:, None]
            ratio = harmonics * hertz / (4000 * 0.1 ** (time / 0.5))
            partials = np.exp(2j * np.pi * harmonics * hertz * time) / (1 - ratio**2 + 0.5j * ratio)
            source = (partials * (2 / np.pi) * flip**harmonics / harmonics).sum(axis=0).imag
        angle = np.pi / 2 * voice / (VOICES - 1)
        mix += np.outer(source * level, (np.cos(angle), np.sin(angle)))
    return mix


@cache
def _steady_reverb() -> np.ndarray:
    """One second of the saw through the response, once that has filled."""
    response = np.fft.rfft(np.array(impulse_response()).T, axis=0)[::3]
    harmonics, spectrum = np.arange(1, 100), np.zeros_like(response)
    spectrum[110 * harmonics] = (SR / 2 / np.pi / harmonics)[:, None]
    return np.fft.irfft(spectrum * response, axis=0)


def _power(audio: np.ndarray, window: object = "hann") -> np.ndarray:
    return abs(np.fft.rfft(audio * get_window(window, len(audio))[:, None], axis=0)) ** 2


def _octaves_db(audio: np.ndarray) -> np.ndarray:
    edges = np.array([80, 160, 320, 640, 1280, 2560, 5120]) * len(audio) // SR
    return 10 * np.log10(np.add.reduceat(_power(audio), edges)[:-1] + 1e-30)


def mistake(workload: str, audio: np.ndarray) -> str | None:
    seconds = SECONDS[workload]
    if len(audio) < (seconds - 0.01) * SR or audio[(seconds - 1) * SR :][: SR // 2].std() < 1e-3:
        return "it ends early"
    if workload.startswith("reverb"):
        heard, wanted = audio[10 * SR : 11 * SR], [_steady_reverb()]
    else:
        heard, wanted = audio[: SR // 2], [_first_notes(workload, flip) for flip in (1, -1)]
    worst = min(abs(_octaves_db(heard) - _octaves_db(sound)).max() for sound in wanted)
    return f"an octave band is {worst:.1f} dB off" if not worst < TOLERANCE_DB else None


def aliasing_db(saws: np.ndarray) -> float:
    """All the power that is not at a harmonic, against that which is: the worst of the pitches."""
    ratios = []
    for number, hertz in enumerate(SAW_PITCHES):
        start = 2 * number * SR + SR // 2
        power = _power(saws[start : start + SR, :1].astype(float), ("kaiser", 20))[:, 0]
        harmonic = abs((np.arange(len(power)) + hertz / 2) % hertz - hertz / 2) < 12
        ratios.append(power[~harmonic].sum() / power[harmonic].sum())
    return float(10 * np.log10(max(ratios)))
