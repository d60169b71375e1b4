"""The generators of pitches share a musical key, and phrases arranged in a form such as AABA."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, ClassVar

from synthaudio.dsp.graph.node import fixed
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.generators.base import Generator
from synthaudio.music.harmony import SCALES
from synthaudio.music.notation import Length
from synthaudio.music.pitch import Pitch
from synthaudio.schema.kinds import Choice, ListOf, Text, expected
from synthaudio.schema.record import field


def scale_field(usual: str) -> Any:
    doc = f"By default `{usual}`, or under `chords` the mode that fits them best"
    return field(Choice(SCALES, "scale"), doc, None)


class TonalGenerator(Generator):
    """A tonal generator draws its pitches from a key."""

    usual_scale: ClassVar[str] = "minor"
    root: Number | None = field(
        Pitch(),
        "The tonic. By default the instrument's own pitch, or the first chord's root near it",
        None,
    )
    scale: str | None = scale_field(usual_scale)


class _Form(Text):
    """The value is a musical form, written as a letter for each phrase."""

    def read(self, value: Any) -> str:
        letters = "".join(super().read(value).upper().split())
        if not re.fullmatch("[A-Z]{1,64}", letters):
            raise expected('a letter for each phrase, such as "AAAB"', value)
        return letters


def form_field(default: str) -> Any:
    return field(_Form(), "A letter for each phrase; a letter that returns repeats", default)


def lengths_field(*default: int) -> Any:
    return field(
        ListOf(Length(), 1, 64), "The note lengths to draw from, with equal chance", list(default)
    )


class PhraseGenerator(TonalGenerator):
    """The generator arranges phrases by the letters of `form`. Equal letters share a seed."""

    form: str = form_field("AAAB")
    bars: Number = fixed("The length of each phrase", 4, span=(1, 64), whole=True)
    lengths: Sequence[Fraction] = lengths_field(4, 8)
