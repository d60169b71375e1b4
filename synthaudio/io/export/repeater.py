"""This module sequences a loop, by playing the same pass over and over."""

import math
from itertools import count

from synthaudio.engine.conductor import Conductor
from synthaudio.engine.cues import Cue, Fader, Gate, Glide, Note, Whole
from synthaudio.engine.lines import SHORTEST_FADE


class Repeater(Conductor):
    """This conductor restarts `model`'s performance every `length` frames, with the same seed.

    Sounds that the first pass leaves held go on, and are not begun again; with `hold`, that is
    every play that names no gate. Held music does begin again, to stay in step.
    """

    def __init__(self, model: Conductor, scene: str | None, length: int, hold: bool) -> None:
        self._model, self._first_scene, self._length, self._hold = model, scene, length, hold
        self._first_id = 0
        self.held: dict[int, Conductor | None] = {}  # by id, with the conductor of a used preset
        self._begin(0)

    def _begin(self, origin: int) -> None:
        model, rate = self._model, self._model.clock.rate
        super().__init__(
            model.score,
            rate,
            seed=model.desk.seed,
            lines=model.first_lines,
            origin=origin,
            scene=self._first_scene,
            timing=model.score.timing.replace(duration=max(self._length / rate, 1e-3), bars=None),
            transpose=model.desk.transpose,
            gate=math.inf if self._hold else None,
        )

    def advance(self, until: int) -> list[Cue[Conductor]]:
        cues = []
        while (end := self.origin + self._length) < until:
            cues += self._play(end)
            self._rewind(end)
        return cues + self._play(until)

    def _play(self, until: int) -> list[Cue[Conductor]]:
        cues = super().advance(until)
        if self.origin:
            return [cue for cue in cues if not self._is_still_held(cue)]
        for cue in cues:
            if isinstance(cue, Note) and cue.off == math.inf:
                self.held[cue.id] = None
            elif isinstance(cue, Whole) and cue.conductor.plays.gate == math.inf:
                self.held[cue.note.id] = cue.conductor
            elif isinstance(cue, Gate):
                self.held.pop(cue.id, None)
        return cues

    def _is_still_held(self, cue: Cue[Conductor]) -> bool:
        note = cue.note if isinstance(cue, Whole) else cue
        if isinstance(note, Note) and note.id - self._first_id in self.held:
            self.plays.wholes.pop(note.id, None)
            return True
        return False

    def _rewind(self, frame: int) -> None:
        """Start the next pass. Sounding voices carry on, and params and faders glide back."""
        self.held = {id: c for id, c in self.held.items() if c is None or c.ended is None}
        lines, faders, wholes = self.desk.lines, self.faders, self.plays.wholes
        for playing in wholes.values():
            if playing.held and playing.id not in self.held:
                self.plays.release(playing)
        self._first_id = next(self.desk.ids)
        self._begin(frame)
        self.desk.ids, self.plays.wholes = count(self._first_id), wholes
        until = frame + self.desk.frames(SHORTEST_FADE)
        if moved := {name: at.to for name, at in self.first_lines.items() if at != lines[name]}:
            self.desk.cues.append(Glide(frame, until, moved))
            for name, value in moved.items():
                self.plays.follow(name, value, SHORTEST_FADE)
        for layer, line in self.faders.items():
            if line != faders[layer]:
                self.faders[layer] = faders[layer].toward(line.to, frame, until)
                self.desk.cues.append(Fader(frame, layer, self.faders[layer]))
