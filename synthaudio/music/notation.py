"""Note strings, flat lists, lengths and drum grids are parsed into patterns here."""

import math
import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from numbers import Real
from typing import Any, NoReturn

from synthaudio.music.chord_symbols import named_chord, read_chord
from synthaudio.music.patterns import (
    Alternatives,
    Maybe,
    Pattern,
    Phrase,
    Repeat,
    Series,
    Step,
    Tone,
)
from synthaudio.music.pitch import LETTER, PITCH_SPAN, named_pitch
from synthaudio.schema.errors import LimitError, PresetError, shown
from synthaudio.schema.kinds import Text, expected, normalize_name
from synthaudio.schema.limits import SYMBOLS, Limit
from synthaudio.schema.record import Kind, Schema

# Lengths are multiples of 1 / this, so that no sum of them has a larger denominator.
_GRID = math.lcm(*range(1, 65)) * 2**8 * 5**4
MAX_NESTING = 8
MAX_CHORD = 32
SHORTEST, LONGEST = Fraction(4, 1024), Fraction(4 * 1024)  # quarter notes
_LENGTHS = Limit(10_000, "different note lengths")  # exact fractions are slow to make
_LETTERS = {"w": 1, "h": 2, "q": 4, "e": 8, "s": 16}
_DECIMAL = r"[0-9]{1,9}(?:\.[0-9]{1,20})?"
_WORD = r"[^\s()|?*]"
# Brackets around one word can hold no note and length, so they belong to a chord such as C7(b9).
_BRACKETED_CHORD = rf"[A-Ga-g]{_WORD}*+(?:\((?:, |[^\s()|?*$])++\){_WORD}*+)+"
_TOKEN = re.compile(rf"[()|?]|\*\s*[0-9]*|{_BRACKETED_CHORD}|{_WORD}+")
_RESTS = ("-", "–", "—")
_HITS = {"x": 1.0, "X": 1.0, "o": 0.5} | {str(digit): digit / 9 for digit in range(1, 10)}


class _Quarters(Fraction):
    """The type marks a length that is already in quarter notes, and so is not a divisor."""


@lru_cache(maxsize=_LENGTHS.maximum)
def read_length(word: str) -> Fraction:
    """Return a written length in quarter notes.

    A divisor of many digits is taken as the fraction that it stands for, such as 8 / 3.
    """
    total = Fraction(0)
    for part in word.lower().split("~", 64):
        _LENGTHS.spend(1)
        match = re.fullmatch(rf"(?:([whqes])|({_DECIMAL}))(\.{{0,3}})", part)
        divisor = match and Fraction(_LETTERS.get(match[1]) or match[2]).limit_denominator()
        if not match or not divisor:
            raise PresetError(
                f"{shown(word)} is not a length; write W, H, Q, E, S or the divisor of a whole"
                " note (4, 12, 0.5), with . for dotted and ~ for tied"
            )
        total += 4 / divisor * (2 - Fraction(1, 2 ** len(match[3])))
    if not SHORTEST <= total <= LONGEST:
        raise PresetError(
            f"{shown(word)} is out of range: lengths run from 1/1024 to 1024 whole notes"
        )
    return _Quarters(round(total * _GRID), _GRID)


def _read_pitch(text: str) -> float | None:
    if text in ("x", "X"):
        return None
    pitch = float(text) if re.fullmatch(f"-?{_DECIMAL}", text) else named_pitch(text)
    if pitch is None:
        raise PresetError(
            f"{shown(text)} is not a pitch; write a name with its octave (C4, Bb2), semitones"
            " from A4, x for the instrument's own, - for a rest, or a chord such as Am or Cmaj"
        )
    if not PITCH_SPAN[0] <= pitch <= PITCH_SPAN[1]:
        raise PresetError(f"{text} is out of range; a pitch counts semitones from A4, not hertz")
    return pitch


def _read_velocity(word: str, otherwise: float) -> float:
    _, at, strength = word.partition("@")
    if at and (not re.fullmatch(rf"{_DECIMAL}|\.[0-9]+", strength) or float(strength) > 1):
        raise PresetError(f"{shown(word)} needs a velocity from 0 to 1 after the @")
    return float(strength) if at else otherwise


def _read_pitches(word: str) -> tuple[Tone, ...]:
    """Parse pitches that sound together. A velocity also covers earlier ones that have none."""
    members = word.removeprefix("+").split("+")
    if len(members) > MAX_CHORD:
        raise PresetError(f"a chord may have {MAX_CHORD} notes, not {len(members)}")
    tones, velocity = [], 1.0
    for member in reversed(members):
        velocity = _read_velocity(member, velocity)
        tones.append((_read_pitch(member.partition("@")[0]), velocity))
    return tuple(reversed(tones))


@lru_cache(maxsize=1024)
def _read_symbol(word: str) -> tuple[Tone, ...]:
    """Parse a chord symbol or a rest."""
    if word in _RESTS:
        return ()
    chord, velocity = read_chord(word.partition("@")[0]), _read_velocity(word, 1.0)
    return ((chord, velocity),) if chord.tones else ()


@lru_cache(maxsize=1024)
def _read_tones(word: str) -> tuple[Tone, ...]:
    """Parse a note, chord or rest. A word that can be pitches, such as G7, is never a symbol."""
    if word in _RESTS:
        return ()
    try:
        return _read_pitches(word)
    except PresetError:
        symbol = word.partition("@")[0]
        # A letter alone is more likely a note that lacks its octave.
        if re.fullmatch(LETTER, symbol) or named_chord(symbol) is None:
            raise
    return _read_symbol(word)


class _NoteParser:
    """A parser reads one note string by recursive descent."""

    def __init__(self, text: str, read_tones: Callable[[str], tuple[Tone, ...]]) -> None:
        self.read_tones = read_tones
        self.tokens = _TOKEN.findall(normalize_name(text).replace("−", "-"))
        self.index = 0
        SYMBOLS.spend(len(self.tokens) + text.count("~"))

    def peek(self) -> str:
        return self.tokens[self.index] if self.index < len(self.tokens) else ""

    def take(self) -> str:
        token = self.peek()
        self.index += 1
        return token

    def fail(self, cause: object) -> NoReturn:
        near = " ".join(self.tokens[max(0, self.index - 4) : self.index + 1])
        raise PresetError(f"{cause} (near {shown(near)})") from None

    def line(self, depth: int) -> Series:
        """Parse up to the end of an alternative. Outside brackets, | is only a bar line."""
        parts: list[Step | Pattern] = []
        bar_lines = []
        while self.peek() and not (depth and self.peek() in "|)"):
            token = self.take()
            if token == "(":
                parts.append(self.suffixed(self.group(depth + 1)))
            elif token.startswith("$"):
                parts.append(self.suffixed(Phrase(token[1:])))
            elif token[0] in ")?*":
                self.fail(f'"{token[0]}" must follow notes in (brackets)')
            elif token == "|":
                bar_lines.append(len(parts))
            else:
                parts.append(self.step(token))
        if not parts:
            self.fail("there are no notes here; write a rest as - and its length")
        return Series(parts, bar_lines)

    def step(self, word: str) -> Step:
        try:
            tones = self.read_tones(word)
            if self.peek()[:1] in "()|?*$":
                raise PresetError(f"{shown(word)} needs a length after it")
            return Step(tones, read_length(self.take()))
        except LimitError:
            raise
        except PresetError as error:
            self.fail(error)

    def group(self, depth: int) -> Pattern:
        if depth > MAX_NESTING:
            self.fail(f"brackets nest more than {MAX_NESTING} deep")
        options = [self.line(depth)]
        while (token := self.take()) == "|":
            options.append(self.line(depth))
        if token != ")":
            self.fail("a bracket is never closed")
        return options[0] if len(options) == 1 else Alternatives(options)

    def suffixed(self, pattern: Pattern) -> Pattern:
        for _ in range(2):
            if self.peek() == "?":
                self.take()
                pattern = Maybe(pattern)
            elif self.peek().startswith("*"):
                count = self.take()[1:].strip()
                if not 0 < len(count) < 8 or not int(count):
                    self.fail('"*" needs a count of at least 1, as in (C4 Q)*4')
                pattern = Repeat(pattern, int(count))
        return pattern


def _word(item: Any) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, bool) or not isinstance(item, int | float | Real):
        raise expected("a pitch or a length", item)
    if isinstance(item, int) or not -1e9 < float(item) < 1e9:
        return shown(item)
    return f"{float(item):.15f}".rstrip("0").removesuffix(".")


class Notes(Kind):
    """The value is pitches and lengths in turn, as a string or a flat list."""

    def read(self, value: Any) -> Pattern:
        if isinstance(value, Pattern):
            return value
        if isinstance(value, dict) or not isinstance(value, Iterable):
            raise expected('pitches and lengths in turn, such as "A4 Q C5 E"', value)
        text = value if isinstance(value, str) else " ".join(map(_word, value))
        return _NoteParser(text, _read_tones).line(0)

    def schema(self, definitions: Schema) -> Schema:
        return {"type": ["string", "array"], "items": {"type": ["number", "string"]}}

    def describe(self) -> str:
        return "notes"


class ChordChart(Text):
    """The value is written as notes are, but every word in a pitch's place is a chord symbol."""

    def read(self, value: Any) -> Any:
        if isinstance(value, Pattern):
            return value
        return _NoteParser(super().read(value), _read_symbol).line(0)

    def describe(self) -> str:
        return "chords"


class Length(Kind):
    """The value is a note length, such as "Q." or 8. It is read as quarter notes."""

    def read(self, value: Any) -> Fraction:
        return value if isinstance(value, _Quarters) else read_length(_word(value).strip())

    def schema(self, definitions: Schema) -> Schema:
        return {"type": ["number", "string"]}

    def describe(self) -> str:
        return "length"


class Grid(Text):
    """The value is a drum grid, with a character for each step."""

    def read(self, value: Any) -> str:
        cells = re.sub(r"[\s|]", "", super().read(value)).replace("…", "...")
        if not cells or set(cells) - {*_HITS, ".", "-"}:
            raise expected("a grid of x (hit), o (soft), 1 to 9 (ninths) and . or - (rest)", value)
        SYMBOLS.spend(len(cells))
        return cells


def grid_pattern(cells: str, step: Fraction) -> Pattern:
    return Series([Step(((None, _HITS[cell]),) if cell in _HITS else (), step) for cell in cells])
