"""The arpeggio generator plays chords one note at a time."""

from fractions import Fraction

from synthaudio.dsp.graph.node import fixed
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.generators.tonal import TonalGenerator
from synthaudio.music.notation import Length
from synthaudio.schema.kinds import Choice
from synthaudio.schema.record import field


class Arpeggio(TonalGenerator, tag="arpeggio"):
    """An arpeggio plays each chord's notes in turn, or without `chords`, the tonic chord's."""

    order: str = field(
        Choice(("up", "down", "updown", "random"), "order"), "The direction through the chord", "up"
    )
    octaves: Number = fixed("The range above the root", 1, span=(1, 4), whole=True)
    step: Fraction = field(Length(), "The length of each note", 16)
    bars: Number | None = fixed(
        "The length of a pass; by default that of the chords, or 1", None, span=(1, 64), whole=True
    )
