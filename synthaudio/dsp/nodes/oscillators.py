"""Oscillators keep their phase as a uint32, which wraps for free, can reverse and stays exact."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, sin_pi, to_phase_step
from synthaudio.dsp.graph.node import Node, NumberKind, When, live, trigger
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State, skipped_time
from synthaudio.dsp.nodes.band_limited import LOWEST_PITCH, wavetables
from synthaudio.schema.errors import Mistake, PresetError
from synthaudio.schema.kinds import ListOf
from synthaudio.schema.record import field

FREQ = live("Pitch; it may pass through zero", "freq", "Hz")
PHASE = live("An offset; a signal here is phase modulation", 0, "cycles")
RESET = trigger("Starts its cycle afresh")


def advance(state: State, freq: Lanes, steady: bool = False, reset: Lanes = None) -> Lanes:
    """Return this sample's phase, which is 0 at first and at a `reset`, and advance it.

    A `steady` pitch has its step rounded exactly, since that is then done only once.
    """
    step = freq * (2**32 / state.rate)
    if steady:
        step = freq.astype(np.float64) * (2**32 / state.rate) + np.where(freq < 0, -0.5, 0.5)
    phase = state.recall("phase", np.uint32)
    if reset is not None:
        phase = np.where(reset, 0, phase)
    state.phase = phase + to_phase_step(step)
    return phase


def as_phase(cycles: Lanes) -> Lanes:
    return to_phase_step((cycles - np.floor(cycles + 0.5)) * 2.0**32)


def sine(phase: Lanes) -> Lanes:
    return sin_pi(phase.view(np.int32).astype(np.float32), 2.0**-31)


def cosine(phase: Lanes) -> Lanes:
    return sine(phase + 2**30)


class Oscillator(Node):
    freq: Number = FREQ
    phase: Number = PHASE
    trigger: Number | None = RESET

    @staticmethod
    def position(state: State, freq: Lanes, phase: Lanes, trigger: Lanes = None) -> Lanes:
        start, steady = as_phase(phase), state.is_steady("freq")
        if steady and trigger is None and (skipped := skipped_time(state)) is not None:
            start = start + as_phase(skipped * freq)
        return advance(state, freq, steady, trigger) + start

    @staticmethod
    def wave(state: State, shape: str, position: Lanes, freq: Lanes) -> Lanes:
        return wavetables(shape).read(position, freq, state.rate, state.is_steady("freq"))


class Sine(Oscillator, tag="sine"):
    """A sine wave is a pure tone between -1 and 1. It starts at 0 and rises."""

    def tick(self, state: State, freq: Lanes, phase: Lanes, trigger: Lanes = None) -> Lanes:
        return sine(self.position(state, freq, phase, trigger))


class Triangle(Oscillator, tag="triangle"):
    """A triangle wave is soft, with only odd harmonics. It is band-limited."""

    def tick(self, state: State, freq: Lanes, phase: Lanes, trigger: Lanes = None) -> Lanes:
        return self.wave(state, "triangle", self.position(state, freq, phase, trigger), freq)


class Saw(Oscillator, tag="saw"):
    """A sawtooth is bright, with every harmonic. It is band-limited, and drops at half a cycle."""

    def tick(self, state: State, freq: Lanes, phase: Lanes, trigger: Lanes = None) -> Lanes:
        return self.wave(state, "saw", self.position(state, freq, phase, trigger), freq)


class Square(Oscillator, tag="square"):
    """A band-limited pulse wave sounds hollow, and thinner as `width` moves away from 0.5."""

    width: Number = live("The share of each cycle that is high", 0.5, span=(0, 1))

    def tick(
        self, state: State, freq: Lanes, phase: Lanes, width: Lanes, trigger: Lanes = None
    ) -> Lanes:
        wave = self._pulse(state, self.position(state, freq, phase, trigger), freq, width)
        # A band-limited edge overshoots. That belongs in a tone, but a control must keep its range.
        limit = np.where(abs(freq) < LOWEST_PITCH, state.constant(1), 2)
        return np.clip(wave, -limit, limit)

    def _pulse(self, state: State, position: Lanes, freq: Lanes, width: Lanes) -> Lanes:
        if self.width == 0.5:
            return self.wave(state, "square", position, freq)
        rising = position + 2**31
        falling = rising - as_phase(width)
        return (
            self.wave(state, "saw", falling, freq)
            - self.wave(state, "saw", rising, freq)
            + (2 * width - 1)
        )


class Harmonics(Node, tag="harmonics"):
    """An additive oscillator sums sines at whole multiples of `freq`, up to Nyquist."""

    amplitudes: Sequence[Number] = field(
        ListOf(NumberKind(When.LIVE), 1, 256), "The size of each harmonic, from the fundamental up"
    )
    phases: Sequence[Number] = field(
        ListOf(NumberKind(When.LIVE, unit="cycles"), 0, 256),
        "Where each starts; the rest start at 0",
        [],
    )
    freq: Number = FREQ
    trigger: Number | None = RESET

    def check(self) -> None:
        if len(self.phases) > len(self.amplitudes):
            raise PresetError(Mistake("there are more phases than amplitudes", ("phases",)))

    def tick(
        self,
        state: State,
        amplitudes: list[Any],
        phases: list[Any],
        freq: Lanes,
        trigger: Lanes = None,
    ) -> Lanes:
        position = advance(state, freq, state.is_steady("freq"), trigger)
        total: Lanes = 0
        for number, amplitude in enumerate(amplitudes, 1):
            offset = as_phase(phases[number - 1]) if number <= len(phases) else 0
            audible = abs(freq) < state.rate / 2 / number
            total = total + sine(position * number + offset) * np.where(audible, amplitude, 0)
        return total
