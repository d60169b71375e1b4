"""A nested preset gets its opening and its params from the preset that plays it."""

from synthaudio.runtime.core.controls import FIRST_PARAM, Own, at_rest
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.cues import NONE, NestedParam, NestedStart
from synthaudio.runtime.sequencer.score import Opening, Scope, Score


class NestedParams:
    """A nested preset's params follow the outer preset's, except where its play has its own."""

    ramps: list[Ramp]  # every control as it begins, by the nested preset's numbers
    _is_own: list[bool]

    def __init__(self, scope: Scope, shared: list[Ramp], own: list[Own]) -> None:
        self.ramps = ramps = [at_rest(control) for control in range(FIRST_PARAM)]
        for index in range(len(scope.controls)):
            ramps.append(shared[scope.controls.item(index)])
        self._is_own = [False for _ in ramps]
        for control, ramp in own:
            if (index := scope.index_of_control(control)) != NONE:
                ramps[FIRST_PARAM + index], self._is_own[FIRST_PARAM + index] = ramp, True

    def accept(self, cue: NestedParam) -> bool:
        """Note a change of a param, and say whether the nested preset should obey it."""
        self._is_own[cue.control] |= cue.is_own
        return cue.is_own or not self._is_own[cue.control]


def opening_of(cue: NestedStart, score: Score) -> Opening:
    return Opening(
        cue.seed,
        score.length,
        cue.frame - cue.passed,
        transpose=cue.transpose,
        velocity=cue.velocity,
        gate=cue.gate,
        tempo=cue.tempo,
        key=cue.key,
        turn=cue.turn,
    )
