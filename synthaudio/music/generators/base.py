"""`Generator` is the base class of everything that composes a track's notes from a seed."""

from typing import ClassVar

from synthaudio.dsp.graph.node import SEED
from synthaudio.schema.kinds import Flag
from synthaudio.schema.record import Record, field


class Generator(Record):
    """A generator composes a track's notes, one pass at a time."""

    tag: ClassVar[str] = ""
    evolve: bool = field(Flag(), "Draw anew on each pass", False)
    seed: int | None = field(SEED, "A seed of its own; tracks that share one play in unison", None)

    def __init_subclass__(cls, tag: str = "") -> None:
        super().__init_subclass__()
        cls.tag = tag
