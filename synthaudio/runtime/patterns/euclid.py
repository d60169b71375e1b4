"""A Euclidean rhythm spreads its hits as evenly as it can over its steps."""

from dataclasses import dataclass

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.core.rng import RandomStream, hashed
from synthaudio.runtime.patterns.steps import Pass, Step, Tone


@dataclass(eq=False)
class Euclid:
    """These are the settings of a Euclidean rhythm."""

    pulses: Number
    steps: Number
    rotate: Number
    step: Wide
    note: Number | None
    evolve: bool


class EuclidSource:
    _settings: Euclid
    _rng: RandomStream
    _pulses: int
    _steps: int
    _rotate: int
    _hit: Tone
    _index: int

    def __init__(self, settings: Euclid) -> None:
        self._settings, self._rng = settings, RandomStream()

    def length(self, this: Pass) -> Wide:
        return self._settings.step * this.params.whole(self._settings.steps)

    def begin(self, this: Pass) -> None:
        settings, params = self._settings, this.params
        self._pulses, self._steps = params.whole(settings.pulses), params.whole(settings.steps)
        self._rotate, self._index = params.whole(settings.rotate), 0
        self._hit = Tone(params.optional(settings.note))
        if settings.evolve:
            self._rng.restart(hashed(this.key).key)
            self._rotate += self._rng.below(self._steps)

    def next_step(self) -> Step | None:
        if self._index == self._steps:
            return None
        is_hit = (self._index - self._rotate) * self._pulses % self._steps < self._pulses
        self._index += 1
        return Step(self._hit if is_hit else None, self._settings.step)
