"""What every member of the orchestra must do. The tests try a sample, and a benchmark all."""

import itertools
import random

import numpy as np
import pyloudnorm
from scipy import signal
from support import RATE, db, peak_db

import synthaudio as sa
from synthaudio.preset.loading.orchestra import members

# General MIDI gives these no pitch: woodblock, taiko, reverse cymbal and the sound effects.
UNPITCHED = {116, 117, *range(120, 129)}
PITCHED = [
    name
    for (kind, n), name in sorted(members().items())
    if kind == "program" and n not in UNPITCHED
]
C1_TO_C7 = range(-45, 28, 6)
LOWEST, HIGHEST = -69, 58  # MIDI's notes 0 and 127
CENTS = 5  # about the least that a listener can tell
LUFS, SPREAD = -18, 3
LONGEST_RING = 15  # seconds, at any setting


class Member:
    """One preset on an engine, which plays a note at a time."""

    def __init__(self, preset):
        self.preset = sa.load(preset)
        ((self._name, self.instrument),) = self.preset.instruments.items()
        self._engine = sa.Engine(self.preset)

    def play(self, longest=LONGEST_RING, **options):
        """The note until it is silent, or until `longest`."""
        voice, blocks = self._engine.play(self._name, **options), []
        while len(blocks) < 4 * longest and (len(blocks) < 2 or blocks[-1].any()):
            blocks.append(self._engine.render(RATE // 4))
        voice.stop()
        self._engine.render(RATE // 50)
        audio = np.concatenate(blocks)
        return audio[:, :1] if np.array_equal(audio[:, 0], audio[:, 1]) else audio


def loudness(audio):
    """LUFS of the loudest 400 ms, with pyloudnorm's K-weighting."""
    window = round(0.4 * RATE)
    weighted = np.pad(audio.astype(float), ((1, window), (0, 0)))
    for stage in pyloudnorm.Meter(RATE)._filters.values():
        weighted = signal.lfilter(stage.b, stage.a, weighted, axis=0)
    energy = np.cumsum(np.sum(weighted**2, axis=1))
    return -0.691 + db(np.max(energy[window:] - energy[:-window]) / window) / 2


def cents_off(audio, hertz):
    """How far the lowest harmonic that has 2% of the power is from where it should be.

    Its pitch is the centre of the power within a whole tone, so vibrato and chorus average out.
    """
    window, size = np.hanning(len(audio))[:, None], 2**17
    power = np.sum(abs(np.fft.rfft(audio * window, size, axis=0)) ** 2, axis=1)
    freqs = np.fft.rfftfreq(size, 1 / RATE)
    for harmonic in range(1, 9):
        near = abs(freqs / hertz - harmonic) < min(0.12 * harmonic, 0.4)
        if power[near].sum() > 0.02 * power.sum():
            return 1200 * np.log2(np.average(freqs[near], weights=power[near]) / harmonic / hertz)
    return np.inf


def range_faults(member, notes=C1_TO_C7):
    """Yield each note that is out of tune, or too loud or quiet."""
    for note in notes:
        audio = member.play(1.5, note=note, gate=1.5, seed=0)
        audio = np.pad(audio, ((0, 3 * RATE // 2 - len(audio)), (0, 0)))
        if not abs(cents := cents_off(audio, 440 * 2 ** (note / 12))) < CENTS:
            yield f"note {note} is {cents:+.1f} cents off"
        # A brief note may be as loud as its peak allows, and still be under the others.
        level = loudness(audio)
        if level > LUFS + SPREAD or (level < LUFS - SPREAD and peak_db(audio) < -3):
            yield f"note {note} is at {level:.1f} LUFS, with a peak of {peak_db(audio):.1f} dB"


def corner_faults(member, count, seed=0):
    """Yield what goes wrong at so many corners of the knobs, each on three notes."""
    dice, knobs = random.Random(seed), member.preset.params
    first, *others, last = itertools.product(*((k.min, k.max) for k in knobs.values()))
    for corner in [first, last, *dice.sample(others, min(count - 2, len(others)))]:
        params = dict(zip(knobs, corner, strict=True))
        for note in (None, dice.choice([LOWEST, HIGHEST]), dice.randint(LOWEST, HIGHEST)):
            audio = member.play(note=note, gate=0.4, params=params, seed=dice.randrange(1000))
            yield from (f"{fault} on note {note} with {params}" for fault in _faults(audio, note))
    yield from (event.name for event in member._engine.events() if event.kind == "fault")


def _faults(audio, note):
    peak, sounding = peak_db(audio), np.flatnonzero(audio.any(axis=1))
    if not peak < 0:  # or it is NaN
        yield f"a peak of {peak:.1f} dB"
    elif note is None and peak < -40:
        yield "silence"
    elif len(sounding):
        end = sounding[-1] + 1
        if end == len(audio):
            yield "no end"
        # A voice that is cut short fades in 1 ms, so look further back than that.
        elif peak_db(audio[max(end - RATE // 500, 0) : end]) > max(peak - 30, -60):
            yield "a click at the end"
        if peak_db(audio[0]) > -60:
            yield "a click at the start"
        if note is None and peak_db(audio.mean(axis=0)) > -45:
            yield "an offset"
