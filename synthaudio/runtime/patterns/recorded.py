"""A part of a MIDI file is held in columns, since it may have a million steps."""

import math
from dataclasses import dataclass

from synthaudio.compiler.subset.library import Doubles, Wide, Words
from synthaudio.runtime.core.controls import NOTE
from synthaudio.runtime.patterns.steps import ControlChange, Pass, Step, Tone


@dataclass(eq=False)
class Recorded:
    """This is a MIDI part, in which each row is a note or a change of a control.

    A note's value is its pitch, or NaN for a drum.
    """

    tick: Wide  # the length of one of the file's ticks, in which `starts` and `gates` count
    length: Wide
    starts: Words
    controls: Words
    values: Doubles
    velocities: Doubles
    gates: Words
    strands: Words


class RecordedSource:
    _part: Recorded
    _row: int

    def __init__(self, part: Recorded) -> None:
        self._part, self._row = part, 0

    def length(self, this: Pass) -> Wide:
        return self._part.length

    def begin(self, this: Pass) -> None:
        self._row = -1  # the rest that leads up to the first row

    def next_step(self) -> Step | None:
        part, row = self._part, self._row
        if row == len(part.starts):
            return None
        self._row += 1
        if row < 0:
            return Step(None, self._start_of(0))
        length, value = self._start_of(row + 1) - self._start_of(row), part.values.item(row)
        if part.controls.item(row) != NOTE:
            return Step(ControlChange(part.controls.item(row), value), length)
        tone = Tone(None if math.isnan(value) else value, part.velocities.item(row))
        return Step(tone, length, part.gates.item(row) * part.tick, part.strands.item(row))

    def _start_of(self, row: int) -> Wide:
        part = self._part
        return part.starts.item(row) * part.tick if row < len(part.starts) else part.length
