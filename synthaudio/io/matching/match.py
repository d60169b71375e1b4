"""A match holds a preset, its target, and the nearest setting that has been tried so far."""

import warnings
from collections.abc import Mapping
from copy import copy
from typing import NamedTuple, Self

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.matching.distance import Comparison, Difference
from synthaudio.io.matching.knobs import knobs_of
from synthaudio.io.matching.target import RATE, Target
from synthaudio.io.matching.trials import SharedKernels, play
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import Export
from synthaudio.preset.params import settings
from synthaudio.schema.errors import PresetError


class Setting(NamedTuple):
    """A setting is all that a trial may change: the params, the seed and the sample rate."""

    params: Mapping[str, float]
    seed: int
    rate: int = RATE

    def turned(self, params: Mapping[str, float]) -> "Setting":
        return self._replace(params={**self.params, **params})


class Trial(NamedTuple):
    """A trial is a setting that has been played, with its distance from the target."""

    setting: Setting
    distance: float


class Match:
    """A match compares settings of a preset with a target, and remembers the nearest.

    `first` is the trial of the preset as it was given, and `best` the nearest of all. `given`
    overrides the preset's `[export]` table, and the params and seed in it are held.
    """

    def __init__(self, preset: Preset, target: Target, given: Export) -> None:
        self.preset = preset
        self.options = preset.export.overridden(**given.given)
        with preset.locating_errors():
            params = settings(preset.knobs, self.options.set)
        self.knobs, self.holds_seed = knobs_of(preset, given.set), given.seed is not None
        self._kernels = SharedKernels()
        self._begin(target, Setting(params, self.options.seed_or(preset.seed)))

    def excerpt(self, frames: int) -> Self:
        """Return a match of its own with just the start of the target, whose trials are quicker."""
        brief = copy(self)
        brief._begin(self.target.excerpt(frames), self.first.setting)
        return brief

    def _begin(self, target: Target, start: Setting) -> None:
        self.target, self._comparison = target, Comparison(target)
        silence = self._comparison.difference(np.zeros_like(target.samples))
        self._failure = Difference(*(10 * part for part in silence))
        self.first = Trial(start, self._comparison.difference(self.sound(start)).distance)
        self.best, self.trials = self.first, 1

    def sound(self, setting: Setting) -> Samples:
        """Return the part of the preset's sound that is compared with the target."""
        options = self.options.replace(set=setting.params, seed=setting.seed, rate=setting.rate)
        frames = self.target.length * setting.rate // RATE
        return self.target.aligned(play(self.preset, options, frames, self._kernels), setting.rate)

    def attempt(self, setting: Setting) -> Difference:
        """Try a setting, and keep it if it is the best. One that cannot be played scores badly."""
        self.trials += 1
        try:
            with warnings.catch_warnings(action="ignore"):  # the first trial has given them
                difference = self._comparison.difference(self.sound(setting))
        except PresetError:
            return self._failure
        if difference.distance < self.best.distance:
            self.best = Trial(setting, difference.distance)
        return difference
