"""A pattern is the tree of a track's written notes, with its repeats, choices and phrases."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

# A pitch (None for the instrument's own) and a velocity.
Tone = tuple[float | None, float]


class Step(NamedTuple):
    """A step is a note, a chord, or with no tones a rest. Its length is in quarter notes."""

    tones: tuple[Tone, ...]
    length: Fraction


class Extent(NamedTuple):
    """An extent gives the most steps and the greatest length that one pass can have."""

    steps: int
    length: Fraction


class Pattern:
    """A pattern holds the steps of one pass, and may choose among them at random."""

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        raise NotImplementedError

    def phrase_names(self) -> set[str]:
        return set()

    def controls(self) -> set[str]:
        """Return the names of the controls that the pattern's own steps move."""
        return set()


class Series(Pattern):
    """A series plays its parts one after another."""

    def __init__(self, parts: "list[Step | Pattern]") -> None:
        self.parts = parts

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        parts = [self._own_extent, *(inner.extent(phrases) for inner in self._inner)]
        return Extent(sum(p.steps for p in parts), sum((p.length for p in parts), Fraction(0)))

    @cached_property
    def _own_extent(self) -> Extent:
        # Fractions are slow to add, so equal lengths are counted first.
        counts = Counter(p.length.as_integer_ratio() for p in self.parts if isinstance(p, Step))
        lengths = (Fraction(top * count, bottom) for (top, bottom), count in counts.items())
        return Extent(counts.total(), sum(lengths, Fraction(0)))

    @cached_property
    def _inner(self) -> list[Pattern]:
        return [part for part in self.parts if isinstance(part, Pattern)]

    def phrase_names(self) -> set[str]:
        return {name for inner in self._inner for name in inner.phrase_names()}


class Alternatives(Pattern):
    """The pattern plays one of its options, chosen at random each time."""

    def __init__(self, options: list[Series]) -> None:
        self.options = options

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        extents = [option.extent(phrases) for option in self.options]
        return Extent(max(e.steps for e in extents), max(e.length for e in extents))

    def phrase_names(self) -> set[str]:
        return {name for option in self.options for name in option.phrase_names()}


class Repeat(Pattern):
    """The pattern plays another several times."""

    def __init__(self, inner: Pattern, times: int) -> None:
        self.inner, self.times = inner, times

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        steps, length = self.inner.extent(phrases)
        return Extent(steps * self.times, length * self.times)

    def phrase_names(self) -> set[str]:
        return self.inner.phrase_names()


class Maybe(Repeat):
    """The pattern plays half the time, and is otherwise a rest of the same length."""

    def __init__(self, inner: Pattern) -> None:
        super().__init__(inner, 1)


class Phrase(Pattern):
    """The pattern inserts the preset's phrase of this name."""

    def __init__(self, name: str) -> None:
        self.name = name

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        return phrases[self.name]

    def phrase_names(self) -> set[str]:
        return {self.name}
