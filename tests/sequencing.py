"""Tools for tests of the sequencer: plain instruments, and a preset's notes without their sound."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from support import RATE

import synthaudio as sa
from synthaudio.api.events import Reports
from synthaudio.api.piece import Piece
from synthaudio.compiler.subset.library import Region
from synthaudio.plan.plan import Plan
from synthaudio.preset.options import Export
from synthaudio.runtime.core.formula import Params
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.core.time import QUARTER as TICKS
from synthaudio.runtime.cues import NONE, Event, Gate, Note
from synthaudio.runtime.patterns.sources import source_for
from synthaudio.runtime.patterns.steps import Pass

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
    """What the sequencer decides for a file: its `notes`, `events`, and the frame where it ends."""

    def __init__(self, preset, **options):
        piece, notes, self.events = Piece(preset, Export(**options)), {}, []
        reports = Reports(piece.plan)
        for performance, cue in piece.cues():
            if isinstance(cue, Note):
                off = math.inf if cue.off == NEVER else cue.off
                track = None if cue.track == NONE else cue.track
                notes[performance, cue.id] = Heard(cue.frame, off, cue.pitch, cue.velocity, track)
            elif isinstance(cue, Gate):
                notes[performance, cue.id] = notes[performance, cue.id]._replace(off=cue.off)
            elif isinstance(cue, Event) and performance == 0:
                self.events.append(reports.event(cue))
        self.notes, self.end = sorted(notes.values(), key=lambda note: note.on), piece.ended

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


def source_of(track, seed=0, **keys):
    """A track's source of steps, run as plain Python, and the first pass that it has begun."""
    plan = Plan(piece(track, **keys), {}, RATE)
    this = Pass(seed, 0, plan.score.meter, 0, Params([], 0))
    source = source_for(plan.score.tracks[0].patterns[0], Region())
    source.begin(this)
    return source, this


def steps_of(track, seed=0, **keys):
    """The pitch, or None for a rest, and the length in quarter notes of each step of one pass."""
    steps = iter(source_of(track, seed, **keys)[0].next_step, None)
    return [(s.content and (s.content.pitch or 0), Fraction(s.length, TICKS)) for s in steps]
