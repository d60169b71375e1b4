"""All generator types are listed here. A seed must give the same notes in every release."""

from synthaudio.music.arpeggio import Arpeggio
from synthaudio.music.bassline import Bassline
from synthaudio.music.euclid import Euclid
from synthaudio.music.generator_base import Generator, PassContext
from synthaudio.music.melody import Melody
from synthaudio.spec.kinds import Typed

__all__ = ["GENERATOR", "Arpeggio", "Bassline", "Euclid", "Generator", "Melody", "PassContext"]

GENERATOR_TYPES = {kind.tag: kind for kind in (Bassline, Euclid, Arpeggio, Melody)}
GENERATOR = Typed(Generator, GENERATOR_TYPES)
