"""Generators take their scales, chords and chord progressions from this module."""

import re
from bisect import bisect_right
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from synthaudio.music.notation import read_length
from synthaudio.music.pitch import LETTER, in_fourth_octave
from synthaudio.schema.errors import PresetError, shown
from synthaudio.schema.kinds import Text
from synthaudio.schema.limits import SYMBOLS

_MAJOR = (0, 2, 4, 5, 7, 9, 11)
_MODES = ("ionian", "dorian", "phrygian", "lydian", "mixolydian", "aeolian", "locrian")
SCALES = {
    "major": _MAJOR,
    "minor": (0, 2, 3, 5, 7, 8, 10),
    "harmonic_minor": (0, 2, 3, 5, 7, 8, 11),
    "melodic_minor": (0, 2, 3, 5, 7, 9, 11),
    **{
        mode: tuple(sorted((step - start) % 12 for step in _MAJOR))
        for mode, start in zip(_MODES, _MAJOR, strict=True)
    },
    "phrygian_dominant": (0, 1, 4, 5, 7, 8, 10),
    "major_pentatonic": (0, 2, 4, 7, 9),
    "minor_pentatonic": (0, 3, 5, 7, 10),
    "blues": (0, 3, 5, 6, 7, 10),
    "whole_tone": (0, 2, 4, 6, 8, 10),
    "octatonic": (0, 2, 3, 5, 6, 8, 9, 11),
    "chromatic": tuple(range(12)),
}
QUALITIES = {
    "": (0, 4, 7),
    "m": (0, 3, 7),
    "5": (0, 7),
    "6": (0, 4, 7, 9),
    "m6": (0, 3, 7, 9),
    "7": (0, 4, 7, 10),
    "maj7": (0, 4, 7, 11),
    "m7": (0, 3, 7, 10),
    "m7b5": (0, 3, 6, 10),
    "9": (0, 4, 7, 10, 2),
    "m9": (0, 3, 7, 10, 2),
    "add9": (0, 4, 7, 2),
    "dim": (0, 3, 6),
    "dim7": (0, 3, 6, 9),
    "aug": (0, 4, 8),
    "sus2": (0, 2, 7),
    "sus4": (0, 5, 7),
}

# Pitch classes (index modulo 12, so A is 0), the root first.
Chord = tuple[int, ...]


def tonic_chord(tonic: int, scale: tuple[int, ...]) -> Chord:
    third = 3 if 3 in scale else 4
    fifth = 7 if 7 in scale else 2 * third  # or else diminished, or augmented
    return tuple((tonic + step) % 12 for step in (0, third, fifth))


def fitting_scale(tonic: int, chords: tuple[Chord, ...], usual: str) -> str:
    """Return the scale that leaves out fewest of these chords' notes; of equals, the plainest."""
    steps = [(note - tonic) % 12 for chord in set(chords) for note in chord]
    names = (usual, "minor", "major", "harmonic_minor", *_MODES, "phrygian_dominant")
    return min(names, key=lambda name: sum(step not in SCALES[name] for step in steps))


@lru_cache(maxsize=256)
def scale_under(tonic: int, scale: tuple[int, ...], chord: Chord) -> Chord:
    """Return a scale's pitch classes altered to fit a chord: under E, A minor has G♯ for G."""
    classes = {(tonic + step) % 12 for step in scale}
    for note in sorted(set(chord) - classes):
        lower, upper = (note - 1) % 12, (note + 1) % 12
        flattened = (note - chord[0]) % 12 in (0, 3, 6, 10)
        rivals = (upper, lower) if flattened else (lower, upper)
        classes -= set([n for n in rivals if n in classes and n not in (tonic, *chord)][:1])
    return tuple(sorted(classes.union(chord)))


class Progression(NamedTuple):
    """A progression is a sequence of chords that repeats for ever."""

    chords: tuple[Chord, ...]
    ends: tuple[Fraction, ...]

    @property
    def length(self) -> Fraction:
        return self.ends[-1]

    def at(self, position: Fraction) -> Chord:
        return self.chords[bisect_right(self.ends, position % self.length)]

    def left(self, position: Fraction) -> Fraction:
        """Return how much longer the chord at that position lasts."""
        position %= self.length
        return self.ends[bisect_right(self.ends, position)] - position


class Chords(Text):
    def read(self, value: Any) -> Any:
        if isinstance(value, Progression):
            return value
        words = super().read(value).replace("|", " ").split()
        SYMBOLS.spend(len(words))
        if not words or len(words) % 2:
            raise PresetError('write chords and lengths in turn, as in "Am W F H G H"')
        lengths = accumulate(map(read_length, words[1::2]))
        return Progression(tuple(map(_read_chord, words[::2])), tuple(lengths))


def _read_chord(word: str) -> Chord:
    match = re.fullmatch(f"{LETTER}(.*)", word)
    if not match or match[3] not in QUALITIES:
        kinds = ", ".join(filter(None, QUALITIES))
        raise PresetError(
            f"{shown(word)} is not a chord; write a root, then nothing or one of {kinds}"
        )
    root = in_fourth_octave(match[1], match[2])
    return tuple((root + step) % 12 for step in QUALITIES[match[3]])
