"""What a conductor shares with its tracks and plays: params, open gates, and the cues so far."""

import math
from collections.abc import Callable, Container
from itertools import count
from typing import Any

from synthaudio.engine.agenda import Agenda
from synthaudio.engine.cues import Cue, Event, Gate, Note
from synthaudio.engine.lines import SHORTEST_FADE, Line, Readings
from synthaudio.music.ratio import Ratio
from synthaudio.schema.errors import PresetError

MAX_DENSITY = 20_000  # notes and commands in one second


class Desk:
    def __init__(
        self, agenda: Agenda, seed: int, lines: dict[str, Line], transpose: float, velocity: float
    ) -> None:
        self.agenda, self.clock, self.seed = agenda, agenda.clock, seed
        self.transpose, self.velocity = transpose, velocity
        self.lines = lines  # the params and the listener. Replaced, never changed: notes keep it
        self.cues: list[Cue[Any]] = []
        self.ids = count()
        self._open: dict[int, tuple[Note, Ratio | None]] = {}
        self._tidy_at = 256
        self._second, self._density = 0, 0

    def params(self, scope: str = "") -> Readings:
        return Readings(self.lines, self.agenda.frame, scope)

    def frames(self, seconds: float) -> int:
        return round(seconds * self.clock.rate)

    def fade_end(self, seconds: float) -> int:
        """Of a fade that begins now. Before the first frame, nothing can click."""
        frame = self.agenda.frame
        shortest = 0 if frame == self.agenda.origin else SHORTEST_FADE
        return frame + self.frames(max(seconds, shortest))

    def announce(self, kind: str, name: str) -> None:
        bar, beat = self.clock.bar_beat(self.agenda.position)
        self.cues.append(Event(kind, name, self.agenda.frame / self.clock.rate, bar, float(beat)))

    def tally(self, things: int = 1) -> None:
        """Count what the preset asks for, so that a flood or a loop of scenes is refused."""
        second = self.agenda.frame // self.clock.rate
        if second != self._second:
            self._second, self._density = second, 0
        self._density += things
        if self._density > MAX_DENSITY:
            self._density = 0
            raise PresetError(
                f"more than {MAX_DENSITY:,} notes and commands fall within a second, at {second} s;"
                " look for very short notes, or scenes that enter each other at once"
            )

    def start(self, note: Note, end: Ratio | None = None) -> None:
        """`end` is the musical position of its gate's close, which follows the tempo."""
        self.cues.append(note)
        self._open[note.id] = note, end
        if len(self._open) > self._tidy_at:
            now = note.frame
            self._open = {id: held for id, held in self._open.items() if held[0].off >= now}
            self._tidy_at = 256 + 2 * len(self._open)

    def forget_held(self, sounding: Container[int]) -> None:
        """Drop held notes that are gone, stolen before anyone released them."""
        self._open = {
            id: held for id, held in self._open.items() if id in sounding or held[0].off < math.inf
        }

    @property
    def open_notes(self) -> int:
        return len(self._open)

    def release(self, chosen: Callable[[Note], bool]) -> None:
        for note, _ in list(self._open.values()):
            if chosen(note):
                self.release_one(note.id)

    def release_one(self, id: int) -> None:
        note, _ = self._open.pop(id, (None, None))
        if note and note.off > self.agenda.frame:
            self.cues.append(Gate(self.agenda.frame, self.agenda.frame, id, note.route))

    def retime(self) -> None:
        """Follow a change of tempo."""
        now = self.agenda.frame
        for id, (note, end) in list(self._open.items()):
            if note.off < now:
                del self._open[id]
            elif end and (off := max(self.clock.nearest(end), now)) != note.off:
                self._open[id] = note._replace(off=off), end
                self.cues.append(Gate(now, off, id, note.route))
