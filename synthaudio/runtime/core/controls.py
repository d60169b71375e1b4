"""Controls are the numbered values that shape a voice: its pitch and place, and every param."""

import math
from typing import NamedTuple

from synthaudio.runtime.core.ramp import Ramp

NOTE, VELOCITY, PAN, LEVEL, BEND = 0, 1, 2, 3, 4
X, Y, Z, PLACED, REACH, FLOOR = 5, 6, 7, 8, 9, 10  # `dsp/effects/spatial.py` explains these
# All voices share the rest, though one may have a param of its own.
LISTENER_X, LISTENER_Y, LISTENER_Z, RIGHT_X, RIGHT_Z = 11, 12, 13, 14, 15
BEAT, BAR = 16, 17  # their lengths in seconds
FIRST_PARAM = 18


class Point(NamedTuple):
    x: float
    y: float
    z: float

    @property
    def length(self) -> float:
        return math.sqrt(self.x * self.x + self.y * self.y + self.z * self.z)

    def minus(self, other: "Point") -> "Point":
        return Point(self.x - other.x, self.y - other.y, self.z - other.z)


# The values of the controls from LISTENER_X to RIGHT_Z.
Listener = tuple[float, float, float, float, float]


def listener_at(position: Point, forward: Point) -> Listener:
    """Return a listener whose head stays upright. Looking straight up or down, it faces -z."""
    length = Point(forward.x, 0, forward.z).length
    right_x, right_z = (-forward.z / length, forward.x / length) if length else (1.0, 0.0)
    return position.x, position.y, position.z, right_x, right_z


def at_rest(control: int) -> Ramp:
    """Return the value that a control other than a param has until something sets it."""
    return Ramp(1.0 if control in (LEVEL, RIGHT_X) else 0.0)


class Own(NamedTuple):
    """This is a control's value for one voice alone, which replaces the shared value."""

    control: int
    ramp: Ramp
