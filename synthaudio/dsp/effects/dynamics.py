"""The compressor and limiter give both channels one gain, so the stereo image holds still."""

from collections.abc import Mapping

import numpy as np

from synthaudio.dsp.effects.effect import Effect, Stereo
from synthaudio.dsp.graph.maths import Lanes, from_db
from synthaudio.dsp.graph.node import fixed, live, resolved
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.graph.state import State
from synthaudio.dsp.nodes.filters import lag_share
from synthaudio.schema.errors import PresetError
from synthaudio.schema.kinds import Flag, Text
from synthaudio.schema.record import field


def _level(bus: Stereo) -> Lanes:
    return np.maximum(abs(bus[0]), abs(bus[1]))


def _delayed(state: State, sample: Lanes, frames: int) -> Lanes:
    if not frames:
        return sample
    line = state.line(frames)
    earlier = line.read(frames)
    line.write(sample)
    return earlier


def _held(state: State, reduction: Lanes, release: Lanes) -> Lanes:
    """Return a peak-held gain reduction, which rises at once and falls at the release rate."""
    falling = state.held + (reduction - state.held) * lag_share(release, state.rate)
    state.held = np.maximum(falling, reduction)
    return state.held


def _apply(state: State, bus: Stereo, gain: Lanes, frames: int) -> Stereo:
    left, right = (_delayed(state.part(side), bus[side], frames) * gain for side in (0, 1))
    return left, right


class Compressor(Effect, tag="compressor"):
    """A compressor turns down peaks above a threshold, or ducks under another layer."""

    threshold_db: Number = live("Where it begins to act", -18, "dB", (-120, 24))
    knee_db: Number = live("The width of the bend, centred on the threshold", 6, "dB", (0, 96))
    ratio: Number = live("Decibels in for each one out, above the knee", 4, span=(1, 1000))
    attack: Number = live("The time constant of turning down", 0.003, "s", (0, 10))
    release: Number = live("The time constant of recovering", 0.1, "s", (0, 10))
    makeup_db: Number = live("Gain afterwards", 0, "dB", (-96, 96))
    lookahead: Number = fixed("Delays the sound, to meet peaks in time", 0, "s", (0, 0.1))
    key: str | None = field(Text(), "A layer to listen to, in place of the bus itself", None)
    pre_fader: bool = field(Flag(), "Listen to that layer before its fader and volume", False)

    def check(self) -> None:
        if self.pre_fader and not self.key:
            raise PresetError("this needs a `key`: the layer to listen to").under("pre_fader")

    def latency(self, params: Mapping[str, float]) -> float:
        return float(resolved(self, "lookahead", params))

    def process(
        self,
        state: State,
        bus: Stereo,
        threshold_db: Lanes,
        knee_db: Lanes,
        ratio: Lanes,
        attack: Lanes,
        release: Lanes,
        makeup_db: Lanes,
        lookahead: float,
        sidechain: Stereo | None = None,
    ) -> Stereo:
        over = 20 * np.log10(np.maximum(_level(sidechain or bus), 1e-9)) - threshold_db
        bend = np.clip(over + knee_db / 2, 0, knee_db)
        excess = bend * bend / np.maximum(2 * knee_db, 1e-9) + np.maximum(over - knee_db / 2, 0)
        wanted = _held(state, excess * (1 - 1 / ratio), release)
        state.reduction += (wanted - state.reduction) * lag_share(attack, state.rate)
        gain = from_db(makeup_db - state.reduction)
        return _apply(state, bus, gain, round(lookahead * state.rate))


class Limiter(Effect, tag="limiter"):
    """A limiter keeps samples under a ceiling without clipping. It delays by `lookahead`."""

    ceiling_db: Number = live("The highest peak that it lets through", -1, "dB", (-96, 24))
    release: Number = live("The time constant of recovering", 0.1, "s", (0, 10))
    lookahead: Number = fixed("The time that it has to turn down", 0.005, "s", (0, 0.1))

    def latency(self, params: Mapping[str, float]) -> float:
        return float(resolved(self, "lookahead", params))

    def process(
        self, state: State, bus: Stereo, ceiling_db: Lanes, release: Lanes, lookahead: float
    ) -> Stereo:
        ceiling, frames = from_db(ceiling_db), round(lookahead * state.rate)
        cut = 1 - ceiling / np.maximum(_level(bus), ceiling)
        # Hold the deepest cut in view, then average over no more than that view: the gain is then
        # fully down when the peak comes out. Both windows grow by doubling.
        window = 1
        while window <= frames:
            reach = min(window, frames + 1 - window)
            cut = np.maximum(cut, _delayed(state.part(f"hold{window}"), cut, reach))
            window += reach
        cut = _held(state, cut, release)
        for reach in (1 << power for power in range((frames + 1).bit_length() - 1)):
            cut = 0.5 * (cut + _delayed(state.part(f"mean{reach}"), cut, reach))
        left, right = _apply(state, bus, 1 - cut, frames)
        return np.clip(left, -ceiling, ceiling), np.clip(right, -ceiling, ceiling)
