"""`Generator` is the base class of everything that composes a track's notes from a seed."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple

from synthaudio.dsp.graph.node import SEED, current
from synthaudio.music.clock import Meter
from synthaudio.music.harmony import Progression
from synthaudio.music.patterns import Step
from synthaudio.schema.kinds import Flag
from synthaudio.schema.record import Record, field


class PassContext(NamedTuple):
    """A context holds what a generator needs to know to compose one pass of a track."""

    seed: int
    start: Fraction  # in quarter notes since the track began
    meter: Meter
    chords: Progression | None
    home: float  # the instrument's own pitch
    params: Mapping[str, float]


class Generator(Record):
    """A generator composes a track's notes, one pass at a time."""

    tag: ClassVar[str] = ""
    evolve: bool = field(Flag(), "Draw anew on each pass", False)
    seed: int | None = field(SEED, "A seed of its own; tracks that share one play in unison", None)

    def __init_subclass__(cls, tag: str = "") -> None:
        super().__init_subclass__()
        cls.tag = tag

    def draw(self, context: PassContext) -> Iterator[Step]:
        """Yield the steps of one pass."""
        raise NotImplementedError

    def length(self, context: PassContext) -> Fraction:
        """Return the length of one pass, in quarter notes."""
        raise NotImplementedError

    def numbers(self, context: PassContext, *names: str) -> list[Any]:
        """Return the values of these fields, with their expressions evaluated."""
        return [current(self, name, context.params) for name in names]
