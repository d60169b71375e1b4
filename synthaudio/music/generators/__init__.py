"""All generator types are listed here. `runtime/patterns` composes their notes."""

from synthaudio.music.generators.arpeggio import Arpeggio
from synthaudio.music.generators.base import Generator
from synthaudio.music.generators.bassline import Bassline
from synthaudio.music.generators.euclid import Euclid
from synthaudio.music.generators.melody import Melody
from synthaudio.schema.kinds import Typed

__all__ = ["GENERATOR", "Arpeggio", "Bassline", "Euclid", "Generator", "Melody"]

GENERATOR_TYPES = {kind.tag: kind for kind in (Bassline, Euclid, Arpeggio, Melody)}
GENERATOR = Typed(Generator, GENERATOR_TYPES)
