"""A part of a MIDI file as the notes of a track."""

import math
from collections.abc import Collection, Iterator, Mapping
from fractions import Fraction
from heapq import merge
from typing import Any

from synthaudio.graph.chance import Dice
from synthaudio.music.channel import AT_REST, CONTROLS
from synthaudio.music.patterns import Extent, Pattern, Phrases, Step
from synthaudio.music.pitch import MIDI_A4
from synthaudio.music.song import STEPS, Part, Song
from synthaudio.music.tables import Column
from synthaudio.spec.kinds import Text, expected
from synthaudio.spec.record import Schema

_REST = Step((), Fraction(0))


class Recorded(Pattern):
    """A part of a song, less the controls in `ignore`. Drums have the instrument's own pitch."""

    def __init__(self, song: Song, part: Part, ignore: Collection[str] = ()) -> None:
        STEPS.spend(len(part.moves))
        self._tick, self._length, self._drums = song.tick, song.length, part.drums
        kept = part.moves["tick"] <= math.floor(song.length / song.tick)
        for name in ignore:
            kept &= part.moves["control"] != CONTROLS.index(name)
        self._keys, self._moves = part.keys, part.moves.compress(kept)
        controls = self._moves["control"]
        self._controls = _named(controls)
        # Each pass must begin as the first did.
        self._unset = sorted(self._controls - _named(controls[self._moves["tick"] == 0]))

    def steps(self, dice: Dice, phrases: Phrases) -> Iterator[Step]:
        now, step = 0, _REST
        for tick, following in merge(self._changes(), self._notes(), key=lambda timed: timed[0]):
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
        for key in self._keys:
            _, _, tick, length, number, velocity, _ = key.item()
            pitch = None if self._drums else float(number - MIDI_A4)
            yield tick, Step(((pitch, velocity / 127),), Fraction(0), length * self._tick)

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        return Extent(len(self._keys) + len(self._unset) + len(self._moves), self._length)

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
