"""The moving values of a bank's voices: params, pitch and place, as lines in a kernel's inputs."""

from collections.abc import Mapping, Sequence

from synthaudio.compiler.kernels.kernel import KernelInstance
from synthaudio.dsp.effects.spatial import (
    FLOOR,
    LISTENER_POSITION,
    PLACE,
    SHORT_STEP,
    distance_floor,
)
from synthaudio.engine.lines import SHORTEST_MOVE, Line, slope_of

_POINT, _PLACED = PLACE[:3], PLACE[3]
_COORDINATES = frozenset((*_POINT, *LISTENER_POSITION))


class LaneLines:
    """Reads and moves the lines of a machine's lanes. A game may ask for thousands a second."""

    def __init__(self, machine: KernelInstance, names: Sequence[str], rate: int) -> None:
        self._machine, self._inputs = machine, {name: f"{name}:to" for name in names}
        self.names = self._inputs.keys()
        self.jump = round(SHORTEST_MOVE * rate)  # frames; a move that takes no longer is a jump

    def move(self, lane: int, goals: Mapping[str, float], frame: int, until: int) -> None:
        """Send each of these lines from where it is at `frame` to its goal."""
        if goals.get(_PLACED) and not self._at(lane, _PLACED, frame):
            # With no place so far it is at the listener, and `placed` alone carries it from there.
            for name in _POINT:
                self._toward(lane, name, goals[name], frame, frame)
        step = 0.0
        for name, goal in goals.items():
            change = self._toward(lane, name, goal, frame, until)
            step += abs(change) if name in _COORDINATES else 0
        if step > SHORT_STEP and 0 < until - frame <= self.jump:
            self._keep_away(lane, frame, until)

    def _toward(self, lane: int, name: str, to: float, frame: int, until: int) -> float:
        """Do `Line.toward` on the numbers in a lane, and return how far it has to go."""
        first_input = self._inputs[name]
        goal, slope, arrives = self._machine.read(lane, first_input, 3)
        present = goal - slope * (arrives - frame) if arrives > frame else goal
        if not present == goal == to:
            slope = slope_of(to - present, until - frame) if until > frame else 0
            self._machine.write(lane, first_input, to, slope, until)
        return to - present

    def _keep_away(self, lane: int, frame: int, until: int) -> None:
        """A jump is not a journey: on its way, the sound comes no nearer than its two ends."""
        floor, _, ends = self._machine.read(lane, self._inputs[FLOOR], 3)
        before, after = (self._offset(lane, when) for when in (frame, until))
        floor = distance_floor(before, after, floor if ends > frame else 0)
        self._machine.write(lane, self._inputs[FLOOR], floor, 0, until)

    def _offset(self, lane: int, frame: int) -> list[float]:
        """Where the voice is at that frame, measured from the listener."""
        placed = self._at(lane, _PLACED, frame)
        return [
            (self._at(lane, own, frame) - self._at(lane, ear, frame)) * placed
            for own, ear in zip(_POINT, LISTENER_POSITION, strict=True)
        ]

    def _at(self, lane: int, name: str, frame: int) -> float:
        to, slope, until = self._machine.read(lane, self._inputs[name], 3)
        return Line(to, slope, int(until)).at(frame)
