"""Generators take their scales, chords and chord progressions from this module."""

from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

from synthaudio.music.chord_symbols import Chord, read_chord
from synthaudio.music.notation import read_length
from synthaudio.schema.errors import PresetError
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


def fitting_scale(tonic: int, chords: tuple[Chord, ...], usual: str) -> str:
    """Return the scale that leaves out fewest of these chords' notes; of equals, the plainest."""
    steps = [(note - tonic) % 12 for chord in set(chords) for note in chord.classes]
    names = (usual, "minor", "major", "harmonic_minor", *_MODES, "phrygian_dominant")
    return min(names, key=lambda name: sum(step not in SCALES[name] for step in steps))


class Progression(NamedTuple):
    """A progression is a sequence of chords that repeats for ever."""

    chords: tuple[Chord, ...]
    ends: tuple[Fraction, ...]
    bar_lines: tuple[int, ...] = ()  # how many chords come before each

    @property
    def length(self) -> Fraction:
        return self.ends[-1]


class Chords(Text):
    """The value is a progression, written as chord symbols and lengths in turn."""

    def read(self, value: Any) -> Any:
        if isinstance(value, Progression):
            return value
        # The comma in a symbol such as "C7(b9, #11)" may have a space after it.
        bars = [bar.split() for bar in super().read(value).replace(", ", ",").split("|")]
        words = [word for bar in bars for word in bar]
        SYMBOLS.spend(len(words))
        if not words or len(words) % 2:
            raise PresetError('write chords and lengths in turn, as in "Am W F H G H"')
        return Progression(
            tuple(map(read_chord, words[::2])),
            tuple(accumulate(map(read_length, words[1::2]))),
            tuple(count // 2 for count in accumulate(map(len, bars[:-1]))),
        )
