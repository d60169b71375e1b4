"""A resonator is one mode of a body, and a waveguide is a string or a pipe."""

import math

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, sin_pi, to_int
from synthaudio.dsp.graph.node import Processor, fixed, live
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State, context_of
from synthaudio.dsp.nodes.filters import lag_share, prewarp
from synthaudio.dsp.nodes.noise import NOISE_RATE

_SIXTY_DB = math.log(1000)
_MUTED = 0.48, 0.49  # of the sample rate: between these a resonator is damped to silence
_DAMPING_AT = 1000  # Hz


class Resonator(Processor, tag="resonator"):
    """A resonator rings: an impulse of 1 gives a sine of amplitude 1, which then dies away.

    It keeps its level however `freq` moves, and is silent above Nyquist. A steady tone at `freq`
    comes out 3,500 times as large for each second of `decay`. A voice waits for it to ring out.
    """

    freq: Number = live("Its pitch", "freq", "Hz", (0, 1e6))
    decay: Number = live("The time in which it falls 60 dB", 1, "s", (0, 1000))

    def native_rate(self) -> int:
        return NOISE_RATE  # it adds up the samples of its input, so their number matters

    def tick(self, state: State, input: Lanes, freq: Lanes, decay: Lanes) -> Lanes:
        if (context := context_of(state)).bus:  # an effect cannot choose its rate
            input = input * (NOISE_RATE / state.rate)
        context.rings.append(context.latest(decay))
        tangent = prewarp(freq, state.rate)
        sine = 2 * tangent / (1 + tangent * tangent)
        excess = np.clip((freq / state.rate - _MUTED[0]) / (_MUTED[1] - _MUTED[0]), 0, 1)
        loss = np.maximum(lag_share(decay * (1 / _SIXTY_DB), state.rate), excess * excess)
        # Three shears make a rotation. However their factors round, they lose and gain nothing.
        output = state.imaginary
        real = (state.real + input) - tangent * output
        imaginary = output + sine * real
        real = real - tangent * imaginary
        state.real, state.imaginary = real - loss * real, imaginary - loss * imaginary
        return output


class Waveguide(Processor, tag="waveguide"):
    """A waveguide delays its input by one period of `freq`, and loses a little of it on the way.

    Fed back into itself it is a string or a pipe, which is in tune whatever its `damping`.
    """

    late = ("input",)
    freq: Number = live("The pitch of the loop", "freq", "Hz", (0, 1e6))
    length: Number = live("Its share of the loop, if there are several", 1, "periods", (0, 1))
    decay: Number = live("The time in which the loop falls 60 dB", 1000, "s", (0.001, 1000))
    damping: Number = live(
        "More loss at 1 kHz, and four times that an octave up", 0, "dB a second", (0, 10_000)
    )
    lowest: Number = fixed("The lowest that `freq` can be", 16, "Hz", (1, 1000))

    def tick(
        self, state: State, freq: Lanes, length: Lanes, decay: Lanes, damping: Lanes, lowest: float
    ) -> Lanes:
        freq = np.maximum(freq, lowest)
        seconds, angle = length / freq, np.minimum(freq * (2 / state.rate), 0.5)  # in half turns
        pole, lag = _loss_filter(damping * seconds, angle, state.rate)
        frames = np.maximum(seconds * state.rate - lag, 1.5)
        whole = np.floor(frames - 0.5)
        # An all-pass makes up the fraction of a frame. Unlike interpolation, it dulls nothing.
        rest, ago = frames - whole, to_int(whole + 0.5)
        factor = sin_pi((1 - rest) * angle, 0.5) / sin_pi((1 + rest) * angle, 0.5)
        line = state.line(state.rate / lowest)
        state.delayed = factor * (line.read(ago) - state.delayed) + line.read(ago + 1)
        state.dulled = state.delayed + pole * (state.dulled - state.delayed)
        return state.dulled * np.exp(-_SIXTY_DB * seconds / decay)

    def feed(self, state: State, input: Lanes, lowest: float) -> None:
        state.line(state.rate / lowest).write(input)


def _loss_filter(decibels: Lanes, angle: Lanes, rate: float) -> tuple[Lanes, Lanes]:
    """Return the pole of a low-pass that loses so much at 1 kHz, and its frames of lag."""
    steepness = decibels * (math.log(10) / 10 / (2 * math.pi * _DAMPING_AT / rate) ** 2)
    pole = 2 * steepness / (2 * steepness + 1 + np.sqrt(4 * steepness + 1))
    across = (1 - pole) + 2 * pole * sin_pi(angle, 0.5) ** 2
    return pole, np.arctan(pole * sin_pi(angle) / across) / (angle * math.pi)
