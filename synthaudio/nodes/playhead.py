"""A position in a table. Its whole part is an integer, so that it is as exact late as early."""

import numpy as np

from synthaudio.graph.maths import Lanes, to_int
from synthaudio.graph.state import State


def wrap(index: Lanes, size: int) -> Lanes:
    """Into a loop, from at most one length outside it."""
    return np.where(index >= size, index - size, np.where(index < 0, index + size, index))


def play(
    state: State, first: Lanes, step: Lanes, size: int, loop: bool = True
) -> tuple[Lanes, Lanes]:
    """The entry to read and how far it is to the next. `first` is a float64 entry to begin at."""
    travelled, fraction = state.recall("travelled", np.int32), state.fraction
    ahead = fraction + np.clip(step, -size, size)
    whole = np.floor(ahead)
    state.fraction = ahead - whole
    moved = travelled + to_int(whole)
    if not loop:
        state.travelled = np.clip(moved, -2 * size, 2 * size)
        return travelled + to_int(np.minimum(first, size)), fraction
    state.travelled = wrap(moved, size)
    return wrap(travelled + to_int(np.remainder(first, size)), size), fraction
