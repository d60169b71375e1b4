"""Chord symbols are read here as players write them, from `Am` to `F#m7(b5)/C`."""

import re
from functools import lru_cache
from typing import NamedTuple

from synthaudio.music.pitch import LETTER, in_fourth_octave
from synthaudio.schema.errors import PresetError, shown


class Chord(NamedTuple):
    """A chord holds pitch classes, of which A is 0. Its root is the first of its `tones`."""

    tones: tuple[int, ...]
    bass: int

    @property
    def classes(self) -> set[int]:
        """Return the pitch classes that sound, including a slash bass outside the chord."""
        return {*self.tones, self.bass} if self.tones else set()


NO_CHORD = Chord((), 0)

# Semitones above the root. The seventh is the dominant's.
_DEGREES = {1: 0, 2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 7: 10, 9: 2, 11: 5, 13: 9}
_TRIADS = {
    **dict.fromkeys(("", "dom"), (4, 7)),
    **dict.fromkeys(("m", "mi", "min", "-"), (3, 7)),
    **dict.fromkeys(("dim", "o", "ø"), (3, 6)),
    **dict.fromkeys(("aug", "+"), (4, 8)),
}
_ALTERED = {"alt": "b5 #5 b9 #9", "aug": "#5", "+": "#5"}
_SIGNS = str.maketrans("♯♭−–°ºØ∆△^", "#b--ooøΔΔΔ")
_SYMBOL = re.compile(rf"{LETTER}(.{{0,40}}?)(?:/{LETTER})?")
# A space stands for a bracket, comma or slash. Only after one may a number stand alone.
_CHANGE = (
    r" ?(?:sus[24]?|add[b#]?(?:[2469]|1[13])|(?:no|omit)[35]|[-+b#](?:[59]|1[13])|#4|b6"
    r"|alt|aug|\+)| (?:[2469]|1[13])"
)
_QUALITY = re.compile(
    r"(?P<triad>min|mi|m|-|dim|o|ø|aug|\+|dom|)(?: ?(?P<major>maj|ma|M|Δ))?"
    rf"(?P<top>69|[679]|1[13]|)(?P<changes>(?:{_CHANGE})*)"
)


def read_chord(word: str) -> Chord:
    if (chord := named_chord(word)) is None:
        raise PresetError(
            f"{shown(word)} is not a chord; write a root from A to G and then its kind, as in"
            " C, Am, G7, Fmaj7, Dsus4, Bm7(b5) or C/E, or N.C. for none"
        )
    return chord


@lru_cache(maxsize=1024)
def named_chord(word: str) -> Chord | None:
    """Return the chord that a symbol names, or None if the word is not a chord symbol."""
    if word.upper() in ("N.C.", "N.C", "NC"):
        return NO_CHORD
    match = _SYMBOL.fullmatch(word.translate(_SIGNS))
    if not match or len(steps := _steps(_plain(match[3]))) < 2:
        return None
    root = in_fourth_octave(match[1], match[2])
    bass = in_fourth_octave(match[4], match[5]) if match[4] else root
    return Chord(tuple((root + step) % 12 for step in sorted(steps)), bass % 12)


def _plain(quality: str) -> str:
    """Return a chord's quality with its words in lower case, and spaces for its punctuation."""
    words = r"(?i:maj|min|mi|dim|dom|aug|sus|add|alt|omit|no)|MA|Ma(?![dul])"
    quality = re.sub(words, lambda word: word[0].lower(), quality)
    quality = re.sub(r"\(([^()]+)\)", r" \1", quality)
    quality = re.sub(r", *|/", " ", quality)
    return re.sub(r"^sus(7|9|13)", r"\1sus", quality)


def _steps(quality: str) -> set[int]:
    """Return the semitones above the root, or none if this is not a chord's quality."""
    if quality == "5":
        return {0, 7}
    if not (match := _QUALITY.fullmatch(quality)):
        return set()
    triad, major, top, changes = match.groups("")
    if not top and (triad in ("ø", "dom") or major == "Δ" or (triad and major) or "alt" in changes):
        top = "7"
    degrees = _stacked(triad, bool(major), top)
    for change in re.findall(_CHANGE, changes):
        for part in _ALTERED.get(change.strip(), change).split():
            _apply(part, degrees)
    return {step % 12 for step in degrees.values()}


def _stacked(triad: str, has_major_seventh: bool, top: str) -> dict[str, int]:
    """Return the semitones of each degree of a chord that is stacked in thirds up to `top`."""
    third, fifth = _TRIADS[triad]
    degrees = {"1": 0, "3": third, "5": fifth}
    if top in ("", "6", "69"):
        return degrees | {degree: _DEGREES[int(degree)] for degree in top}
    degrees |= {str(degree): _DEGREES[degree] for degree in range(7, int(top) + 1, 2)}
    degrees["7"] += 1 if has_major_seventh else -(triad in ("dim", "o"))
    # A major third and an eleventh clash, so players leave out the one that is not named.
    if third == 4 and "11" in degrees:
        del degrees["3" if top == "11" else "11"]
    return degrees


def _apply(change: str, degrees: dict[str, int]) -> None:
    word = change.rstrip("0123456789")
    degree = change.removeprefix(word) or "4"
    if word in ("no", "omit"):
        degrees.pop(degree, None)
        return
    sign = word.endswith(("#", "+")) - word.endswith(("b", "-"))
    if word == "sus":
        degrees.pop("3", None)
    elif sign and not word.startswith("add"):
        degrees.pop(degree, None)
    degrees[f"{sign:+}{degree}" if sign else degree] = _DEGREES[int(degree)] + sign
