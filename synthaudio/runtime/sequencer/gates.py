"""The sequencer remembers the notes whose gates are open, so that it can close or move them."""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import Cue, Gate, Note, Route
from synthaudio.runtime.sequencer.clock import Clock

_LEAST_TO_TIDY = 256


class OpenGate(NamedTuple):
    id: int
    off: int
    route: Route
    track: int
    end: Wide | None  # the position at which it closes, if that follows the tempo


class Gates:
    """This keeps the open gates by their notes' ids, and cues each change to one."""

    open: Table[OpenGate]
    _spare: Table[OpenGate]
    _cues: list[Cue]
    _tidy_at: int

    def __init__(self, cues: list[Cue]) -> None:
        self.open, self._spare = Table[OpenGate](), Table[OpenGate]()
        self._cues, self._tidy_at = cues, _LEAST_TO_TIDY

    def start(self, note: Note, end: Wide | None = None) -> None:
        self._cues.append(note)
        self.open.put(note.id, OpenGate(note.id, note.off, note.route, note.track, end))
        if len(self.open.keys) > self._tidy_at:
            for gate in self._drain():
                if gate.off >= note.frame:
                    self._keep(gate)
            self._tidy_at = _LEAST_TO_TIDY + 2 * len(self.open.keys)

    def release(self, id: int, frame: int) -> None:
        if gate := self.open.pop(id):
            self._close(gate, frame)

    def release_track(self, track: int, frame: int) -> None:
        for gate in self._drain():
            if gate.track == track:
                self._close(gate, frame)
            else:
                self._keep(gate)

    def release_all(self, frame: int, only_held: bool) -> None:
        for gate in self._drain():
            if gate.off == NEVER or not only_held:
                self._close(gate, frame)
            else:
                self._keep(gate)

    def retime(self, clock: Clock, frame: int) -> None:
        """Move the ends of notes that follow the tempo, after it has changed."""
        for gate in self._drain():
            if gate.off >= frame:
                off = gate.off if gate.end is None else max(clock.frame(gate.end), frame)
                self._keep(gate._replace(off=off))
                if off != gate.off:
                    self._cues.append(Gate(frame, off, gate.id, gate.route))

    def forget_held(self, sounding: Table[bool]) -> None:
        """Drop the held notes that were stolen before anyone released them."""
        for gate in self._drain():
            if gate.off != NEVER or sounding.has(gate.id):
                self._keep(gate)

    def _close(self, gate: OpenGate, frame: int) -> None:
        if gate.off > frame:
            self._cues.append(Gate(frame, frame, gate.id, gate.route))

    def _drain(self) -> list[OpenGate]:
        """Empty the table and return what it held, for the caller to put back what it wants."""
        self.open, self._spare = self._spare, self.open
        self.open.clear()
        return self._spare.values

    def _keep(self, gate: OpenGate) -> None:
        self.open.put(gate.id, gate)
