"""A level is a used preset that joins an engine while it plays, and later leaves it."""

from synthaudio.compiler.subset.library import Atomic, Region, exported
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.mixer.mixer import Bank
from synthaudio.runtime.mixer.patch import Patch
from synthaudio.runtime.mixer.tail import LONGEST_TAIL
from synthaudio.runtime.performance import Performance
from synthaudio.runtime.sequencer.score import Score

_LOOK = 4096  # frames between looks at whether it has fallen silent


class Level:
    """A level plays in a memory pool of its own, which its owner may free once it `is_gone`."""

    is_gone: Atomic
    _bank: int
    _score: Score
    _patch: Patch
    _params: list[float]
    _region: Region
    _silent_from: int  # when its last voice was found to have gone
    _next_look: int

    @exported
    def __init__(self, bank: int, score: Score, patch: Patch, params: list[float]) -> None:
        self._bank, self._score, self._patch, self._params = bank, score, patch, params
        self.is_gone, self._region, self._silent_from, self._next_look = 0, Region(), NEVER, 0

    def join(self, performance: Performance) -> None:
        """Add the level's score, patch and params to a performance."""
        transport, context = performance.sequencer.transport, performance.context
        transport.scores.put(self._bank, self._score)
        bank = Bank(self._patch, context._replace(region=self._region))
        performance.mixer.banks.put(self._bank, bank)
        for index, value in enumerate(self._params):
            _put(transport.params.ramps, self._score.first_control + index, value)
            _put(context.shared, self._score.first_control + index, value)

    def leave_if_done(self, performance: Performance, frame: int) -> bool:
        """Leave the performance if the level is unloaded and silent, and say whether it has."""
        if performance.sequencer.transport.scores.has(self._bank) or frame < self._next_look:
            return False
        self._next_look, rate = frame + _LOOK, self._score.rate
        performance.forget_finished()
        if performance.dispatcher.roster.has_any_of(self._bank):
            return False
        self._silent_from = min(self._silent_from, frame)
        last = max(performance.mixer.last_loud(self._bank), self._silent_from)
        is_ringing = frame <= last + self._patch.longest_gap * rate
        if is_ringing and frame < self._silent_from + LONGEST_TAIL * rate:
            return False
        performance.mixer.remove(self._bank)
        performance.sequencer.transport.unloaded.pop(self._bank)
        return True


def _put(ramps: list[Ramp], control: int, value: float) -> None:
    while len(ramps) <= control:
        ramps.append(Ramp(0.0))
    ramps[control] = Ramp(value)
