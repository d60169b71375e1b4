"""A trigger fires on the sample at which it rises above 0."""

import numpy as np

from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.state import State, context_of

_LONGEST = 2**31 - 1  # frames: 12 hours at 48 kHz


class Trigger:
    """This follows one node's trigger."""

    def __init__(self, state: State, signal: Lanes, begins_a_sound: bool, needs_gate: bool) -> None:
        is_high = (signal > 0).astype(np.int32)
        self.fires: Lanes = is_high > state.recall("was_high", np.int32)
        state.was_high = is_high
        if begins_a_sound:
            self.fires = context_of(state).unless_winding_down(self.fires)
        if needs_gate:
            self.fires = self.fires & (state.time < state.gate)
        self._state, self._held, self._reads = state, 0, None

    def hold(self, value: Lanes) -> Lanes:
        """Return a value as it was when the trigger last fired, or else as the note began."""
        if self._reads is None:
            self._reads = self.fires | is_first_sample(self._state)
        self._held += 1
        state = self._state.part(self._held)
        state.value = np.where(self._reads, value, state.value)
        return state.value


def is_first_sample(state: State) -> Lanes:
    """Tell whether this is a voice's first sample. Call it once for each state."""
    is_first = state.recall("has_begun", np.int32) == 0
    state.has_begun = state.constant(1, np.int32)
    return is_first


class Stopwatch:
    """A stopwatch counts the `seconds` since a trigger fired, as float32, once it `is_running`."""

    def __init__(self, state: State, fires: Lanes) -> None:
        frames = state.recall("frames", np.int32)
        self.restarts = fires & (frames > 0)
        frames = np.where(fires, 1, np.where(frames > 0, np.minimum(frames, _LONGEST - 1) + 1, 0))
        state.frames, self.is_running = frames, frames > 0
        self.seconds = (frames - 1).astype(np.float32) * (1 / state.rate)
