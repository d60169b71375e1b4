"""This module turns jsfxr's slider positions into seconds, hertz and octaves.

jsfxr moves its controls once a frame, and makes the wave in eight ticks a frame, which it averages.
"""

import math

import numpy as np

from synthaudio.io.importing.settings import RATE, Jsfxr
from synthaudio.schema.errors import PresetError

TICKS = 8 * RATE
SQUARE, SAW, SINE, NOISE = range(4)
# jsfxr slides by multiplying its period. This scales the third term of that product's series.
CURVATURE = math.log(2) / 6 / RATE
_HERTZ = TICKS / (2 * math.pi)  # of one radian a tick


def _pitch(slider: float) -> float:
    return TICKS * (slider**2 + 0.001) / 100


def _wait(speed: float) -> float:
    return math.floor((1 - speed) ** 2 * 20_000 + 32) / RATE


def _leak(share: float) -> float:
    """Return the cutoff of a high-pass that loses this share of its level each tick."""
    return -math.log(1 - min(max(share, 1e-5), 0.1)) * _HERTZ


class Sound:
    """A sound has jsfxr's settings in real units. A time is infinite for what never happens."""

    def __init__(self, s: Jsfxr) -> None:
        self.shape = int(s.wave_type)
        self.volume = math.expm1(s.sound_vol)
        self.attack, self.sustain, self.decay = (
            math.floor(slider**2 * 100_000) / RATE
            for slider in (s.p_env_attack, s.p_env_sustain, s.p_env_decay)
        )
        self.punch = s.p_env_punch
        self._read_pitch(s)
        self._follow_pitch(ends_at_floor=s.p_freq_limit > 0)
        self.duty = min(max(0.5 - s.p_duty / 2, 0), 0.5)
        self.duty_sweep = -s.p_duty_ramp * 5e-5 * RATE
        if self.shape in (SINE, NOISE) or self.duty == (0.5 if self.duty_sweep > 0 else 0):
            self.duty_sweep = 0
        self._read_filters(s)
        self.flanger = s.p_pha_offset * abs(s.p_pha_offset) * 1020 / TICKS
        self.flanger_sweep = s.p_pha_ramp * abs(s.p_pha_ramp) / 8
        self.has_flanger = abs(self.flanger) + abs(self.flanger_sweep) * self.length >= 1 / TICKS

    def _read_pitch(self, s: Jsfxr) -> None:
        self.pitch, self.floor = _pitch(s.p_base_freq), _pitch(s.p_freq_limit)
        stretch = 1 - s.p_freq_ramp**3 / 100  # of the period, each frame
        self.bend = s.p_freq_dramp**3 * 1e-6 / stretch / math.log(2) * RATE**2
        # The bend acts before the slide in each frame, which puts it half a frame ahead.
        self.slide = -math.log2(stretch) * RATE + self.bend / RATE / 2 if s.p_freq_ramp else 0
        self.jump = 1 / max(1 + s.p_arp_mod**2 * (-0.9 if s.p_arp_mod > 0 else 10), 1e-3)
        self.jump_time = _wait(s.p_arp_speed) if s.p_arp_speed != 1 and s.p_arp_mod else math.inf
        self.repeat = _wait(s.p_repeat_speed) if s.p_repeat_speed else math.inf
        self.vibrato = min(max(s.p_vib_strength / 2, 0), 0.99) if s.p_vib_speed else 0
        self.vibrato_rate = s.p_vib_speed**2 / 100 * RATE / (2 * math.pi)

    def _follow_pitch(self, ends_at_floor: bool) -> None:
        """Find the sound's length and the range of its pitch, which decide what a preset needs."""
        frames = np.arange(round((self.attack + self.sustain + self.decay) * RATE))
        lap = np.round(self.repeat * RATE)
        age = ((frames + 1) % lap + (frames + 1 >= lap)) / RATE
        octaves = (self.slide + self.bend * age / 2 + CURVATURE * (self.bend * age) ** 2) * age
        octaves += math.log2(self.jump) * (frames >= np.round(self.jump_time * RATE))
        pitches = self.pitch * np.exp2(np.clip(octaves, -30, 30))
        self.is_cut = ends_at_floor and bool((pitches < self.floor).any())
        if self.is_cut:
            pitches = pitches[: np.argmax(pitches < self.floor)]
        if not len(pitches):
            cause = "it starts below p_freq_limit" if self.is_cut else "its envelope takes no time"
            raise PresetError(f"this sound is empty in jsfxr too: {cause}")
        self.length, self.lowest = len(pitches) / RATE, float(pitches.min())
        # A pitch that is held up by the floor stays that much higher until the next repeat.
        depth = np.maximum(math.log2(self.floor / self.pitch) - octaves[: len(pitches)], 0)
        laps = np.split(depth, np.flatnonzero(np.diff(age[: len(pitches)]) < 0) + 1)
        lift = np.concatenate([np.maximum.accumulate(each) for each in laps])
        self.rebounds = bool((lift - depth).max() > 0.001)
        top = min((octaves[: len(pitches)] + lift).max(), 30)
        self.highest = self.pitch * 2 ** float(top) / (1 - self.vibrato)

    def _read_filters(self, s: Jsfxr) -> None:
        # The low-pass is a mass on a spring. Its sweep changes the stiffness, and not the friction.
        self.has_lowpass = s.p_lpf_freq != 1
        stiffness = max(s.p_lpf_freq**3 / 10, 0)
        kept = 1 - min(5 / (1 + 20 * s.p_lpf_resonance**2) * (0.01 + stiffness), 0.8)
        self.lowpass, self.lowpass_top = (
            _HERTZ * math.sqrt(min(k, 0.1) * math.sqrt(kept)) for k in (stiffness, 0.1)
        )
        self.damping = -math.log(kept) * _HERTZ
        self.lowpass_sweep = math.log2(1 + s.p_lpf_ramp * 1e-4) * TICKS / 2
        self.highpass_bottom, self.highpass_top = _leak(0), _leak(1)
        self.highpass = _leak(s.p_hpf_freq**2 / 10)
        self.highpass_sweep = math.log2(1 + s.p_hpf_ramp * 3e-4) * RATE
        self.has_highpass = self.highpass > self.highpass_bottom or self.highpass_sweep > 0

    def _highest(self, cutoff: float, sweep: float) -> float:
        return cutoff * 2 ** min(max(sweep * self.length, 0), 20)

    @property
    def highest_highpass(self) -> float:
        return self._highest(self.highpass, self.highpass_sweep)

    @property
    def is_bright(self) -> bool:
        """Tell whether the filters can leave much of the sound's energy in the top octave."""
        rings = self.has_lowpass and self._highest(self.lowpass, self.lowpass_sweep) > 8000
        return rings or self.highest_highpass > 1000
