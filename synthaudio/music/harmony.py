"""Generators take their scales, chords and chord progressions from this module."""

import re
from fractions import Fraction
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


def fitting_scale(tonic: int, chords: tuple[Chord, ...], usual: str) -> str:
    """Return the scale that leaves out fewest of these chords' notes; of equals, the plainest."""
    steps = [(note - tonic) % 12 for chord in set(chords) for note in chord]
    names = (usual, "minor", "major", "harmonic_minor", *_MODES, "phrygian_dominant")
    return min(names, key=lambda name: sum(step not in SCALES[name] for step in steps))


class Progression(NamedTuple):
    """A progression is a sequence of chords that repeats for ever."""

    chords: tuple[Chord, ...]
    ends: tuple[Fraction, ...]

    @property
    def length(self) -> Fraction:
        return self.ends[-1]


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
