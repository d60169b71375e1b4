"""These nodes make triggers, and keep time or a value by them."""

import math

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, to_int
from synthaudio.dsp.graph.node import Node, NumberKind, Processor, When, live, trigger
from synthaudio.dsp.graph.rng import uniform
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State, context_of, skipped_time
from synthaudio.dsp.graph.triggers import Stopwatch, is_first_sample
from synthaudio.dsp.nodes.noise import OWN_SEED
from synthaudio.schema.record import REQUIRED, field

# A pulse counts whole numbers up to 0, with 31 more bits below them, so that it never drifts.
_CYCLE, _FRACTION = 2**24, 2**31


class Pulse(Node, tag="pulse"):
    """A pulse is 1 for one sample: on the note's first frame, and then `freq` times a second."""

    freq: Number = field(
        NumberKind(When.LIVE, (0, 1e6), "Hz", is_exact=True), "How often, on average; 0 is once", 1
    )
    jitter: Number = live("From a clock to as irregular as rain", 0, span=(0, 1))
    seed: int | None = OWN_SEED

    def tick(self, state: State, freq: Lanes, jitter: Lanes) -> Lanes:
        phase, fraction = state.recall("phase", np.int32), state.recall("fraction", np.uint32)
        if (skipped := skipped_time(state)) is not None:
            missed = to_int((skipped * freq - np.floor(skipped * freq) - 1) * _CYCLE)
            phase = np.where(is_first_sample(state) & (skipped > 0), missed, phase)
        # It moves by two half steps and looks in between, so each pulse is on its nearest frame.
        half = np.minimum(freq, state.rate / 2) * (_CYCLE / 2 / state.rate)
        whole = to_int(half)
        part = to_int((half - whole.astype(np.float64)) * _FRACTION).view(np.uint32)

        def advanced(phase: Lanes, fraction: Lanes) -> tuple[Lanes, Lanes]:
            total = fraction + part
            return phase + whole + (total >> 31).view(np.int32), total & (_FRACTION - 1)

        phase, fraction = advanced(phase, fraction)
        is_due = phase >= 0
        phase, state.fraction = advanced(phase, fraction)
        state.phase = np.where(is_due, phase - self._gap(state, is_due, jitter), phase)
        return context_of(state).unless_winding_down(is_due).astype(np.float32)

    def _gap(self, state: State, is_due: Lanes, jitter: Lanes) -> Lanes:
        if self.jitter == 0:
            return _CYCLE
        count = state.recall("count", np.uint32)
        state.count = count + is_due.astype(np.uint32)
        wait = _negative_log2(1 - uniform(state.random_key(self.seed), count))
        excess = (wait - round(2**23 / math.log(2))).astype(np.float32)
        return _CYCLE + to_int(excess * (jitter * (2 * math.log(2))))


def _negative_log2(x: Lanes) -> Lanes:
    """Return it to within 0.008, in parts of 2^23. Whole numbers give the same on every CPU."""
    bits = x.view(np.int32)
    mantissa = bits >> 11 & 4095
    return (127 << 23) - bits - (mantissa * (4096 - mantissa) * 176 >> 10)


class Since(Node, tag="since"):
    """This gives the seconds since its trigger last fired, or before that, the note's `time`."""

    trigger: Number = trigger("Sets it to 0", REQUIRED)

    def tick(self, state: State, trigger: Lanes) -> Lanes:
        watch = Stopwatch(state, trigger)
        return np.where(watch.is_running, watch.seconds, state.time.astype(np.float32))


class Hold(Processor, tag="hold"):
    """A sample-and-hold keeps the value that its input had when its trigger fired, and 0 before."""

    trigger: Number = trigger("Takes a new value", REQUIRED)

    def tick(self, state: State, input: Lanes, trigger: Lanes) -> Lanes:
        state.held = np.where(trigger, input, state.held)
        return state.held
