"""A step is the unit in which every source hands a track its notes."""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.formula import Params
from synthaudio.runtime.core.time import Meter

CUT = -1  # in place of a control: the track's voices stop at once


class Tone(NamedTuple):
    pitch: float | None  # None stands for the instrument's own
    velocity: float = 1.0


class ControlChange(NamedTuple):
    control: int
    value: float


class Step(NamedTuple):
    """A step is a note, a chord, a change of the track's level, pan or bend, or a rest."""

    content: Tone | list[Tone] | ControlChange | None
    length: Wide
    gate: Wide | None = None  # how long it sounds, if that is not until the next step
    strand: int = 0  # its place in a chord whose notes are steps of their own


class Pass(NamedTuple):
    """This is what a source may need to know to begin a pass."""

    key: int
    start: Wide  # counted from where the track began
    meter: Meter
    home: float  # the instrument's own pitch
    params: Params
