"""A bus's gain, pan and dry/wet mix are written as effects, so that they can join its kernel."""

import numpy as np

from synthaudio.dsp.effects.effect import Effect, Stereo
from synthaudio.dsp.graph.maths import Lanes, pan_gains
from synthaudio.dsp.graph.node import live
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State
from synthaudio.schema.kinds import Text
from synthaudio.schema.record import field

WET = "#wet"  # the sidechain that holds the last reverb's sound


class GainPan(Effect):
    """The effect applies a bus's gain and pan."""

    gain: Number = live("The gain of both sides", 1)
    pan: Number = live("From left to right", 0, span=(-1, 1))

    @property
    def constant(self) -> tuple[float, float] | None:
        """Return the gain of each side, or None if it follows a signal."""
        if not (isinstance(self.gain, float) and isinstance(self.pan, float)):
            return None
        left, right = pan_gains(np.float32(self.pan))
        return self.gain * float(left), self.gain * float(right)

    def process(self, state: State, bus: Stereo, gain: Lanes, pan: Lanes) -> Stereo:
        left, right = pan_gains(pan)
        return bus[0] * (gain * left), bus[1] * (gain * right)


class DryWet(Effect):
    """The effect mixes a bus with a reverb's output, which arrives as its sidechain."""

    dry: Number = live("The gain of the bus")
    wet: Number = live("The gain of the sidechain")
    key: str = field(Text(), "The sidechain")

    def process(
        self, state: State, bus: Stereo, dry: Lanes, wet: Lanes, sidechain: Stereo
    ) -> Stereo:
        return dry * bus[0] + wet * sidechain[0], dry * bus[1] + wet * sidechain[1]
