"""Spatial audio derives a sound's gain, pan and treble loss from its and the listener's place."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.state import State
from synthaudio.dsp.nodes.filters import one_pole

PLACE = ("#x", "#y", "#z", "#placed")  # the last is 0 for a sound that has no position
REACH = "#reach"  # the distance at which a linear fall ends; 0 for the inverse law
FLOOR = "#floor"  # while a sound jumps, the least distance at which it is heard
LISTENER_POSITION = ("#listener.x", "#listener.y", "#listener.z")
RIGHT = ("#right.x", "#right.z")  # the direction of the listener's right ear
LISTENER = (*LISTENER_POSITION, *RIGHT)

_DULL_ABOVE = 4000  # Hz
_HALF_DULL = 20  # metres past the first at which the highs are down by half
_BEHIND = 0.6  # the share of the highs that the head takes from a sound right behind it


def spatialize(read: Callable[[str], Lanes], floor: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Return a sound's gain, pan and dullness. `read` gives float64, so a world may be large."""
    placed = read(PLACE[3])
    x, y, z = (
        ((read(own) - read(listener)) * placed).astype(np.float32)
        for own, listener in zip(PLACE[:3], LISTENER_POSITION, strict=True)
    )
    right_x, right_z, reach = (read(name).astype(np.float32) for name in (*RIGHT, REACH))
    distance = np.sqrt(np.maximum(x * x + y * y + z * z, np.maximum(floor * floor, 1)))
    linear = np.maximum(1 - (distance - 1) / np.maximum(reach - 1, 1e-6), 0)
    behind = np.maximum((z * right_x - x * right_z) / distance, 0)
    highs = (1 - _BEHIND * behind) / (1 + (distance - 1) / _HALF_DULL)
    gain = np.where(reach > 0, linear, 1 / distance)
    return gain, (x * right_x + z * right_z) / distance, 1 - highs


def narrowed(signals: Sequence[Lanes], width: Lanes) -> Sequence[Lanes]:
    """Return a stereo pair narrowed to `width` (0 is mono), so that a pan loses neither side."""
    if len(signals) == 1:
        return signals
    left, right = signals
    shared = (right - left) * (0.5 - 0.5 * width)
    return left + shared, right - shared


def dulled(state: State, signal: Lanes, dullness: Lanes) -> Lanes:
    """Return the signal through a high shelf, which leaves it untouched at a dullness of 0."""
    g = math.tan(math.pi * min(_DULL_ABOVE / state.rate, 0.4))
    return signal + dullness * (one_pole(state, signal, g / (1 + g)) - signal)
