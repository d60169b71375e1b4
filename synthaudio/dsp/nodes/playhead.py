"""A playhead is a position in a table. Its whole part is an integer, so it loses no precision."""

import numpy as np

from synthaudio.dsp.graph.maths import Lanes, to_int
from synthaudio.dsp.graph.state import State, skipped_time
from synthaudio.dsp.graph.triggers import is_first_sample


def wrap(index: Lanes, size: Lanes) -> Lanes:
    """Wrap an index into a loop of `size` entries, from at most one length outside it."""
    return np.where(index >= size, index - size, np.where(index < 0, index + size, index))


def skipped_entries(state: State, step: Lanes, usual_step: Lanes) -> Lanes:
    """Return how far it would have come before a voice's first sample, if that comes late."""
    if (skipped := skipped_time(state)) is None:
        return 0
    return skipped * state.rate * (step if state.is_steady("rate") else usual_step)


def _move(state: State, step: Lanes, size: Lanes) -> tuple[Lanes, Lanes]:
    """Return the present fraction of an entry, and how many whole entries `step` then passes."""
    fraction, step = state.fraction, np.clip(step, -size, size)
    ahead = fraction + step
    if not state.is_steady("rate"):
        state.fraction = ahead - (whole := np.floor(ahead))
        return fraction, to_int(whole)
    # Each sample waits for the last one's fraction, and a carry is ready sooner than a `floor`.
    carries = ahead >= (whole := np.floor(step)) + 1
    state.fraction = ahead - np.where(carries, whole + 1, whole)
    return fraction, to_int(whole) + carries.astype(np.int32)


def play(
    state: State, first: Lanes, step: Lanes, size: Lanes, loop: bool = True
) -> tuple[Lanes, Lanes]:
    """Advance by `step`, and return the entry to read and the fraction of the way to the next.

    `first` is the entry to begin at, as a float64.
    """
    travelled, (fraction, frames) = state.recall("travelled", np.int32), _move(state, step, size)
    moved = travelled + frames
    if not loop:
        state.travelled = np.clip(moved, -2 * size, 2 * size)
        return travelled + to_int(np.minimum(first, size)), fraction
    state.travelled = wrap(moved, size)
    return wrap(travelled + to_int(np.remainder(first, size)), size), fraction


def step_through(state: State, first: Lanes, size: int) -> Lanes:
    """Return the entry to read, in a loop that is played at exactly one entry a sample."""
    travelled = state.recall("travelled", np.int32)
    state.travelled = np.where(travelled < size - 1, travelled + 1, 0)
    index = travelled + to_int(np.remainder(first, size))
    return np.where(index >= size, index - size, index)


def rewind(state: State, trigger: Lanes) -> None:
    """Send the playhead back to where it began, in the lanes where a trigger fires."""
    state.travelled = np.where(trigger, 0, state.recall("travelled", np.int32))
    state.fraction = np.where(trigger, 0, state.fraction)


def follow(state: State, place: Lanes, size: Lanes, loop: bool) -> tuple[Lanes, Lanes, Lanes]:
    """Return the entry and the fraction at a float64 place, and how far that is from the last."""
    whole = np.floor(place)
    index, fraction = to_int(whole), (place - whole).astype(np.float32)
    step = (index - state.recall("index", np.int32)).astype(np.float32) + (
        fraction - state.fraction
    )
    state.index, state.fraction = index, fraction
    step = np.where(is_first_sample(state), 1, step)
    return wrap(to_int(np.remainder(whole, size)), size) if loop else index, fraction, step


def play_into_loop(
    state: State, first: Lanes, step: Lanes, begin: int, end: int
) -> tuple[Lanes, Lanes]:
    """Do as `play` does, but once the loop from `begin` to `end` is reached, stay within it."""
    size = end - begin
    origin = to_int(np.where(first < end, first, begin + np.remainder(first - begin, size)))
    index = state.recall("travelled", np.int32) + origin
    fraction, frames = _move(state, step, size)
    moved = index + frames
    looped = (index >= begin) | (moved >= begin)
    moved = np.where(looped, wrap(moved - begin, size) + begin, np.maximum(moved, 0))
    state.travelled = moved - origin
    return index, fraction
