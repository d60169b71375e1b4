"""Legato's last-note priority: a voice plays the newest of the notes that are held."""

import math

from synthaudio.engine.cues import Gate, Glide, Note
from synthaudio.engine.lines import Line

_MOST_HELD = 128  # a keyboard's worth, so that notes which nobody releases cannot pile up


class HeldNotes:
    """The notes that share one legato voice. The last of them is the one that sounds."""

    def __init__(self, first: Note) -> None:
        self.notes = [first]

    @property
    def off(self) -> float:
        """The frame at which the voice's gate closes, which is when the last note is let go."""
        return max(note.off for note in self.notes)

    @property
    def returns_at(self) -> float:
        """The frame at which an older note comes back, or infinity if none outlasts the newest."""
        newest = self.notes[-1].off
        return newest if newest < self.off else math.inf

    def add(self, note: Note) -> None:
        self.let_go(note.frame)
        self.notes = [*self.notes[1 - _MOST_HELD :], note]

    def let_go(self, frame: int) -> None:
        """Forget the notes whose gates have closed by this frame."""
        self.notes = [note for note in self.notes if note.off > frame]

    def retime(self, cue: Gate) -> None:
        self.notes = [n._replace(off=cue.off) if n.id == cue.id else n for n in self.notes]

    def follow(self, cue: Glide) -> None:
        """Keep the notes' values up to date, for when they come back."""
        goals = {name: Line(value) for name, value in cue.values.items()}
        for index, note in enumerate(self.notes):
            if not cue.route:
                self.notes[index] = note._replace(shared={**note.shared, **goals})
            elif cue.id in (None, note.id) and cue.track in (None, note.track):
                self.notes[index] = note._replace(own={**note.own, **goals})
