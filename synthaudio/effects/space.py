"""Where a sound is: its gain, pan and dullness, from its place and the listener's. Node code."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from synthaudio.graph.maths import Lanes
from synthaudio.graph.state import State
from synthaudio.nodes.filters import one_pole

PLACE = ("#x", "#y", "#z", "#placed")  # the last is 0 for a sound that has no position
REACH = "#reach"  # the distance at which a linear fall ends; 0 for the inverse law
LISTENER = ("#listener.x", "#listener.y", "#listener.z", "#right.x", "#right.z")

_DULL_ABOVE = 4000  # Hz
_HALF_DULL = 20  # metres past the first at which the highs are down by half
_BEHIND = 0.6  # the share of the highs that the head takes from a sound right behind it


def listener_values(position: Sequence[float], forward: Sequence[float]) -> dict[str, float]:
    """The head stays upright. Looking straight up or down, it faces -z."""
    x, _, z = forward
    length = math.hypot(x, z)
    right = (-z / length, x / length) if length else (1.0, 0.0)
    return dict(zip(LISTENER, (*position, *right), strict=True))


def hearing(read: Callable[[str], Lanes]) -> tuple[Lanes, Lanes, Lanes]:
    """Gain, pan and dullness. `read` gives float64, so a world may be large."""
    placed = read(PLACE[3])
    x, y, z = (
        ((read(own) - read(listener)) * placed).astype(np.float32)
        for own, listener in zip(PLACE[:3], LISTENER[:3], strict=True)
    )
    right_x, right_z, reach = (read(name).astype(np.float32) for name in (*LISTENER[3:], REACH))
    distance = np.sqrt(np.maximum(x * x + y * y + z * z, 1))
    linear = np.maximum(1 - (distance - 1) / np.maximum(reach - 1, 1e-6), 0)
    behind = np.maximum((z * right_x - x * right_z) / distance, 0)
    highs = (1 - _BEHIND * behind) / (1 + (distance - 1) / _HALF_DULL)
    gain = np.where(reach > 0, linear, 1 / distance)
    return gain, (x * right_x + z * right_z) / distance, 1 - highs


def dulled(state: State, signal: Lanes, dullness: Lanes) -> Lanes:
    """A high shelf that leaves the signal untouched at 0."""
    g = math.tan(math.pi * min(_DULL_ABOVE / state.rate, 0.4))
    return signal + dullness * (one_pole(state, signal, g / (1 + g)) - signal)
