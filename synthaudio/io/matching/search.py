"""The search looks widely for promising settings, and descends from each.

Least squares reaches the bottom of a smooth valley in a few trials. Where a knob moves beats or
noise, the valley has rough sides and a point like a needle, which takes a simplex or a sweep.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares, minimize
from scipy.stats import qmc

from synthaudio.io.matching.distance import Difference
from synthaudio.io.matching.match import Match, Setting, Trial
from synthaudio.io.matching.target import RATE
from synthaudio.io.sound_files.progress import Progress, no_progress

Turns = NDArray[np.float64]  # from 0 to 1, for each knob

_SEEDS = 32  # the seeds that are tried, from 0
_SAME = 0.005  # dB: about what resampling adds
_CLOSE, _CLOSE_SHARE = 0.1, 0.03  # dB, and of the first distance: under both, the search is over
_PATIENCE = 6  # rounds without a gain
_GAIN = 0.98  # of the distance before a round
_RATES = range(8000, 192_001)
_RATE_GAIN = 0.5  # of the distance: for less, the preset stays at the usual rate
_SCATTER, _SWEEP = 24, 16  # trials in a round: over all knobs, and along each
_SIMPLEX = 30  # trials for each knob
_REACHES = (0.5, 0.1, 0.02)  # turns to each side of the best setting, in one round after another
_EXCERPT = 5 * RATE // 4  # frames
_EXCERPT_UNTIL, _SEARCH_UNTIL = 0.65, 0.92  # shares of the time; the rest is for tidying
_TIDY_COST = 1.005  # how much farther a tidier setting may be


class _Finished(Exception):
    """The time is up, or the sounds are as good as the same."""


def search(match: Match, seconds: float, progress: Progress = no_progress) -> bool:
    """Improve `match.best`, and tell whether the search settled before its time was up."""
    began = time.monotonic()

    def spent() -> float:
        share = (time.monotonic() - began) / seconds
        progress(f"distance {match.best.distance:.2f} dB", min(share, 1))
        return share

    whole = _Search(match, spent, _SEARCH_UNTIL)
    with suppress(_Finished):
        whole.stop_if_close()
        whole.descend(match.first.setting)
        if match.target.length > 2 * _EXCERPT:
            _search_excerpt(match, spent)
            whole.stop_if_close()
            whole.descend(match.best.setting)
        whole.explore()
    has_settled = spent() < _SEARCH_UNTIL
    with suppress(_Finished):
        _Search(match, spent, 1).tidy()
    return has_settled


def _search_excerpt(match: Match, spent: Callable[[], float]) -> None:
    """Search on the start of a long target, and try the result on all of it."""
    brief = match.excerpt(_EXCERPT)
    brief.attempt(match.best.setting)
    try:
        with suppress(_Finished):
            _Search(brief, spent, _EXCERPT_UNTIL).explore()
    finally:  # even after Ctrl-C
        match.trials += brief.trials
        match.attempt(brief.best.setting)


class _Search:
    """This searches until `spent`, the share of the time that has gone, reaches `deadline`."""

    def __init__(self, match: Match, spent: Callable[[], float], deadline: float) -> None:
        self._match, self._spent, self._deadline = match, spent, deadline
        self._rng = np.random.default_rng(0)
        self._spread = qmc.Halton(len(match.knobs), seed=0)
        self._home = match.first  # the best trial with the preset's own seed and the usual rate
        self._rate_tried_at = np.inf  # the distance at that time

    def explore(self) -> None:
        """Refine, restart and try other seeds, in rounds, until several rounds bring no gain."""
        match, idle = self._match, 0
        self._attempt(match.best.setting._replace(seed=self._home.setting.seed))
        has_chance = not match.holds_seed and self._seed_matters()
        for number in count():
            before, reach = match.best.distance, _REACHES[number % len(_REACHES)]
            self._refine(match.best.setting, reach)
            # Another seed may lead only because the knobs are still wrong.
            if match.best.setting.seed != self._home.setting.seed:
                self._refine(self._home.setting, reach)
            self.descend(self._scatter(match.best.setting if number % 2 else self._home.setting))
            if has_chance and number % 2 == 0:
                self._reseed()
            idle = 0 if match.best.distance < _GAIN * before else idle + 1
            if idle == _PATIENCE:
                return

    def tidy(self) -> None:
        """Put back each knob that makes no difference, and round the others as far as is free."""
        match, home = self._match, self._match.first.setting
        slack = min(_SAME, match.first.distance / 200)
        allowed = min(match.best.distance * _TIDY_COST + slack, match.first.distance)

        def adopt_first(settings: Iterable[Setting]) -> None:
            for setting in settings:
                if setting == match.best.setting:
                    return
                if (distance := self._attempt(setting).distance) <= allowed:
                    match.best = Trial(setting, distance)
                    return

        adopt_first([match.best.setting._replace(seed=home.seed)])
        for knob in match.knobs:
            now = match.best.setting
            values = home.params[knob.name], *knob.roundings(now.params[knob.name])
            adopt_first(now.turned({knob.name: value}) for value in dict.fromkeys(values))

    def _attempt(self, setting: Setting) -> Difference:
        if self._spent() >= self._deadline:
            raise _Finished
        difference = self._match.attempt(setting)
        is_home = (setting.seed, setting.rate) == (self._home.setting.seed, RATE)
        if is_home and difference.distance < self._home.distance:
            self._home = Trial(setting, difference.distance)
        return difference

    def _cost(self, setting: Setting) -> float:
        """Return the distance plus that of the blurred pictures, whose slopes are wider."""
        return sum(float(np.linalg.norm(part)) for part in self._attempt(setting))

    def _turns(self, setting: Setting) -> Turns:
        return np.clip([knob.turn(setting.params[knob.name]) for knob in self._match.knobs], 0, 1)

    def _at(self, base: Setting, turns: Turns) -> Setting:
        pairs = zip(self._match.knobs, turns.tolist(), strict=True)
        return base.turned({knob.name: knob.value(turn) for knob, turn in pairs})

    def _seed_matters(self) -> bool:
        setting, distance = self._match.best
        return self._attempt(setting._replace(seed=setting.seed ^ 1)).distance != distance

    def _scatter(self, base: Setting) -> Setting:
        """Return the best of some settings from all over the ranges."""
        return min((self._at(base, t) for t in self._spread.random(_SCATTER)), key=self._cost)

    def _refine(self, start: Setting, reach: float) -> None:
        self._polish(self._simplex(self._sweep(start, reach), reach / 5))

    def _sweep(self, base: Setting, reach: float) -> Setting:
        """Turn each knob alone, and leave it where it was best."""
        for knob in self._match.knobs:
            centre = np.clip(knob.turn(base.params[knob.name]), reach, 1 - reach)
            turns = centre + reach * (2 * (np.arange(_SWEEP) + self._rng.random()) / _SWEEP - 1)
            others = [base.turned({knob.name: knob.value(turn)}) for turn in turns.tolist()]
            base = min(base, *others, key=self._cost)
        return base

    def _simplex(self, start: Setting, size: float) -> Setting:
        """Return the setting that a Nelder-Mead search finds, from a simplex of this size."""
        turns = self._turns(start)
        simplex = [turns, *(turns + np.diag(np.where(turns < 0.5, size, -size)))]
        found = minimize(
            lambda point: self._cost(self._at(start, point)),
            turns,
            method="Nelder-Mead",
            bounds=[(0, 1)] * len(turns),
            options={
                "initial_simplex": simplex,
                "maxfev": _SIMPLEX * len(turns),
                "xatol": size / 300,
                "fatol": 0.01,
            },
        )
        return self._at(start, found.x)

    def _reseed(self) -> None:
        base = self._match.best.setting
        seeds = sorted({*range(_SEEDS), self._match.first.setting.seed} - {base.seed})
        for setting in sorted((base._replace(seed=seed) for seed in seeds), key=self._cost)[:2]:
            self.descend(setting)

    def descend(self, start: Setting) -> None:
        """Fit by least squares: first the blurred differences, and then the detailed one."""
        self._polish(self._fit(self._fit(start, "outline", 0.02), "pitches", 0.004))

    def _polish(self, start: Setting) -> None:
        self._fit(start, "detail", 0.0003)
        self.stop_if_close()
        self._try_target_rate()
        self.stop_if_close()

    def _try_target_rate(self) -> None:
        """Try the target's own sample rate, which comes nearer if the target is a render."""
        match, kept = self._match, self._match.best
        if match.target.rate not in _RATES or match.target.rate == kept.setting.rate:
            return
        if kept.distance > _GAIN * self._rate_tried_at:
            return
        self._rate_tried_at = kept.distance
        try:
            other = kept.setting._replace(rate=match.target.rate)
            self._fit(self._fit(other, "pitches", 0.004), "detail", 0.0003)
        finally:
            if match.best.distance > _RATE_GAIN * kept.distance:
                match.best = kept

    def stop_if_close(self) -> None:
        enough = np.clip(_CLOSE_SHARE * self._match.first.distance, _SAME, _CLOSE)
        if self._match.best.distance < enough:
            raise _Finished

    def _fit(self, start: Setting, part: str, step: float) -> Setting:
        """Return the nearby setting at which one part of the difference is least."""

        # scipy's steps are in proportion to the point, so here each knob goes from 1 to 2.
        def residuals(point: Turns) -> NDArray[np.float64]:
            return np.asarray(getattr(self._attempt(self._at(start, point - 1)), part), float)

        # It creeps if it starts on a bound.
        point = 1 + np.clip(self._turns(start), step, 1 - step)
        fitted = least_squares(
            residuals, point, bounds=(1, 2), diff_step=step, ftol=0.005, xtol=step / 20, max_nfev=12
        )
        return self._at(start, fitted.x - 1)
