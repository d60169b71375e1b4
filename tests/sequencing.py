"""Tools for tests of the sequencer: plain instruments, and a preset's notes without their sound."""

from typing import NamedTuple

import numpy as np
from support import RATE

import synthaudio as sa
from synthaudio.api.offline import conduct
from synthaudio.engine.cues import NOTE, VELOCITY, Event, Gate, Note, Whole
from synthaudio.preset.options import Export

QUARTER = RATE // 2  # frames, at the default tempo
BAR = 4 * QUARTER
INSTRUMENTS = {
    "flat": {"nodes": {"out": "velocity"}},  # so that what is heard is the gain
    "tone": {"nodes": {"wave": {"type": "sine"}, "out": "wave * velocity * 0.25"}},
    "hiss": {"nodes": {"wave": {"type": "noise", "seconds": 0.1}, "out": "wave * velocity / 4"}},
    "tick": {"nodes": {"out": "velocity"}, "oneshot": True, "gate": 0.01},
}


def piece(*tracks, **keys):
    """A preset with the plain instruments. A track may be just its notes, which `tone` plays."""
    tables = [{"notes": track} if isinstance(track, str | list) else track for track in tracks]
    tracks = [{"instrument": "tone", **table} for table in tables]
    return sa.Preset(**{"instruments": INSTRUMENTS, "tracks": tracks, **keys})


def drone(layer, **keys):
    """A track that holds a level of 1 for a very long time."""
    return {"instrument": "flat", "notes": "x 0.01", "layer": layer, **keys}


class Heard(NamedTuple):
    on: int
    off: float
    pitch: float
    velocity: float
    track: int | None


class Performance:
    """What the conductor decides for a file: its `notes`, `events`, and the frame where it ends."""

    def __init__(self, preset, **options):
        self.notes, self.events = [], []
        self.end = self._follow(conduct(preset, Export(**options)))
        self.notes.sort(key=lambda note: note.on)

    def _follow(self, conductor):
        notes = {}
        for cue in conductor.advance(2 * 3600 * RATE):
            if isinstance(cue, Note):
                pitch, velocity = cue.own[NOTE].to, cue.own[VELOCITY].to
                notes[cue.id] = Heard(cue.frame, cue.off, pitch, velocity, cue.track)
            elif isinstance(cue, Gate):
                notes[cue.id] = notes[cue.id]._replace(off=cue.off)
            elif isinstance(cue, Event):
                self.events.append(cue)
            elif isinstance(cue, Whole):
                self._follow(cue.conductor)
        self.notes += notes.values()
        return conductor.ended

    @property
    def pitches(self):
        return [note.pitch for note in self.notes]

    @property
    def beats(self):
        """The onsets in quarter notes, at the default tempo."""
        return [note.on / QUARTER for note in self.notes]

    @property
    def spans(self):
        return [(note.on / QUARTER, note.off / QUARTER) for note in self.notes]

    def named(self, kind):
        return [(event.name, event.seconds) for event in self.events if event.kind == kind]


def onsets(audio):
    """The frames at which sound follows silence."""
    sounding = audio[:, 0] != 0
    return np.flatnonzero(sounding & ~np.roll(np.append(sounding, False), 1)[:-1])


def random_blocks(seed, longest=3000):
    chance = np.random.default_rng(seed)
    return lambda: int(chance.choice([1, chance.integers(1, 64), chance.integers(1, longest)]))
