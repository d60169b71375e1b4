"""The melody generator composes phrases from a motif."""

from collections.abc import Sequence
from fractions import Fraction

from synthaudio.dsp.graph.node import fixed
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.generators.tonal import PhraseGenerator, form_field, lengths_field
from synthaudio.schema.errors import PresetError

_SHORTEST = Fraction(4, 64)


class Melody(PhraseGenerator, tag="melody"):
    """A melody has a one-bar motif that returns, moves mostly by step, and resolves at the end."""

    form: str = form_field("AABA")
    lengths: Sequence[Fraction] = lengths_field(4, 4, 8, 8, 2)
    below: Number = fixed("How far it may go under the root", 5, "semitones", (0, 36), True)
    above: Number = fixed("How far it may go over the root", 12, "semitones", (12, 36), True)
    rests: Number = fixed("The chance that a weak note is left out", 0.1, span=(0, 1))

    def check(self) -> None:
        if min(self.lengths) < _SHORTEST:
            raise PresetError("a melody's shortest length is 64").under("lengths")
