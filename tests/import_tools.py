"""Tools that play settings with the real jsfxr and ZzFX, and measure an import against them."""

import json
import subprocess
import tomllib
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import signal
from support import RATE, ROOT, db

import synthaudio as sa
from synthaudio.io.importing import preset_text

THEIR_RATE = 44_100
_HOP, _SIZE = RATE // 50, 8192


class Original(NamedTuple):
    texts: list  # the ways in which the program writes these settings
    takes: list  # at 44.1 kHz; they differ if the sound has noise


class Match(NamedTuple):
    distance: float  # dB
    level: float  # dB over the original's RMS
    length: float  # seconds over the original's

    @property
    def is_close(self):
        # 1 dB is about the least change of level that is heard, and 5 ms a quarter of a frame here.
        return self.distance <= 3 and abs(self.level) <= 1 and abs(self.length) <= 0.005


def originals(format, sounds, seed=0, takes=16, steady=True, redraw=True):
    """Play each of `sounds`: settings, or "typical" or "anywhere" to draw some at random."""
    request = {"format": format, "sounds": sounds, "seed": seed, "takes": takes}
    done = subprocess.run(
        ["node", ROOT / "tests" / "io" / "importing" / "originals.cjs"],
        input=json.dumps(request | {"steady": steady, "redraw": redraw}).encode(),
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr.decode()
    reply, _, data = done.stdout.partition(b"\n")
    # jsfxr gives one NaN for a stage of no length, which its WAV files hold as silence.
    samples, played = np.nan_to_num(np.frombuffer(data, np.float32)), []
    for sound in json.loads(reply):
        *takes, samples = np.split(samples, np.cumsum(sound["frames"]))
        played.append(Original(sound["texts"], takes))
    return played


def imported(text):
    return sa.Preset(**tomllib.loads(preset_text(text)))


@cache
def _bands():
    thirds = 3 * np.log2(np.fft.rfftfreq(_SIZE, 1 / RATE).clip(1e-9) / 1000)
    return np.clip(1 - abs(thirds[:, None] - np.arange(-15, 13)), 0, 1)


def _cells(audio, rate, frames):
    """Each 20 ms and third of an octave, from 31 Hz to 16 kHz, in dB under the whole."""
    audio = signal.resample_poly(audio.astype(float), RATE, rate)
    audio = np.pad(audio, (_HOP, frames * _HOP - len(audio)))
    audio = signal.sosfilt(signal.butter(2, 20, "highpass", fs=RATE, output="sos"), audio)
    pieces = np.lib.stride_tricks.sliding_window_view(audio, 2 * _HOP)[::_HOP]
    energy = abs(np.fft.rfft(pieces * signal.get_window("hann", 2 * _HOP), _SIZE)) ** 2 @ _bands()
    return 10 * np.log10(energy / (energy.sum() or 1) + 1e-15)


def match(takes, audio, rate=RATE):
    """The distance is the RMS difference of the cells within 50 dB of the loudest.

    Loud cells count most, and those that differ between takes least.
    """
    seconds, their_seconds = len(audio) / rate, len(takes[0]) / THEIR_RATE
    frames = int(max(seconds, their_seconds) * RATE / _HOP) + 3
    theirs = np.array([_cells(take, THEIR_RATE, frames) for take in takes])
    floor = theirs.mean(axis=0).max() - 50
    theirs, ours = (np.maximum(cells - floor, 0) for cells in (theirs, _cells(audio, rate, frames)))
    weight = np.maximum(ours, theirs.mean(axis=0)) / (1 + theirs.var(axis=0))
    distance = np.sqrt(np.average((ours - theirs.mean(axis=0)) ** 2, weights=weight))
    their_energy = np.mean([np.square(take, dtype=float).sum() for take in takes]) / THEIR_RATE
    level = db(np.sqrt(np.square(audio, dtype=float).sum() / rate / their_energy))
    # A render leaves off the silence at its end, where jsfxr keeps it.
    heard = np.flatnonzero(abs(takes[0]) > abs(takes[0]).max() * 1e-4)[-1] / THEIR_RATE
    length = seconds - np.clip(seconds, heard, their_seconds)
    return Match(float(distance), float(level), float(length))


def match_of(original, rate=RATE):
    return match(original.takes, sa.render(imported(original.texts[0]), rate=rate)[:, 0], rate)
