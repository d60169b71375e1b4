"""What all generators share."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple

from synthaudio.graph.node import SEED, current
from synthaudio.music.clock import Meter
from synthaudio.music.harmony import Progression
from synthaudio.music.patterns import Step
from synthaudio.spec.kinds import Flag
from synthaudio.spec.record import Record, field


class PassContext(NamedTuple):
    """What a pass is drawn for."""

    seed: int
    start: Fraction  # in quarter notes since the track began
    meter: Meter
    chords: Progression | None
    home: float  # the instrument's own pitch
    params: Mapping[str, float]


class Generator(Record):
    tag: ClassVar[str] = ""
    evolve: bool = field(Flag(), "Draw anew on each pass", False)
    seed: int | None = field(SEED, "Pins its chance; tracks that share one play in unison", None)

    def __init_subclass__(cls, tag: str = "") -> None:
        super().__init_subclass__()
        cls.tag = tag

    def draw(self, context: PassContext) -> Iterator[Step]:
        """One pass."""
        raise NotImplementedError

    def length(self, context: PassContext) -> Fraction:
        """Of one pass, in quarter notes."""
        raise NotImplementedError

    def numbers(self, context: PassContext, *names: str) -> list[Any]:
        """These fields, with their expressions worked out."""
        return [current(self, name, context.params) for name in names]
