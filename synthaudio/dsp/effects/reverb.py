"""The reverb's impulse response is made of noise, or read from a file."""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthaudio.dsp.effects.echo import DRY
from synthaudio.dsp.effects.effect import Effect
from synthaudio.dsp.graph.maths import Lanes, Samples
from synthaudio.dsp.graph.node import SEED, fixed, live, resolved
from synthaudio.dsp.graph.rng import derive, uniforms
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.nodes.noise import NOISE_RATE
from synthaudio.dsp.nodes.sound_files import count_recording, read_recording
from synthaudio.schema.deferred import defer
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import File, Flag
from synthaudio.schema.record import field

LONGEST_REVERB = 30
_DAMPED_BANDS = (1000, 2500, 6000)  # Hz. Each band above one of these dies faster than the last


class NoiseResponse(NamedTuple):
    """These numbers are all that a response of noise depends on, but for the preset's seed."""

    seconds: float
    decay: float
    damping: float
    seed: int | None


class Reverb(Effect, tag="reverb"):
    """A reverb convolves with fading stereo noise of unit energy, or with a recorded response."""

    seconds: Number = fixed("How long it rings", 2, "s", (0.001, LONGEST_REVERB))
    decay: Number = fixed("The noise fades as (1 - t / seconds) ** decay", 2, span=(0, 100))
    damping: Number = fixed("How much sooner the highs die", 0, span=(0, 1))
    predelay: Number = fixed("Silence before it begins", 0, "s", (0, 2))
    impulse: Path | None = field(
        File(), "A sound file to use, at its own level, for the noise", None
    )
    wet: Number = live("The gain of the reverberation", 1)
    dry: Number = DRY
    seed: int | None = field(SEED, "A seed for the noise, in place of the preset's", None)
    normalize: bool = field(Flag(), "Bring `impulse` to the level that the noise has", False)

    def check(self) -> None:
        if self.impulse:
            with at_key("impulse"):
                seconds, channels = count_recording(self.impulse)
                if seconds > LONGEST_REVERB or channels > 2:
                    raise PresetError(
                        f"a response is mono or stereo, and {LONGEST_REVERB} s at most"
                    )
            defer(partial(self._decode, self.impulse))

    def _decode(self, impulse: Path) -> None:
        with at_key("impulse"):
            vars(self)["_recording"] = read_recording(impulse)[:2]

    @property
    def widens(self) -> bool:
        return not self.impulse or len(vars(self)["_recording"][0]) == 2

    def noise(self, params: Mapping[str, float]) -> NoiseResponse | None:
        seconds, decay, damping = (resolved(self, n, params) for n in NoiseResponse._fields[:3])
        return None if self.impulse else NoiseResponse(seconds, decay, damping, self.seed)

    def _normal_gain(self, damping: float) -> float:
        """Return the gain for unit energy at 48 kHz, so that every rate gets the same level."""
        usual = _damped(_resampled(*vars(self)["_recording"], rate=NOISE_RATE), damping, NOISE_RATE)
        energy = float(np.square(usual, dtype=np.float64).sum(axis=1).mean())
        return float(energy**-0.5) if energy else 1.0

    def response(self, params: Mapping[str, float], seed: int, rate: int) -> Samples:
        """Return the impulse response at `rate`, shaped (2, frames)."""
        damping = resolved(self, "damping", params)
        if self.impulse:
            response = _damped(_resampled(*vars(self)["_recording"], rate=rate), damping, rate)
            if self.normalize:
                response = response * self._normal_gain(damping)
        else:
            seconds, decay = (resolved(self, name, params) for name in ("seconds", "decay"))
            key = derive(seed if self.seed is None else self.seed, "reverb")
            response, kept = _fading_noise(key, seconds, decay, damping, rate)
            # Damped noise has unit energy at 48 kHz. At other rates its lows keep that level.
            if damping and rate != NOISE_RATE:
                usual = _fading_noise(key, seconds, decay, damping, NOISE_RATE)[1]
                response = response * np.sqrt(kept / usual)
        silence = round(resolved(self, "predelay", params) * rate)
        stereo = np.broadcast_to(response, (2, response.shape[1]))
        padded: Samples = np.pad(stereo.astype(np.float32), ((0, 0), (silence, 0)))
        return padded


def _fading_noise(
    key: int, seconds: float, decay: float, damping: float, rate: int
) -> tuple[Lanes, Lanes]:
    """Return a response of unit energy, and the share of the noise's energy that damping left."""
    frames = round(seconds * rate)
    fade = (1 - np.arange(frames, dtype=np.float32) / frames) ** decay
    noise = (uniforms(key, 2 * frames).reshape(2, frames) - 0.5) * fade
    damped = _damped(noise, damping, rate)
    before, after = (np.square(x).sum(axis=1, keepdims=True) for x in (noise, damped))
    return damped / np.sqrt(after), after / before


def _resampled(response: Samples, recorded_rate: int, *, rate: int) -> Lanes:
    if recorded_rate == rate:
        return response
    from scipy.signal import resample_poly

    ratio = Fraction(rate, recorded_rate).limit_denominator(1000) or Fraction(1, 1000)
    return resample_poly(response, ratio.numerator, ratio.denominator, axis=1) / float(ratio)


def _damped(response: Lanes, damping: float, rate: int) -> Lanes:
    if not damping:
        return response
    frames = response.shape[1]
    size = 1 << (frames + 1024).bit_length()
    spectrum, hertz = np.fft.rfft(response, size), np.fft.rfftfreq(size, 1 / rate)
    fade = np.exp(-4 * damping * np.arange(frames) / frames)
    for number, edge in enumerate(_DAMPED_BANDS):
        highs = np.fft.irfft(
            spectrum * (1 - 1 / (1 + (hertz / edge) ** 4)).astype(np.float32), size
        )
        response = response - highs[:, :frames] * fade**number * (1 - fade)
    return response
