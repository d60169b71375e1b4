"""Patterns are small trees that yield steps lazily, so an endless piece needs constant memory."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cached_property, reduce
from typing import NamedTuple

from synthaudio.dsp.graph.rng import RandomStream
from synthaudio.music.ratio import plus

CUT = "cut"  # a control with no value: the track's voices stop at once
# A pitch (None for the instrument's own) and a velocity.
Tone = tuple[float | None, float]
Phrases = Mapping[str, "Pattern"]


class Step(NamedTuple):
    """A step is a note, a chord, or with no tones a rest. Its length is in quarter notes."""

    tones: tuple[Tone, ...]
    length: Fraction
    gate: Fraction | None = None  # how long it sounds, if that is not until the next step
    control: tuple[str, float] | None = None  # a new "level", "pan" or "bend" for the track
    strand: int = 0  # its place in a chord whose notes are steps of their own


class Extent(NamedTuple):
    """An extent gives the most steps and the greatest length that one pass can have."""

    steps: int
    length: Fraction


class Pattern:
    """A pattern yields the steps of one pass, and may choose among them at random."""

    def steps(self, rng: RandomStream, phrases: Phrases) -> Iterator[Step]:
        raise NotImplementedError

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

    def steps(self, rng: RandomStream, phrases: Phrases) -> Iterator[Step]:
        for part in self.parts:
            if isinstance(part, Step):
                yield part
            else:
                yield from part.steps(rng, phrases)

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        parts = [self._own_extent, *(inner.extent(phrases) for inner in self._inner)]
        return Extent(sum(p.steps for p in parts), sum((p.length for p in parts), Fraction(0)))

    @cached_property
    def _own_extent(self) -> Extent:
        lengths = [part.length for part in self.parts if isinstance(part, Step)]
        return Extent(len(lengths), Fraction(*reduce(plus, lengths, (0, 1))))

    @cached_property
    def _inner(self) -> list[Pattern]:
        return [part for part in self.parts if isinstance(part, Pattern)]

    def phrase_names(self) -> set[str]:
        return {name for inner in self._inner for name in inner.phrase_names()}

    def controls(self) -> set[str]:
        return {part.control[0] for part in self.parts if isinstance(part, Step) and part.control}


class Alternatives(Pattern):
    """The pattern plays one of its options, chosen at random each time."""

    def __init__(self, options: list[Series]) -> None:
        self.options = options

    def steps(self, rng: RandomStream, phrases: Phrases) -> Iterator[Step]:
        return rng.pick(self.options).steps(rng, phrases)

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        extents = [option.extent(phrases) for option in self.options]
        return Extent(max(e.steps for e in extents), max(e.length for e in extents))

    def phrase_names(self) -> set[str]:
        return {name for option in self.options for name in option.phrase_names()}


class Repeat(Pattern):
    def __init__(self, inner: Pattern, times: int) -> None:
        self.inner, self.times = inner, times

    def steps(self, rng: RandomStream, phrases: Phrases) -> Iterator[Step]:
        for _ in range(self.times):
            yield from self.inner.steps(rng, phrases)

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        steps, length = self.inner.extent(phrases)
        return Extent(steps * self.times, length * self.times)

    def phrase_names(self) -> set[str]:
        return self.inner.phrase_names()


class Maybe(Repeat):
    """The pattern plays half the time, and is otherwise a rest of the same length."""

    def __init__(self, inner: Pattern) -> None:
        super().__init__(inner, 1)

    def steps(self, rng: RandomStream, phrases: Phrases) -> Iterator[Step]:
        sounds = rng.uniform() < 0.5
        for step in self.inner.steps(rng, phrases):
            yield step if sounds else Step((), step.length)


class Phrase(Pattern):
    """The pattern inserts the preset's phrase of this name."""

    def __init__(self, name: str) -> None:
        self.name = name

    def steps(self, rng: RandomStream, phrases: Phrases) -> Iterator[Step]:
        return phrases[self.name].steps(rng, phrases)

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        return phrases[self.name]

    def phrase_names(self) -> set[str]:
        return {self.name}
