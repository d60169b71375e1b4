"""Echo and chorus are the effects that are made of a delay line."""

import math
from collections.abc import Mapping

import numpy as np

from synthaudio.dsp.effects.effect import Effect, Stereo
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.musical import DelayTime
from synthaudio.dsp.graph.node import fixed, live, resolved
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State
from synthaudio.dsp.nodes.delay import LONGEST_DELAY, feed, longest_time, tap
from synthaudio.dsp.nodes.oscillators import advance, cosine, sine
from synthaudio.schema.kinds import Flag
from synthaudio.schema.record import field

DRY = live("The gain of the sound as it came in", 1)
_CHORUS_MAX_DELAY = 0.1


class Echo(Effect, tag="echo"):
    """An echo repeats the sound, with repeats that die away."""

    time: Number = field(DelayTime(LONGEST_DELAY), "The time between repeats", 0.25)
    feedback: Number = live("The gain from each repeat to the next", 0.4, span=(-1, 1))
    damping: Number = live("How much duller each repeat is", 0, span=(0, 1))
    wet: Number = live("The gain of the first repeat", 0.5)
    dry: Number = DRY
    bounce: bool = field(Flag(), "Repeats come from the left and the right in turn", False)
    max_time: Number = fixed(
        "The longest that an expression in `time` can be", 2, "s", (0, LONGEST_DELAY)
    )

    @property
    def widens(self) -> bool:
        return self.bounce

    def _line_length(self, max_time: float) -> float:
        return self.time if isinstance(self.time, float) else longest_time(self, max_time)

    def memory(self, params: Mapping[str, float]) -> float:
        return self._line_length(resolved(self, "max_time", params))

    def process(
        self,
        state: State,
        bus: Stereo,
        time: Lanes,
        feedback: Lanes,
        damping: Lanes,
        wet: Lanes,
        dry: Lanes,
        max_time: float,
    ) -> Stereo:
        sides, longest = (state.part(0), state.part(1)), self._line_length(max_time)
        # A one-pole low-pass that damping brings down from out of reach to 500 Hz.
        keep = np.exp(-2 * math.pi * 500 / state.rate / np.maximum(damping * damping, 1e-9))
        for side in sides:
            repeat = tap(side, time, longest)
            side.repeat = repeat + keep * (side.repeat - repeat)
        left, right = (side.repeat for side in sides)
        if self.bounce:
            feed(sides[0], 0.5 * (bus[0] + bus[1]) + feedback * right, longest)
            feed(sides[1], feedback * left, longest)
        else:
            feed(sides[0], bus[0] + feedback * left, longest)
            feed(sides[1], bus[1] + feedback * right, longest)
        return dry * bus[0] + wet * left, dry * bus[1] + wet * right


class Chorus(Effect, tag="chorus"):
    """A chorus thickens and widens the sound, by adding a wavering copy on each side."""

    freq: Number = live("How fast it wavers", 0.8, "Hz", (0, 100))
    depth: Number = live("How far the delay moves each way", 0.003, "s", (0, _CHORUS_MAX_DELAY / 2))
    time: Number = live("The delay at its centre", 0.015, "s", (0, _CHORUS_MAX_DELAY / 2))
    wet: Number = live("The gain of the copies", 0.5)
    dry: Number = DRY

    @property
    def widens(self) -> bool:
        return True

    def memory(self, params: Mapping[str, float]) -> float:
        return _CHORUS_MAX_DELAY

    def process(
        self,
        state: State,
        bus: Stereo,
        freq: Lanes,
        depth: Lanes,
        time: Lanes,
        wet: Lanes,
        dry: Lanes,
    ) -> Stereo:
        phase, out = advance(state, freq), []
        for side, wave in enumerate((sine, cosine)):
            copy = tap(state.part(side), time + depth * wave(phase), _CHORUS_MAX_DELAY)
            feed(state.part(side), bus[side], _CHORUS_MAX_DELAY)
            out.append(dry * bus[side] + wet * copy)
        return out[0], out[1]
