"""A track plays a part of a MIDI file through the pattern in this module."""

import math
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from heapq import merge
from operator import itemgetter
from typing import Any

import numpy as np

from synthaudio.dsp.graph.rng import RandomStream
from synthaudio.music.midi.channels import AT_REST, CONTROLS, NEVER
from synthaudio.music.midi.event_tables import Column, Runs
from synthaudio.music.midi.song import STEPS, Song, SongPart
from synthaudio.music.patterns import CUT, Extent, Pattern, Phrases, Step
from synthaudio.music.pitch import MIDI_A4
from synthaudio.schema.kinds import Text, expected
from synthaudio.schema.record import Schema

_REST = Step((), Fraction(0))


class MidiPattern(Pattern):
    """The pattern plays a song's part, less the controls in `ignore`.

    Drum notes play at the instrument's own pitch.
    """

    def __init__(self, song: Song, part: SongPart, ignore: Collection[str] = ()) -> None:
        STEPS.spend(len(part.moves))
        self._tick, self._length, self._drums = song.tick, song.length, part.drum is not None
        last = math.floor(song.length / song.tick)
        kept, cuts = part.moves["tick"] <= last, np.unique(part.keys["cut"])
        self._cuts = cuts[(cuts != NEVER) & (cuts <= last)]
        for name in ignore:
            kept &= part.moves["control"] != CONTROLS.index(name)
        self._keys, self._moves = part.keys, part.moves.compress(kept)
        controls = self._moves["control"]
        self._controls = _named(controls)
        # Each pass must begin as the first did.
        self._unset = sorted(self._controls - _named(controls[self._moves["tick"] == 0]))

    def steps(self, rng: RandomStream, phrases: Phrases) -> Iterator[Step]:
        now, step = 0, _REST
        cuts = ((int(tick), _REST._replace(control=(CUT, 0))) for tick in self._cuts)
        for tick, following in merge(cuts, self._changes(), self._notes(), key=itemgetter(0)):
            yield step._replace(length=(tick - now) * self._tick)
            now, step = tick, following
        yield step._replace(length=self._length - now * self._tick)

    def _changes(self) -> Iterator[tuple[int, Step]]:
        for name in self._unset:
            yield 0, _REST._replace(control=(name, AT_REST[name]))
        for move in self._moves:
            _, tick, control, value = move.item()
            yield tick, _REST._replace(control=(CONTROLS[control], value))

    def _notes(self) -> Iterator[tuple[int, Step]]:
        # Keys that are struck together are a chord, whose strands count up from its lowest note.
        chords = Runs(self._keys["tick"])
        ranks = np.lexsort([self._keys["number"], chords.number]).argsort()
        for key, strand in zip(self._keys, ranks - chords.starts[chords.number], strict=True):
            _, _, tick, length, number, velocity, *_ = key.item()
            pitch = None if self._drums else float(number - MIDI_A4)
            tones = ((pitch, velocity / 127),)
            yield tick, Step(tones, Fraction(0), length * self._tick, strand=int(strand))

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        steps = len(self._keys) + len(self._unset) + len(self._moves) + len(self._cuts)
        return Extent(steps, self._length)

    def controls(self) -> set[str]:
        return self._controls


def _named(controls: Column) -> set[str]:
    return {name for number, name in enumerate(CONTROLS) if number in controls}


class PartName(Text):
    def read(self, value: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise expected("a name in quotes, or a number from 1", value)
        return value if isinstance(value, int) else super().read(value)

    def schema(self, definitions: Schema) -> Schema:
        return {"type": ["string", "integer"]}

    def describe(self) -> str:
        return "name or number"
