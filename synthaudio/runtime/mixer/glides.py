"""The controls of sounding voices move here: their params, pitch and place."""

from synthaudio.runtime.core.controls import FLOOR, LISTENER_X, PLACED, Listener, Point, X
from synthaudio.runtime.core.ramp import SHORTEST_MOVE, Ramp
from synthaudio.runtime.mixer.lanes import Lanes
from synthaudio.runtime.mixer.patch import Voicing
from synthaudio.runtime.mixer.voice import BORN, row_of

_SHORT_STEP = 0.5  # of its distance: a step no longer than this passes at most 3% nearer


class Glides:
    """This moves the controls of a pool's lanes, each from its value at `frame` to a goal."""

    _lanes: Lanes
    _voicing: Voicing
    _jump: int  # frames; a move that takes no longer is a jump

    def __init__(self, lanes: Lanes, voicing: Voicing, rate: int) -> None:
        self._lanes, self._voicing, self._jump = lanes, voicing, round(SHORTEST_MOVE * rate)

    def can_move(self, control: int) -> bool:
        return self._voicing.slot_of(control) >= self._voicing.still

    def glide(self, lane: int, control: int, to: float, frame: int, until: int) -> float:
        """Start a control towards a value, and return how far it has to go."""
        row = self._row(control)
        ramp = self._lanes.ramp(lane, row)
        present = ramp.at(frame)
        if not present == ramp.to == to:
            self._lanes.put_ramp(lane, row, ramp.toward(to, frame, until))
            self._lanes.restart_interval(lane)
        return abs(to - present)

    def arrival(self, lane: int, frame: int, until: int) -> int:
        """Return when a move in space ends. A voice that has made no sound yet need not glide."""
        is_newborn = self._lanes.input(lane, BORN) == frame
        return frame if is_newborn and until - frame <= self._jump else until

    def move(self, lane: int, point: Point, frame: int, until: int) -> None:
        # With no place so far it is at the listener, and PLACED alone carries it from there.
        is_placed, step = self._at(lane, PLACED, frame) != 0, 0.0
        for axis, to in enumerate(point):
            step += self.glide(lane, X + axis, to, frame, until if is_placed else frame)
        self.glide(lane, PLACED, 1.0, frame, until)
        self._keep_away(lane, step if is_placed else 0.0, frame, until)

    def listen(self, lane: int, listener: Listener, frame: int, until: int) -> None:
        step = 0.0
        for index, to in enumerate(listener):
            change = self.glide(lane, LISTENER_X + index, to, frame, until)
            step += change if index < 3 else 0.0
        self._keep_away(lane, step, frame, until)

    def _keep_away(self, lane: int, step: float, frame: int, until: int) -> None:
        """Keep a sound that jumps from passing nearer to the listener than at either end."""
        if step <= _SHORT_STEP or not 0 < until - frame <= self._jump:
            return
        earlier = self._lanes.ramp(lane, self._row(FLOOR))  # of a jump that this one interrupts
        floor = earlier.to if earlier.until > frame else 0.0
        before, after = self._offset(lane, frame), self._offset(lane, until)
        nearer = min(max(before.length, floor), after.length)
        is_long = floor > 0 or after.minus(before).length > _SHORT_STEP * nearer
        self._lanes.put_ramp(lane, self._row(FLOOR), Ramp(nearer if is_long else 0.0, 0.0, until))
        self._lanes.restart_interval(lane)

    def _offset(self, lane: int, frame: int) -> Point:
        """Return where the voice is at that frame, measured from the listener."""
        x, y, z = self._point(lane, X, frame).minus(self._point(lane, LISTENER_X, frame))
        placed = self._at(lane, PLACED, frame)
        return Point(x * placed, y * placed, z * placed)

    def _point(self, lane: int, first: int, frame: int) -> Point:
        x, y = self._at(lane, first, frame), self._at(lane, first + 1, frame)
        return Point(x, y, self._at(lane, first + 2, frame))

    def _at(self, lane: int, control: int, frame: int) -> float:
        return self._lanes.ramp(lane, self._row(control)).at(frame)

    def _row(self, control: int) -> int:
        return row_of(self._voicing, self._voicing.slots.item(control))
