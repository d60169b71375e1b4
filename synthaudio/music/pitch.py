"""A pitch is a number of semitones from A4, which is 0 and sounds at 440 Hz."""

import re
from typing import Any

from synthaudio.dsp.graph.node import NumberKind, When
from synthaudio.schema.errors import PresetError

PITCH_SPAN = (-256, 256)
MIDI_A4 = 69
LETTER = "([A-Ga-g])([#♯b♭]{0,2})"
_NAME = re.compile(rf"{LETTER}(-1|[0-9])")
_LETTERS = dict(zip("cdefgab", (-9, -7, -5, -4, -2, 0, 2), strict=True))


class _Named(float):
    """The type marks a pitch that was written as a name, and so is not a mistaken MIDI number."""


def in_fourth_octave(letter: str, accidentals: str) -> int:
    """Return the pitch that a letter and its accidentals have in the octave of middle C."""
    return _LETTERS[letter.lower()] + sum(1 if sign in "#♯" else -1 for sign in accidentals)


def named_pitch(text: str) -> float | None:
    """Return the pitch of a scientific name such as "Bb2", or None if the text is not one."""
    match = _NAME.fullmatch(text.strip())
    return match and _Named(in_fourth_octave(match[1], match[2]) + 12 * (int(match[3]) - 4))


def is_named(pitch: float) -> bool:
    """Tell whether a pitch was written as a name, and not as a number."""
    return isinstance(pitch, _Named)


def pitch_name(pitch: float) -> str:
    if pitch != round(pitch):
        return f"{pitch:g}"
    octave, step = divmod(round(pitch) + 9, 12)
    return f"{('C', 'C#', 'D', 'Eb', 'E', 'F', 'F#', 'G', 'Ab', 'A', 'Bb', 'B')[step]}{octave + 4}"


def mistaken_for_midi(pitch: object) -> str | None:
    """Return a warning for a number that is above the piano here, but an ordinary note in MIDI."""
    if type(pitch) is not float or pitch not in range(40, 128):
        return None
    meant = pitch - MIDI_A4
    return (
        f"{pitch:g} counts semitones from A4, and so is {hertz(pitch):,.0f} Hz;"
        f' for MIDI note {pitch:g}, write "{pitch_name(meant)}" or {meant:g}'
    )


def hertz(pitch: float) -> float:
    return float(440 * 2 ** (pitch / 12))


class Pitch(NumberKind):
    """The value is the name of a pitch, a number of semitones from A4, or an expression."""

    def __init__(self) -> None:
        super().__init__(When.FIXED, PITCH_SPAN, "semitones from A4")

    def read(self, value: Any) -> Any:
        if isinstance(value, _Named):
            return value
        if isinstance(value, str):
            if (pitch := named_pitch(value)) is not None:
                return pitch
            if re.fullmatch("[A-G][#♯b♭]?", value.strip()):
                raise PresetError(f'"{value}" needs an octave, as in "{value.strip()}4"')
        return super().read(value)

    def describe(self) -> str:
        return "pitch"
