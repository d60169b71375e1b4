"""A voice is a note with the controls that its kernel reads. Here they become a lane's inputs."""

import math

from synthaudio.runtime.core.controls import LISTENER_X, Own
from synthaudio.runtime.core.maths import hertz
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.cues import Note
from synthaudio.runtime.mixer.lanes import Lanes
from synthaudio.runtime.mixer.patch import Voicing

# A lane's inputs begin with these. CUT is the frame by which the voice must be silent, and SKIPPED
# counts the frames from its birth to its first sample.
BORN, OFF, CUT, KEY, SHARED_KEY, FREQUENCY, SKIPPED, TURN = 0, 1, 2, 3, 4, 5, 6, 7
# Then comes a row for each control that stands still, and then four for each that can move: its
# ramp, and its first value.
_FIRST_CONTROL = 8


def row_of(voicing: Voicing, slot: int) -> int:
    return _FIRST_CONTROL + slot + 3 * max(slot - voicing.still, 0)


def gate_input(off: int) -> float:
    return math.inf if off >= NEVER // 2 else off


class Voice:
    """A voice holds one note, with an entry in each list for every control that its kernel reads.

    A pool reuses its voices.
    """

    note: Note
    ramps: list[Ramp]
    is_own: list[bool]
    lane: int
    is_stolen: bool
    _firsts: list[float]  # each control's value at the note's birth
    _voicing: Voicing

    def __init__(self, voicing: Voicing) -> None:
        self._voicing = voicing
        self.ramps = [Ramp(0.0) for _ in voicing.controls]
        self.is_own = [False for _ in voicing.controls]
        self._firsts = [0.0 for _ in voicing.controls]

    def begin(self, note: Note, shared: list[Ramp]) -> None:
        self.note, self.is_stolen = note, False
        for slot, control in enumerate(self._voicing.controls):
            self.ramps[slot], self.is_own[slot] = shared[control], False

    def give(self, own: Own) -> None:
        if (slot := self._voicing.slot_of(own.control)) >= 0:
            self.ramps[slot], self.is_own[slot] = own.ramp, True

    def fix_first_values(self) -> None:
        for slot, ramp in enumerate(self.ramps):
            is_still = slot < self._voicing.still
            self._firsts[slot] = ramp.to if is_still else ramp.at(self.note.frame)

    def copy(self, other: "Voice") -> None:
        self.note, self.is_stolen = other.note, other.is_stolen
        for slot in range(len(self.ramps)):
            self.ramps[slot], self.is_own[slot] = other.ramps[slot], other.is_own[slot]
            self._firsts[slot] = other._firsts[slot]

    def shift(self, frames: int) -> None:
        """Move it to a clock that reads so many frames more."""
        note = self.note
        off = note.off + frames if note.off < NEVER // 2 else NEVER
        self.note = note._replace(frame=note.frame + frames, off=off)
        for slot, ramp in enumerate(self.ramps):
            self.ramps[slot] = ramp._replace(until=ramp.until + frames)

    def catch_up(self, shared: list[Ramp], own: list[Own]) -> None:
        """Take the present value of every control that may have moved."""
        for slot, control in enumerate(self._voicing.controls):
            if control >= LISTENER_X and not self.is_own[slot]:
                self.ramps[slot] = shared[control]
        for each in own:
            self.give(each)

    def start_in(self, lanes: Lanes, lane: int, frame: int) -> None:
        note, voicing, self.lane = self.note, self._voicing, lane
        lanes.start(lane)
        lanes.put(lane, BORN, note.frame)
        lanes.put(lane, OFF, gate_input(note.off))
        lanes.put(lane, CUT, math.inf)
        lanes.put(lane, KEY, note.key)
        lanes.put(lane, SHARED_KEY, note.shared_key)
        lanes.put(lane, FREQUENCY, hertz(note.pitch))
        lanes.put(lane, SKIPPED, frame - note.frame)
        lanes.put(lane, TURN, note.turn)
        for slot, ramp in enumerate(self.ramps):
            row = row_of(voicing, slot)
            if slot >= voicing.still:
                lanes.put_ramp(lane, row, ramp)
            lanes.put(lane, row if slot < voicing.still else row + 3, self._firsts[slot])
