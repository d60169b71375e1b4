"""A pattern is the tree of a track's written notes, with its repeats, choices and phrases."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from synthaudio.music.chord_symbols import Chord
from synthaudio.schema.errors import PresetError, at_key, dependency_order

MAX_STEPS = 1_000_000  # in one pass of a track
MAX_PHRASE_CHAIN = 12
MAX_TRANSPOSITION = 128  # semitones
_TRANSPOSED = re.compile(r"(.+)([-+][0-9]{1,9}(?:\.[0-9]{1,20})?)")

# A pitch (None for the instrument's own) or a chord symbol, which stands alone, and a velocity.
Tone = tuple[float | Chord | None, float]


class Step(NamedTuple):
    """A step is a note, a chord, or with no tones a rest. Its length is in quarter notes."""

    tones: tuple[Tone, ...]
    length: Fraction


class Extent(NamedTuple):
    """An extent gives the most steps and the greatest length that one pass can have."""

    steps: int
    length: Fraction
    shortest: Fraction  # the least length
    transposition: tuple[float, float] = (0, 0)  # the least and most that any note is moved by


def _transpositions(extents: Sequence[Extent]) -> tuple[float, float]:
    ends = [end for extent in extents if extent.steps for end in extent.transposition]
    return min(ends, default=0), max(ends, default=0)


class Pattern:
    """A pattern holds the steps of one pass, and may choose among them at random."""

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        raise NotImplementedError

    def phrase_names(self, known: Container[str] = ()) -> set[str]:
        """Return the phrases that it inserts, given the names of those that there are."""
        return set()

    def steps(self) -> Iterator[Step]:
        """Yield each step that is written in it, without those of the phrases that it inserts."""
        yield from ()

    def controls(self) -> set[str]:
        """Return the names of the controls that the pattern's own steps move."""
        return set()


class Series(Pattern):
    """A series plays its parts in turn. `bar_lines` has the number of parts before each line."""

    def __init__(self, parts: "list[Step | Pattern]", bar_lines: Sequence[int] = ()) -> None:
        self.parts, self.bar_lines = parts, bar_lines

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        parts = [self._own_extent, *(inner.extent(phrases) for inner in self._inner)]
        return Extent(
            sum(p.steps for p in parts),
            sum((p.length for p in parts), Fraction(0)),
            sum((p.shortest for p in parts), Fraction(0)),
            _transpositions(parts),
        )

    @cached_property
    def _own_extent(self) -> Extent:
        # Fractions are slow to add, so equal lengths are counted first.
        counts = Counter(p.length.as_integer_ratio() for p in self.parts if isinstance(p, Step))
        lengths = (Fraction(top * count, bottom) for (top, bottom), count in counts.items())
        length = sum(lengths, Fraction(0))
        return Extent(counts.total(), length, length)

    @cached_property
    def _inner(self) -> list[Pattern]:
        return [part for part in self.parts if isinstance(part, Pattern)]

    def phrase_names(self, known: Container[str] = ()) -> set[str]:
        return {name for inner in self._inner for name in inner.phrase_names(known)}

    def steps(self) -> Iterator[Step]:
        for part in self.parts:
            yield from [part] if isinstance(part, Step) else part.steps()


class Alternatives(Pattern):
    """The pattern plays one of its options, chosen at random each time."""

    def __init__(self, options: list[Series]) -> None:
        self.options = options

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        extents = [option.extent(phrases) for option in self.options]
        return Extent(
            max(e.steps for e in extents),
            max(e.length for e in extents),
            min(e.shortest for e in extents),
            _transpositions(extents),
        )

    def phrase_names(self, known: Container[str] = ()) -> set[str]:
        return {name for option in self.options for name in option.phrase_names(known)}

    def steps(self) -> Iterator[Step]:
        for option in self.options:
            yield from option.steps()


class Repeat(Pattern):
    """The pattern plays another several times."""

    def __init__(self, inner: Pattern, times: int) -> None:
        self.inner, self.times = inner, times

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        steps, length, shortest, transposition = self.inner.extent(phrases)
        return Extent(steps * self.times, length * self.times, shortest * self.times, transposition)

    def phrase_names(self, known: Container[str] = ()) -> set[str]:
        return self.inner.phrase_names(known)

    def steps(self) -> Iterator[Step]:
        return self.inner.steps()


class Maybe(Repeat):
    """The pattern plays half the time, and is otherwise a rest of the same length."""

    def __init__(self, inner: Pattern) -> None:
        super().__init__(inner, 1)


class Phrase(Pattern):
    """The pattern inserts one of the preset's phrases, which a word such as "riff+5" transposes."""

    def __init__(self, word: str) -> None:
        self.word = word

    def meaning(self, known: Container[str]) -> tuple[str, float]:
        """Return the phrase's name and the semitones. A phrase that has the whole word wins."""
        match = self.word not in known and _TRANSPOSED.fullmatch(self.word)
        return (match[1], float(match[2])) if match and match[1] in known else (self.word, 0)

    def extent(self, phrases: Mapping[str, Extent]) -> Extent:
        name, semitones = self.meaning(phrases)
        least, most = (end + semitones for end in phrases[name].transposition)
        if (farthest := max(-least, most)) > MAX_TRANSPOSITION:
            raise PresetError(
                f"${self.word} moves notes by {farthest:g} semitones in all;"
                f" the limit is {MAX_TRANSPOSITION}"
            )
        return phrases[name]._replace(transposition=(least, most))

    def phrase_names(self, known: Container[str] = ()) -> set[str]:
        return {self.meaning(known)[0]}


def phrase_extents(phrases: Mapping[str, Pattern]) -> dict[str, Extent]:
    """Return the extent of each phrase. Raises `PresetError` for a cycle, or past a limit."""
    inserted = {name: phrase.phrase_names(phrases) for name, phrase in phrases.items()}
    extents: dict[str, Extent] = {}
    depths: dict[str, int] = {}
    for name in dependency_order(inserted):
        with at_key(name):
            depths[name] = 1 + max((depths[inner] for inner in inserted[name]), default=0)
            if depths[name] > MAX_PHRASE_CHAIN:
                raise PresetError(f"phrases may insert each other {MAX_PHRASE_CHAIN} deep")
            extents[name] = checked_extent(phrases[name], extents)
    return extents


def checked_extent(pattern: Pattern, phrases: Mapping[str, Extent]) -> Extent:
    """Return a pattern's extent. Raises `PresetError` if a pass could have too many notes."""
    if (extent := pattern.extent(phrases)).steps > MAX_STEPS:
        raise PresetError(f"this expands to more than {MAX_STEPS:,} notes a pass")
    return extent
