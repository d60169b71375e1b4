"""A track plays a part of a MIDI file through the pattern in this module."""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from synthaudio.music.midi.channels import AT_REST, CONTROLS, NEVER
from synthaudio.music.midi.controllers import MODULATION
from synthaudio.music.midi.event_tables import Column, Runs
from synthaudio.music.midi.song import STEPS, Song, SongPart
from synthaudio.music.patterns import Extent, Pattern
from synthaudio.music.pitch import MIDI_A4
from synthaudio.schema.kinds import Text, expected
from synthaudio.schema.record import Schema

CUT_ROW, NOTE_ROW, WHEEL_ROW = range(len(CONTROLS), len(CONTROLS) + 3)
WHEEL_PARAM = "modulation"  # the param of its instrument that a track's mod wheel turns


class MidiPattern(Pattern):
    """The pattern plays a song's part, less the controls in `ignore`.

    Drum notes play at the instrument's own pitch. The mod wheel acts only if it `modulates`.
    """

    def __init__(
        self, song: Song, part: SongPart, ignore: Collection[str] = (), modulates: bool = False
    ) -> None:
        wheel = part.amount(MODULATION) if modulates else part.amounts[:0]
        STEPS.spend(len(part.moves) + len(wheel))
        self.song, self.part = song, part
        self.tick, self.length, self._drums = song.tick, song.length, part.drum is not None
        last = math.floor(song.length / song.tick)
        kept, cuts = part.moves["tick"] <= last, np.unique(part.keys["cut"])
        self._cuts = cuts[(cuts != NEVER) & (cuts <= last)]
        for name in ignore:
            kept &= part.moves["control"] != CONTROLS.index(name)
        self._keys, self._moves = part.keys, part.moves.compress(kept)
        self._wheel = wheel.compress(wheel["tick"] <= last)
        controls = self._moves["control"]
        self._controls = _named(controls)
        # Each pass must begin as the first did.
        self._unset = sorted(self._controls - _named(controls[self._moves["tick"] == 0]))

    def rows(self) -> tuple[Column, ...]:
        """Return the events in order, as columns: tick, kind, value, velocity, length, strand.

        A kind is a place in `CONTROLS`, or else `CUT_ROW`, `NOTE_ROW` or `WHEEL_ROW`.
        """
        keys, moves, unset = self._keys, self._moves, self._unset
        # Keys that are struck together are a chord, whose strands count up from its lowest note.
        chords = Runs(keys["tick"])
        strands = (
            np.lexsort([keys["number"], chords.number]).argsort() - chords.starts[chords.number]
        )
        pitches = np.nan if self._drums else keys["number"].astype(float) - MIDI_A4
        groups: list[tuple[Any, ...]] = [
            (self._cuts, CUT_ROW, 0, 0, 0, 0),
            ([0] * len(unset), [*map(CONTROLS.index, unset)], [*map(AT_REST.get, unset)], 0, 0, 0),
            (moves["tick"], moves["control"], moves["value"], 0, 0, 0),
            (self._wheel["tick"], WHEEL_ROW, self._wheel["value"], 0, 0, 0),
            (keys["tick"], NOTE_ROW, pitches, keys["velocity"] / 127, keys["length"], strands),
        ]
        columns = [
            *map(np.concatenate, zip(*(np.broadcast_arrays(*g) for g in groups), strict=True))
        ]
        order, types = columns[0].argsort(kind="stable"), "iiffii"
        return tuple(c[order].astype(f"{kind}8") for c, kind in zip(columns, types, strict=True))

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        steps = len(self._keys) + len(self._unset) + len(self._moves) + len(self._cuts)
        steps += len(self._wheel)
        return Extent(steps, self.length, self.length)

    def polyphony(self) -> int:
        """Return the most keys that are down at once."""
        starts, ends = self._keys["tick"], np.sort(self._keys["tick"] + self._keys["length"])
        return int((np.arange(1, len(starts) + 1) - ends.searchsorted(starts, "right")).max())

    def controls(self) -> set[str]:
        return self._controls


def _named(controls: Column) -> set[str]:
    return {name for number, name in enumerate(CONTROLS) if number in controls}


class PartName(Text):
    """The value chooses a part of a MIDI file, by its name or by its number from 1."""

    def read(self, value: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise expected("a name in quotes, or a number from 1", value)
        return value if isinstance(value, int) else super().read(value)

    def schema(self, definitions: Schema) -> Schema:
        return {"type": ["string", "integer"]}

    def describe(self) -> str:
        return "name or number"
