"""A target is the recording to match. It and each trial are trimmed here, by the same rules."""

from copy import copy
from fractions import Fraction
from pathlib import Path
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, resample_poly, sosfilt

from synthaudio.dsp.graph.maths import Samples
from synthaudio.dsp.nodes.sound_files import read_recording
from synthaudio.schema.errors import Mistake, PresetError
from synthaudio.schema.kinds import ordinary_file

RATE = 48_000
LONGEST = 10 * RATE  # frames that are compared
_LOWEST_HZ, _HIGHEST_HZ = 25, 15_000  # lossy files hold little above that
_CLEAN_SHARE = 0.4  # of a file's rate: above it, resamplers differ
_ENVELOPE = RATE // 200  # frames
_ONSET, _END = 10 ** (-20 / 10), 10 ** (-60 / 10)  # of the greatest power
_DITHER = np.array([-1, 0, 1]) / 2**15
_RUN_UP = RATE // 50  # frames that are kept before the onset
_RING = RATE // 10


class Target:
    """A target holds a recording as `samples`: in mono at `RATE`, from just before its onset.

    It is compared up to `highest_hz`, and for `length` frames after the onset. `hiss` is a second
    of the recording's noise, and `step` is what its samples were rounded to.
    """

    def __init__(self, path: Path) -> None:
        recording = read_recording(ordinary_file(path))
        channels, rate = recording.samples, recording.rate
        peak = abs(channels).max() or 1
        sound = _mono(channels / peak)
        if not np.ptp(sound) or np.isin(channels, _DITHER).all():
            raise PresetError(Mistake("it is silent, so there is nothing to match", file=str(path)))
        self.path, self.rate = path, rate
        self.highest_hz = min(_HIGHEST_HZ, _CLEAN_SHARE * rate)
        self._band = butter(4, (_LOWEST_HZ, self.highest_hz), "bandpass", fs=RATE, output="sos")
        # Only the part that is compared is resampled, as the file may be long or its rate low.
        rough = _onset(_power(sound, _ENVELOPE * rate // RATE))
        first, last = max(0, rough - rate), rough + rate + LONGEST * rate // RATE
        heard = self._filtered(_resampled(sound[first:last], rate))
        power = _power(heard, _ENVELOPE)
        onset, end = _onset(power), np.flatnonzero(power >= _END * power.max())[-1]
        # A trial should be silent after a target has ended, but may go on if that was cut off.
        length = len(heard) - _RING - onset if _is_cut(sound, rate) else 1.25 * (end - onset)
        self.length = int(np.clip(length, _RUN_UP, LONGEST))
        self.is_shortened = end - onset > LONGEST
        self._heard, self.samples = heard, self._from_onset(heard)
        self.hiss, self.step = _hiss(sound[first:rough], rate), float(_step(channels) / peak)

    def excerpt(self, length: int) -> Self:
        """Return a copy that is compared for fewer frames."""
        shorter = copy(self)
        shorter.length = length
        shorter.samples = shorter._from_onset(self._heard)
        return shorter

    def aligned(self, sound: Samples, rate: int = RATE) -> Samples:
        """Return a mono sound at `RATE`, with the band, onset and length of `samples`."""
        return self._from_onset(self._filtered(_resampled(sound, rate)))

    def _filtered(self, sound: Samples) -> Samples:
        """Return the band that is compared, with room for a run-up and for the filter to ring."""
        padded = np.pad(sound, (2 * _RUN_UP, _RING)).astype(np.float64)
        # The tiny offset keeps a filter that rings out from the slow, denormal numbers.
        filtered: Samples = sosfilt(self._band, padded + 1e-30)
        return filtered.astype(np.float32)

    def _from_onset(self, sound: Samples) -> Samples:
        power = _power(sound, _ENVELOPE)
        onset = _onset(power[: _onset(power) + self.length])  # a later peak must not move it
        part = sound[max(0, onset - _RUN_UP) : onset + self.length]
        before = max(0, _RUN_UP - onset)
        return np.pad(part, (before, _RUN_UP + self.length - before - len(part)))


def _mono(channels: Samples) -> Samples:
    """Mix the channels, or take the loudest if they cancel, and remove any constant offset."""
    mix, loudest = channels.mean(axis=0), channels[channels.std(axis=1).argmax()]
    sound: Samples = mix if mix.std() > 0.1 * loudest.std() else loudest
    # A lopsided wave has a median too, but it starts and ends at 0.
    offset, ends = np.median(sound), sound[[0, -1]]
    return sound - offset if abs(ends - offset).sum() < abs(ends).sum() else sound


def _resampled(sound: Samples, rate: int) -> Samples:
    ratio = Fraction(RATE, rate).limit_denominator(10_000)
    resampled: Samples = resample_poly(sound, *ratio.as_integer_ratio(), window=("kaiser", 8))
    return resampled


def _step(channels: Samples) -> float:
    """Return the step to which samples of 8 or 16 bits were rounded, or else 0."""
    return next((step for step in (2**-7, 2**-15) if not np.fmod(channels, step).any()), 0)


def _hiss(lead_in: Samples, rate: int) -> Samples:
    """Return a second of the noise before an onset."""
    # The later half may hold a slow attack, and a short stretch says too little.
    quiet = lead_in[: len(lead_in) // 2 * (len(lead_in) > rate // 10)]
    return _resampled(np.resize(quiet, rate), rate)


def _power(sound: Samples, frames: int) -> Samples:
    power: Samples = uniform_filter1d(np.square(sound), frames, mode="constant")
    return power


def _onset(power: Samples) -> int:
    return int(np.argmax(power >= _ONSET * power.max()))


def _is_cut(sound: Samples, rate: int) -> bool:
    """Tell whether a recording stops in the middle of its sound, without even a quick fade."""
    last, recent = (abs(sound[-frames:]).max() for frames in (1 + rate // 16_000, rate // 50))
    return bool(last > 0.1 * recent and recent > 0.003 * abs(sound).max())
