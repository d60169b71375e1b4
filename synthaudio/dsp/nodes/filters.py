"""The filter nodes are eight two-pole filters, a ladder, and four that have one pole.

The two-pole ones are trapezoidal state-variable filters, after Andrew Simper. They have the
responses of the Audio EQ Cookbook's biquads, and stay stable however fast they are swept.
"""

import math

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, from_db, polynomial
from synthaudio.dsp.graph.node import Processor, live
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State
from synthaudio.schema.kinds import Choice
from synthaudio.schema.record import field

_HIGHEST = 0.49  # of the sample rate; the response is undefined at half


def prewarp(freq: Lanes, rate: float) -> Lanes:
    """Return tan(pi * freq / rate), from a Padé approximant of the half angle's tangent."""
    half = np.minimum(freq, _HIGHEST * rate) * (math.pi / 2 / rate)
    square = half * half
    top, bottom = half * polynomial(square, (945, -105, 1)), polynomial(square, (945, -420, 15))
    return 2 * top * bottom / ((bottom - top) * (bottom + top))


def one_pole(state: State, input: Lanes, share: Lanes) -> Lanes:
    """Return the output of a trapezoidal 6 dB low-pass, where share = g / (1 + g)."""
    change = (input - state.level) * share
    output = state.level + change
    state.level = output + change
    return output


def state_variable(state: State, input: Lanes, g: Lanes, damping: Lanes) -> tuple[Lanes, Lanes]:
    """Return the band-pass and low-pass outputs of a state-variable filter.

    It is written as increments, which keeps low cutoffs exact in float32.
    """
    norm = 1 / (1 + g * (g + damping))
    gain = g * norm
    error = input - state.low
    band_change = gain * error - (gain * (g + damping)) * state.band
    low_change = (gain * g) * error + gain * state.band
    band, low = state.band + band_change, state.low + low_change
    state.band, state.low = state.band + 2 * band_change, state.low + 2 * low_change
    return band, low


class TwoPole(Processor):
    """Each two-pole filter mixes the outputs of one state-variable filter in its own way."""

    freq: Number = live("The cutoff or centre, held below Nyquist", 1000, "Hz", (0, 1e6))
    q: Number = live("Resonance: higher is narrower and rings longer", 0.7071, span=(0.01, 1000))
    gain_db: Number = live("Boost or cut; for `peak` and the shelves only", 0, "dB", (-96, 96))

    def tick(self, state: State, input: Lanes, freq: Lanes, q: Lanes, gain_db: Lanes) -> Lanes:
        return self.respond(state, input, prewarp(freq, state.rate), 1 / q, from_db(gain_db / 2))

    def respond(self, state: State, input: Lanes, g: Lanes, k: Lanes, a: Lanes) -> Lanes:
        """Return the output. `k` is 1 / q, and `a` is the Cookbook's A: the gain's square root."""
        raise NotImplementedError


class Lowpass(TwoPole, tag="lowpass"):
    """A low-pass filter removes what is above `freq`, at 12 dB an octave."""

    def respond(self, state: State, input: Lanes, g: Lanes, k: Lanes, a: Lanes) -> Lanes:
        return state_variable(state, input, g, k)[1]


class Highpass(TwoPole, tag="highpass"):
    """A high-pass filter removes what is below `freq`, at 12 dB an octave."""

    def respond(self, state: State, input: Lanes, g: Lanes, k: Lanes, a: Lanes) -> Lanes:
        band, low = state_variable(state, input, g, k)
        return input - k * band - low


class Bandpass(TwoPole, tag="bandpass"):
    """A band-pass filter keeps what is near `freq`, where its gain is 1."""

    def respond(self, state: State, input: Lanes, g: Lanes, k: Lanes, a: Lanes) -> Lanes:
        return k * state_variable(state, input, g, k)[0]


class Notch(TwoPole, tag="notch"):
    """A notch filter removes what is near `freq`."""

    def respond(self, state: State, input: Lanes, g: Lanes, k: Lanes, a: Lanes) -> Lanes:
        return input - k * state_variable(state, input, g, k)[0]


class Allpass(TwoPole, tag="allpass"):
    """An all-pass filter shifts only the phase, around `freq`. Add its input to make a phaser."""

    def respond(self, state: State, input: Lanes, g: Lanes, k: Lanes, a: Lanes) -> Lanes:
        return input - 2 * k * state_variable(state, input, g, k)[0]


class Peak(TwoPole, tag="peak"):
    """A peaking filter boosts or cuts what is near `freq`."""

    def respond(self, state: State, input: Lanes, g: Lanes, k: Lanes, a: Lanes) -> Lanes:
        return input + k * (a - 1 / a) * state_variable(state, input, g, k / a)[0]


class Lowshelf(TwoPole, tag="lowshelf"):
    """A low shelf boosts or cuts what is below `freq`."""

    def respond(self, state: State, input: Lanes, g: Lanes, k: Lanes, a: Lanes) -> Lanes:
        band, low = state_variable(state, input, g / np.sqrt(a), k)
        return input + k * (a - 1) * band + (a * a - 1) * low


class Highshelf(TwoPole, tag="highshelf"):
    """A high shelf boosts or cuts what is above `freq`."""

    def respond(self, state: State, input: Lanes, g: Lanes, k: Lanes, a: Lanes) -> Lanes:
        band, low = state_variable(state, input, g * np.sqrt(a), k)
        return a * a * input + k * (1 - a) * a * band + (1 - a * a) * low


class Ladder(Processor, tag="ladder"):
    """A ladder is a resonant 24 dB low-pass: four poles in a loop that saturates gently."""

    freq: Number = live("The cutoff, held below Nyquist", 1000, "Hz", (0, 1e6))
    resonance: Number = live("From 1 up it self-oscillates", 0, span=(0, 1.2))

    def tick(self, state: State, input: Lanes, freq: Lanes, resonance: Lanes) -> Lanes:
        g, feedback = prewarp(freq, state.rate), 4 * resonance
        share, poles = g / (1 + g), [state.part(number) for number in range(4)]
        # Solve the loop for this very sample, so that it adds no delay to detune the resonance.
        memory = polynomial(share, [pole.level for pole in reversed(poles)]) * (1 - share)
        signal = (input - feedback * memory) / (1 + feedback * share**4)
        signal = 2 * np.tanh(signal * 0.5)
        for pole in poles:
            signal = one_pole(pole, signal, share)
        return signal


class OnePole(Processor, tag="onepole"):
    """A one-pole filter removes what is above or below `freq` gently, at 6 dB an octave."""

    freq: Number = live("Where it is 3 dB down, held below Nyquist", 1000, "Hz", (0, 1e6))
    mode: str = field(Choice(("lowpass", "highpass"), "mode"), "What it keeps", "lowpass")

    def tick(self, state: State, input: Lanes, freq: Lanes) -> Lanes:
        g = prewarp(freq, state.rate)
        lows = one_pole(state, input, g / (1 + g))
        return lows if self.mode == "lowpass" else input - lows


class DCBlock(Processor, tag="dcblock"):
    """A DC blocker centres a signal on 0, and leaves what can be heard."""

    freq: Number = live("Where it is 3 dB down", 10, "Hz", (0.01, 1000))

    def tick(self, state: State, input: Lanes, freq: Lanes) -> Lanes:
        # It works on the change in its input, so that no rounding can leave an offset behind.
        g = prewarp(freq, state.rate)
        share = g / (1 + g)
        change = (input - state.input) * (1 - share) - state.output * (2 * share)
        state.input, state.output = input, state.output + change
        return state.output


class Follower(Processor, tag="follower"):
    """An envelope follower gives the level of its input, as a peak meter does."""

    attack: Number = live("The time in which it rises by 63% of a jump", 0.005, "s", (0, 60))
    release: Number = live("The time in which it falls by 63%", 0.1, "s", (0, 60))

    def tick(self, state: State, input: Lanes, attack: Lanes, release: Lanes) -> Lanes:
        gap = abs(input) - state.level
        shares = lag_share(attack, state.rate), lag_share(release, state.rate)
        state.level += gap * np.where(gap > 0, *shares)
        return state.level


class Smooth(Processor, tag="smooth"):
    """A one-pole lag smooths a control signal, like an RC circuit. Its output starts at 0."""

    seconds: Number = live("The time in which 63% of a jump is made", 0.05, "s", (0, 60))

    def tick(self, state: State, input: Lanes, seconds: Lanes) -> Lanes:
        # Keep the gap, not the level: in float32 a slow lag would stall short of its input.
        gap = state.gap + (input - state.input)
        state.gap, state.input = gap - gap * lag_share(seconds, state.rate), input
        return input - state.gap


def lag_share(seconds: Lanes, rate: float) -> Lanes:
    """Return 1 - exp(-1 / (seconds * rate)), in a form that stays accurate when it is tiny."""
    half = np.tanh(0.5 / np.maximum(seconds * rate, 1e-3))
    return 2 * half / (1 + half)
