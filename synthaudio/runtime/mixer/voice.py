"""A voice is a note with the controls that its kernel reads. Here they become a lane's inputs."""

import math

from synthaudio.runtime.core.controls import Own
from synthaudio.runtime.core.maths import hertz
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.cues import Note
from synthaudio.runtime.mixer.lanes import Lanes
from synthaudio.runtime.mixer.patch import Voicing

# A lane's inputs begin with these. CUT is the frame by which the voice must be silent.
BORN, OFF, CUT, KEY, SHARED_KEY, FREQUENCY = 0, 1, 2, 3, 4, 5
# Then comes a row for each control that stands still, and then four for each that can move: its
# ramp, and its first value.
_FIRST_CONTROL = 6


def row_of(voicing: Voicing, slot: int) -> int:
    return _FIRST_CONTROL + slot + 3 * max(slot - voicing.still, 0)


def gate_input(off: int) -> float:
    return math.inf if off == NEVER else off


class Voice:
    """A pool uses its voices again and again. `ramps` and `is_own` go by the voicing's slots."""

    note: Note
    ramps: list[Ramp]
    is_own: list[bool]
    lane: int
    is_stolen: bool
    _voicing: Voicing

    def __init__(self, voicing: Voicing) -> None:
        self._voicing = voicing
        self.ramps = [Ramp(0.0) for _ in voicing.controls]
        self.is_own = [False for _ in voicing.controls]

    def begin(self, note: Note, shared: list[Ramp]) -> None:
        self.note, self.is_stolen = note, False
        for slot, control in enumerate(self._voicing.controls):
            self.ramps[slot], self.is_own[slot] = shared[control], False

    def give(self, own: Own) -> None:
        if (slot := self._voicing.slots.item(own.control)) >= 0:
            self.ramps[slot], self.is_own[slot] = own.ramp, True

    def start_in(self, lanes: Lanes, lane: int) -> None:
        note, voicing, self.lane = self.note, self._voicing, lane
        lanes.start(lane)
        lanes.put(lane, BORN, note.frame)
        lanes.put(lane, OFF, gate_input(note.off))
        lanes.put(lane, CUT, math.inf)
        lanes.put(lane, KEY, note.key)
        lanes.put(lane, SHARED_KEY, note.shared_key)
        lanes.put(lane, FREQUENCY, hertz(note.pitch))
        for slot, ramp in enumerate(self.ramps):
            row = row_of(voicing, slot)
            if slot < voicing.still:
                lanes.put(lane, row, ramp.to)
            else:
                lanes.put_ramp(lane, row, ramp)
                lanes.put(lane, row + 3, ramp.at(note.frame))
