"""The random nodes make noise, impulses, smooth drift and a random number for each note."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, LookupTable, mix
from synthaudio.dsp.graph.node import SEED, Node, fixed, live, once, trigger
from synthaudio.dsp.graph.rng import derive, uniform, uniforms
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State
from synthaudio.dsp.nodes.oscillators import advance
from synthaudio.dsp.nodes.playhead import play, skipped_entries, step_through, wrap
from synthaudio.schema.kinds import Choice
from synthaudio.schema.limits import SAMPLES
from synthaudio.schema.record import field

NOISE_RATE = 48_000
LONGEST_LOOP = 60
_CONTROL_SPEED = 0.05  # up to this speed, noise is the same curve at any sample rate
OWN_SEED = field(
    SEED,
    "A seed of its own, which makes it the same for every note and every seed of the preset",
    None,
)


def _draw(key: Lanes, index: Lanes = 0) -> Lanes:
    return uniform(key, key * 0 + index)


class Noise(Node, tag="noise"):
    """Noise is read from a loop at 48 kHz, which can be played faster or slower like a tape.

    White is uniform between -1 and 1. Pink falls by 3 dB an octave, brown by 6, and metallic is
    128 steady partials; those three have an RMS of 0.5.
    """

    color: str = field(
        Choice(("white", "pink", "brown", "metallic"), "color"), "The spectrum", "white"
    )
    rate: Number = live("Speed: 0.1 lowers everything tenfold", 1, span=(-64, 64))
    seconds: Number = fixed("The length of the loop", 4, "s", (0.01, LONGEST_LOOP))
    start: Number | None = once(
        "Where to begin; by default at random for each note", None, "s", (0, LONGEST_LOOP)
    )
    seed: int | None = OWN_SEED

    def check(self) -> None:
        if self.color != "white" and "seconds" in self.given:  # it needs a table of its own
            seconds = self.seconds if isinstance(self.seconds, float) else LONGEST_LOOP
            SAMPLES.spend(round(seconds * NOISE_RATE))

    def native_rate(self) -> int | None:
        is_a_control = isinstance(self.rate, float) and abs(self.rate) <= _CONTROL_SPEED
        return None if is_a_control else NOISE_RATE

    def tick(self, state: State, rate: Lanes, seconds: float, start: Lanes) -> Lanes:
        size, loop_key = round(seconds * NOISE_RATE), state.random_key(self.seed, shared=True)
        if start is None:
            first = _draw(state.random_key(self.seed)).astype(np.float64) * size
        else:
            first = start * NOISE_RATE + 1e-6
        if self.color != "white":  # one table serves every seed, turned to a different place
            first = first + np.floor(_draw(loop_key).astype(np.float64) * size)
        step = rate * (NOISE_RATE / state.rate)
        first = first + skipped_entries(state, step, 1)
        if self.rate == 1 and state.rate == NOISE_RATE:  # there is nothing to interpolate
            sample = self._pair(loop_key, step_through(state, first, size), size)[0]
        else:
            index, fraction = play(state, first, step, size)
            here, after = self._pair(loop_key, index, size)
            sample = mix(here, after, fraction)
        return 2 * sample - 1 if self.color == "white" else sample

    def _pair(self, key: Lanes, index: Lanes, size: int) -> Sequence[Lanes]:
        """Return an entry of the loop, and the next. Those of white noise lie between 0 and 1."""
        if self.color == "white":
            return [uniform(key, at.view(np.uint32)) for at in (index, wrap(index + 1, size))]
        return _table(self.color, size).four(index)[:2]


@lru_cache(maxsize=16)
def _table(color: str, size: int) -> LookupTable:
    """Return a loop of coloured noise, made from its spectrum so that it has no seam."""
    key, hertz = derive(color), np.fft.rfftfreq(size, 1 / NOISE_RATE)
    if color == "metallic":  # the sums and differences of 64 ring-modulated pairs
        a, b = 880 + 8800 * uniforms(key, 128).astype(float).reshape(2, -1)
        partials = np.rint(np.concatenate([a + b, abs(a - b)]) * size / NOISE_RATE).astype(int)
        sizes = np.sqrt(np.bincount(np.maximum(partials, 1), minlength=len(hertz)))
    else:
        sizes = (hertz >= 10) * np.maximum(hertz, 20) ** (-0.5 if color == "pink" else -1.0)
    angles = 2 * np.pi * uniforms(key, len(hertz), first=128)
    noise = np.fft.irfft(sizes * (np.cos(angles) + 1j * np.sin(angles)), size)
    loop = np.resize(noise * (0.5 / noise.std()), size + 3).astype(np.float32)
    return LookupTable(loop, ("noise", color))


class Dust(Node, tag="dust"):
    """Dust is impulses at random times, each between 0 and 1 high and one 48 kHz sample long."""

    density: Number = live("How many, on average", 10, "a second", (0, 1e6))
    seed: int | None = OWN_SEED

    def native_rate(self) -> int:
        return NOISE_RATE

    def tick(self, state: State, density: Lanes) -> Lanes:
        count, key = state.recall("count", np.uint32), state.random_key(self.seed)
        state.count = count + 1
        return np.where(
            uniform(key, count) < density * (1 / state.rate), 1 - uniform(~key, count), 0
        )


class Perlin(Node, tag="perlin"):
    """Perlin noise wanders smoothly between -1 and 1, and never repeats."""

    freq: Number = live("About how often it changes direction", 1, "Hz", (0, 10_000))
    octaves: Number = fixed(
        "Layers of detail, each twice as fast and half as big", 1, "", (1, 8), True
    )
    seed: int | None = OWN_SEED

    def tick(self, state: State, freq: Lanes, octaves: int) -> Lanes:
        key, total = state.random_key(self.seed), 0
        for octave in range(octaves):
            wander = self._octave(state.part(octave), key ^ derive(octave), freq * 2**octave)
            total = total + wander * 0.5**octave
        return total * (1 / (2 - 0.5 ** (octaves - 1)))

    @staticmethod
    def _octave(state: State, key: Lanes, freq: Lanes) -> Lanes:
        """Return gradient noise, which blends random slopes through zero at each whole cycle."""
        phase, cell = advance(state, freq) + key, state.recall("cell", np.uint32)
        state.cell = np.where(state.recall("phase", np.uint32) + key < phase, cell + 1, cell)
        x = (phase >> 8).view(np.int32).astype(np.float32) * 2.0**-24
        leaving, arriving = (4 * uniform(key, at) - 2 for at in (cell, cell + 1))
        return mix(leaving * x, arriving * (x - 1), x * x * x * (10 + x * (6 * x - 15)))


class Random(Node, tag="random"):
    """A random node draws one number for each note or each trigger, and holds it."""

    steady = True
    min: Number = once("The least it can be", 0)
    max: Number = once("The most it can be", 1)
    seed: int | None = OWN_SEED
    trigger: Number | None = trigger("Draws another")

    def tick(self, state: State, min: Lanes, max: Lanes, trigger: Lanes = None) -> Lanes:
        if trigger is None:
            return mix(min, max, _draw(state.random_key(self.seed)))
        state.draws = draws = state.recall("draws", np.uint32) + trigger.astype(np.uint32)
        low, high = min.astype(np.float32), max.astype(np.float32)
        return mix(low, high, uniform(state.random_key(self.seed), draws))
