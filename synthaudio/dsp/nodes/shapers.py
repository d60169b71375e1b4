"""The distortion nodes saturate a signal, or reduce its bit depth and sample rate."""

import numpy as np

from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.node import Processor, live
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State
from synthaudio.dsp.nodes.oscillators import advance


class Drive(Processor, tag="drive"):
    """Drive saturates as tanh(input * gain). The instrument's `oversample` reduces its aliasing."""

    gain: Number = live("How hard to push", 2, span=(0, 1000))

    def tick(self, state: State, input: Lanes, gain: Lanes) -> Lanes:
        return np.tanh(input * gain)


class Crush(Processor, tag="crush"):
    """A bit crusher reduces the bit depth and the sample rate, and keeps the aliasing."""

    bits: Number = live("Resolution across ±1", 8, span=(1, 24))
    rate: Number | None = live(
        "How often to take a new sample; by default always", None, "Hz", (0, 1e6)
    )

    def tick(self, state: State, input: Lanes, bits: Lanes, rate: Lanes) -> Lanes:
        if rate is not None:
            # The clock runs at half speed to fit an int32; its top bit flips when a sample is due.
            # It runs slightly fast, or rounding would delay one that is due exactly on a frame.
            lap = (advance(state, rate * 0.5000002, state.is_steady("rate")) >> 31) + 1
            due = (lap != state.recall("lap", np.uint32)) | (rate >= state.rate)
            state.lap = lap
            input = state.held = np.where(due, input, state.held)
        steps = np.exp2(bits - 1)
        return np.floor(input * steps + 0.5) / steps
