"""The generators of pitches share a musical key, and phrases arranged in a form such as AABA."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple

from synthaudio.dsp.graph.node import fixed
from synthaudio.dsp.graph.rng import RandomStream
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.generators.base import Generator, PassContext
from synthaudio.music.harmony import (
    SCALES,
    Chord,
    Progression,
    fitting_scale,
    scale_under,
    tonic_chord,
)
from synthaudio.music.notation import Length
from synthaudio.music.patterns import Step
from synthaudio.music.pitch import Pitch
from synthaudio.schema.kinds import Choice, ListOf, Text, expected
from synthaudio.schema.record import field


class Key(NamedTuple):
    """A key is a tonic and a scale, together with the preset's chords if it has any."""

    root: int
    offset: float  # of a root that lies between semitones
    scale: tuple[int, ...]
    chords: Progression | None

    def chord(self, position: Fraction) -> Chord:
        return self.chords.at(position) if self.chords else tonic_chord(self.root, self.scale)

    def passing(self, chord: Chord) -> Chord:
        """Return the pitch classes that may sound over a chord."""
        return scale_under(self.root % 12, self.scale, chord)

    def pitches(self, low: int, high: int, classes: Chord) -> list[int]:
        """Return the pitches in `classes` that lie from `low` to `high` semitones off the root."""
        return [p for p in range(self.root + low, self.root + high + 1) if p % 12 in classes]

    def step(self, pitch: int, length: Fraction, velocity: float = 1.0) -> Step:
        return Step(((pitch + self.offset, velocity),), length)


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

    def key(self, context: PassContext) -> Key:
        (root,), chords, scale = self.numbers(context, "root"), context.chords, self.scale
        if root is None and chords:
            home = round(context.home)
            root = home + (chords.chords[0][0] - home + 6) % 12 - 6
        elif root is None:
            root = context.home
        if not scale and chords:
            scale = fitting_scale(round(root), chords.chords, self.usual_scale)
        return Key(round(root), root - round(root), SCALES[scale or self.usual_scale], chords)


class _Form(Text):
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

    def length(self, context: PassContext) -> Fraction:
        return len(self.form) * int(*self.numbers(context, "bars")) * context.meter.bar

    def draw(self, context: PassContext) -> Iterator[Step]:
        (bars,) = self.numbers(context, "bars")
        for number, letter in enumerate(self.form):
            here = context._replace(start=context.start + number * bars * context.meter.bar)
            yield from self.phrase(here, RandomStream(context.seed, letter), letter, bars)

    def phrase(
        self, context: PassContext, rng: RandomStream, letter: str, bars: int
    ) -> Iterator[Step]:
        raise NotImplementedError

    def next_length(self, rng: RandomStream, room: Fraction) -> Fraction:
        """Pick one of `lengths` that fits in `room`. If none does, return `room` itself."""
        return rng.pick([length for length in self.lengths if length <= room] or [room])
