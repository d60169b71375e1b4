"""The search looks widely for promising settings, and descends from each by least squares."""

import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares
from scipy.stats import qmc

from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.matching.distance import Difference
from synthaudio.io.matching.match import Match, Setting, Trial
from synthaudio.io.sound_files.progress import Progress, no_progress

SEEDS = 32  # the seeds that are tried, from 0
_SAME = 0.005  # dB: about what rounding to 16 bits adds
_CLOSE, _CLOSE_SHARE = 0.1, 0.03  # dB, and of the first distance: under both, the search is over
_PATIENCE = 4  # rounds without a gain
_GAIN = 0.98  # of the distance before a round
_SCATTER, _SWEEP = 32, 16  # trials in a round: over all knobs, and along each
_TIDYING = 0.1  # the share of the time that is kept for it


class _Finished(Exception):
    """The time is up, or the sounds are the same."""


def search(match: Match, seconds: float, progress: Progress = no_progress) -> bool:
    """Improve `match.best`, and tell whether the search settled before its time was up."""
    searching = _Search(match, seconds, progress)
    with suppress(_Finished):
        searching.explore()
    has_settled = searching.spent() < 1 - _TIDYING
    with suppress(_Finished):
        searching.tidy()
    return has_settled


class _Search:
    def __init__(self, match: Match, seconds: float, progress: Progress) -> None:
        self._match, self._seconds, self._progress = match, seconds, progress
        self._began, self._is_tidying = time.monotonic(), False
        self._dice = np.random.default_rng(0)
        self._spread = qmc.Halton(len(match.knobs), seed=0)

    def spent(self) -> float:
        return (time.monotonic() - self._began) / self._seconds

    def explore(self) -> None:
        match, idle = self._match, 0
        home = match.first.setting
        self._stop_if_close()
        self._descend(home)
        has_chance = not match.holds_seed and self._hears_seed()
        for number in count():
            before = match.best.distance
            # Another seed may lead only because the knobs are still wrong.
            self._scatter(match.best.setting if number % 2 else home)
            self._sweep(0.5 if number % 2 == 0 else 0.08)
            if has_chance:
                self._reseed()
            idle = 0 if match.best.distance < _GAIN * before else idle + 1
            if idle == _PATIENCE:
                return

    def tidy(self) -> None:
        """Put back each knob that makes no difference, and round the others as far as is free."""
        match, self._is_tidying = self._match, True
        best, home = match.best, match.first.setting
        allowed = min(best.distance * 1.005 + _SAME / 5, match.first.distance)

        def adopt(settings: Iterable[Setting]) -> None:
            for setting in settings:
                if setting == (kept := match.best).setting:
                    return
                if (distance := self._attempt(setting).distance) <= allowed:
                    match.best = Trial(setting, distance)
                    return
                match.best = kept

        adopt([match.best.setting._replace(seed=home.seed)])
        for name, param in match.knobs:
            now = match.best.setting
            rounded = (float(f"{now.params[name]:.{digits}g}") for digits in range(1, 6))
            values = dict.fromkeys((home.params[name], *map(param.limit, rounded)))
            adopt(now.turned({name: value}) for value in values)

    def _attempt(self, setting: Setting) -> Difference:
        match, spent = self._match, self.spent()
        self._progress(f"distance {match.best.distance:.2f} dB", min(spent, 1))
        if spent >= (1 if self._is_tidying else 1 - _TIDYING):
            raise _Finished
        return match.attempt(setting)

    def _at(self, base: Setting, turns: NDArray[np.float64]) -> Setting:
        pairs = zip(self._match.knobs, turns.tolist(), strict=True)
        return base.turned({knob.name: knob.value(turn) for knob, turn in pairs})

    def _hears_seed(self) -> bool:
        setting, distance = self._match.best
        return self._attempt(setting._replace(seed=setting.seed ^ 1)).distance != distance

    def _scatter(self, base: Setting) -> None:
        """Try settings all over the ranges, and descend from the one with the nearest outline."""
        settings = [self._at(base, turns) for turns in self._spread.random(_SCATTER)]
        self._descend(min(settings, key=lambda s: float(np.linalg.norm(self._attempt(s).outline))))

    def _sweep(self, reach: float) -> None:
        """Turn each knob alone, which finds a valley as narrow as that of a pitch."""
        match = self._match
        start = match.best
        for knob in match.knobs:
            base = match.best.setting
            centre = np.clip(knob.turn(base.params[knob.name]), reach, 1 - reach)
            steps = (np.arange(_SWEEP) + self._dice.random()) / _SWEEP
            for turn in centre + reach * (2 * steps - 1):
                self._attempt(base.turned({knob.name: knob.value(float(turn))}))
        if match.best is not start:
            self._polish(match.best.setting)

    def _reseed(self) -> None:
        base = self._match.best.setting
        seeds = sorted({*range(SEEDS), self._match.first.setting.seed} - {base.seed})
        others = [base._replace(seed=seed) for seed in seeds]
        for setting in sorted(others, key=lambda setting: self._attempt(setting).distance)[:2]:
            self._descend(setting)

    def _descend(self, start: Setting) -> None:
        self._polish(self._fit(start, "outline", 0.01))

    def _polish(self, start: Setting) -> None:
        self._fit(start, "detail", 0.001)
        self._stop_if_close()

    def _stop_if_close(self) -> None:
        enough = np.clip(_CLOSE_SHARE * self._match.first.distance, _SAME, _CLOSE)
        if self._match.best.distance < enough:
            raise _Finished

    def _fit(self, start: Setting, part: str, step: float) -> Setting:
        """Return the nearby setting at which one part of the difference is least."""

        # scipy's steps are in proportion to the point, so each knob goes from 1 to 2.
        def residuals(point: NDArray[np.float64]) -> Samples:
            found: Samples = getattr(self._attempt(self._at(start, point - 1)), part)
            return found.astype(np.float64)

        turns = [knob.turn(start.params[knob.name]) for knob in self._match.knobs]
        point = 1 + np.clip(turns, 0, 1)
        fitted = least_squares(
            residuals, point, bounds=(1, 2), diff_step=step, ftol=0.003, xtol=step / 50, max_nfev=15
        )
        return self._at(start, fitted.x - 1)
