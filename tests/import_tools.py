"""Tools that play settings with the real jsfxr and ZzFX, and measure an import against them."""

import json
import subprocess
import tomllib
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft, signal
from support import RATE, ROOT, db

import synthaudio as sa
from synthaudio.io.importing import preset_text

THEIR_RATE = 44_100
_SIZE = 8192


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


def originals(format, sounds, seed=0, takes=16, steady=True):
    """Play each of `sounds`: settings, or "typical" or "anywhere" to draw some at random."""
    request = {"format": format, "sounds": sounds, "seed": seed, "takes": takes}
    done = subprocess.run(
        ["node", ROOT / "tests" / "io" / "importing" / "originals.cjs"],
        input=json.dumps(request | {"steady": steady}).encode(),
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
def _bands(rate):
    thirds = 3 * np.log2(fft.rfftfreq(_SIZE, 1 / rate).clip(1e-9) / 1000)
    return np.clip(1 - abs(thirds[:, None] - np.arange(-15, 13)), 0, 1).astype(np.float32)


def _cells(audio, rate, frames):
    """Each 20 ms and third of an octave, from 31 Hz to 16 kHz, in dB under the whole."""
    hop = rate // 50
    audio = np.pad(audio.astype(float), (hop, frames * hop - len(audio)))
    audio = signal.sosfilt(signal.butter(2, 20, "highpass", fs=rate, output="sos"), audio)
    audio[abs(audio) < 1e-12] = 0  # denormals are slow
    pieces = np.lib.stride_tricks.sliding_window_view(audio, 2 * hop)[::hop]
    pieces = (pieces * signal.get_window("hann", 2 * hop)).astype(np.float32)
    energy = abs(fft.rfft(pieces, _SIZE)) ** 2 @ _bands(rate)
    return 10 * np.log10(energy / (energy.sum() or 1) + 1e-15)


def match(takes, audio, rate=RATE):
    """The distance is the RMS difference of the cells within 50 dB of the loudest.

    Loud cells count most, and those that differ between takes least.
    """
    seconds, their_seconds = len(audio) / rate, len(takes[0]) / THEIR_RATE
    frames = int(max(seconds, their_seconds) * 50) + 3
    theirs = np.array([_cells(take, THEIR_RATE, frames) for take in takes])
    floor = theirs.mean(axis=0).max() - 50
    theirs, ours = (np.maximum(cells - floor, 0) for cells in (theirs, _cells(audio, rate, frames)))
    weight = np.maximum(ours, theirs.mean(axis=0)) / (1 + theirs.var(axis=0))
    distance = np.sqrt(np.average((ours - theirs.mean(axis=0)) ** 2, weights=weight))
    their_energy = np.mean([np.square(take, dtype=float).sum() for take in takes]) / THEIR_RATE
    level = db(np.sqrt(np.square(audio, dtype=float).sum() / rate / their_energy))
    return Match(float(distance), float(level), seconds - their_seconds)


def match_of(original, rate=RATE):
    return match(original.takes, sa.render(imported(original.texts[0]), rate=rate)[:, 0], rate)
