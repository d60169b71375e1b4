"""Lines drawn by chance, within the habits of tonal music."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import cycle
from typing import Any, ClassVar, NamedTuple

from synthaudio.graph.chance import Dice
from synthaudio.graph.node import current, fixed
from synthaudio.graph.signal import Number
from synthaudio.music.clock import Meter
from synthaudio.music.harmony import SCALES, Chord, Progression, tonic_chord
from synthaudio.music.notation import Length
from synthaudio.music.patterns import Step
from synthaudio.music.pitch import Pitch
from synthaudio.spec.errors import Mistake, PresetError
from synthaudio.spec.kinds import Choice, Flag, ListOf, Text, Typed, expected
from synthaudio.spec.record import Record, field

GENERATOR_TYPES: dict[str, type["Generator"]] = {}


class Setting(NamedTuple):
    """What a pass is drawn for."""

    key: int
    start: Fraction
    meter: Meter
    chords: Progression | None
    home: float  # the instrument's own pitch
    params: Mapping[str, float]


class Generator(Record):
    tag: ClassVar[str] = ""
    evolve: bool = field(Flag(), "Draw anew on each pass", False)

    def __init_subclass__(cls, tag: str = "") -> None:
        super().__init_subclass__()
        cls.tag = tag
        if tag:
            GENERATOR_TYPES[tag] = cls

    def draw(self, setting: Setting) -> Iterator[Step]:
        """One pass."""
        raise NotImplementedError

    def length(self, setting: Setting) -> Fraction:
        raise NotImplementedError


GENERATOR = Typed(Generator, GENERATOR_TYPES)


class Euclid(Generator, tag="euclid"):
    """Hits spread over steps as evenly as they can be. With `evolve`, each pass turns by chance."""

    pulses: Number = fixed("How many hits", 3, span=(0, 1024), whole=True)
    steps: Number = fixed("Over how many steps", 8, span=(1, 1024), whole=True)
    rotate: Number = fixed("Steps by which the hits come later", 0, span=(-1024, 1024), whole=True)
    step: Fraction = field(Length(), "The length of a step", 16)
    note: Number | None = field(Pitch(), "By default the instrument's own", None)

    def check(self) -> None:
        if (
            isinstance(self.pulses, int)
            and isinstance(self.steps, int)
            and self.pulses > self.steps
        ):
            raise PresetError(
                Mistake(f"{self.pulses} do not fit in {self.steps} steps", ("pulses",))
            )

    def length(self, setting: Setting) -> Fraction:
        return self.step * int(current(self, "steps", setting.params))

    def draw(self, setting: Setting) -> Iterator[Step]:
        pulses, steps, rotate, note = (
            current(self, name, setting.params) for name in ("pulses", "steps", "rotate", "note")
        )
        if self.evolve:
            rotate += Dice(setting.key).pick(range(steps))
        for index in range(steps):
            hit = (index - rotate) * pulses % steps < pulses
            yield Step(((note, 1.0),) if hit else (), self.step)


class Key(NamedTuple):
    """A tonic and scale, under the preset's chords if it has any."""

    root: int
    cents: float  # the fraction of a root that lies between semitones
    scale: tuple[int, ...]
    chords: Progression | None

    def chord(self, position: Fraction) -> Chord:
        return self.chords.at(position) if self.chords else tonic_chord(self.root, self.scale)

    def pitches(self, low: int, high: int, classes: Sequence[int] | None = None) -> list[int]:
        """From `low` to `high` semitones off the root: those of the scale, or of `classes`."""
        classes = classes or [(self.root + step) % 12 for step in self.scale]
        return [
            pitch for pitch in range(self.root + low, self.root + high + 1) if pitch % 12 in classes
        ]

    def step(self, pitch: int, length: Fraction, velocity: float = 1.0) -> Step:
        return Step(((pitch + self.cents, velocity),), length)


class Tonal(Generator):
    usual_scale: ClassVar[str] = "minor"
    root: Number | None = field(
        Pitch(),
        "The tonic. By default the instrument's own pitch, or the first chord's root near it",
        None,
    )
    scale: str | None = field(
        Choice(SCALES, "scale"), "By default `minor`, or `major` if the first chord is", None
    )

    def key(self, setting: Setting) -> Key:
        root, first = (
            current(self, "root", setting.params),
            setting.chords and setting.chords.chords[0],
        )
        if root is None:
            root = setting.home
            if first:
                root = round(root) + (first[0] - round(root) + 6) % 12 - 6
        major = first and (first[0] + 4) % 12 in first
        scale = SCALES[self.scale or ("major" if major else self.usual_scale)]
        return Key(round(root), root - round(root), scale, setting.chords)


class _Form(Text):
    def read(self, value: Any) -> str:
        letters = "".join(super().read(value).upper().split())
        if not re.fullmatch("[A-Z]{1,64}", letters):
            raise expected('a letter for each phrase, such as "AAAB"', value)
        return letters


class Phrased(Tonal):
    """Phrases arranged by letters. A letter has the same dice each time it comes."""

    form: str = field(_Form(), "A letter for each phrase; a letter that returns repeats", "AAAB")
    bars: Number = fixed("The length of each phrase", 4, span=(1, 64), whole=True)

    def length(self, setting: Setting) -> Fraction:
        return len(self.form) * int(current(self, "bars", setting.params)) * setting.meter.bar

    def draw(self, setting: Setting) -> Iterator[Step]:
        bars = current(self, "bars", setting.params)
        for number, letter in enumerate(self.form):
            start = setting.start + number * bars * setting.meter.bar
            yield from self.phrase(
                setting._replace(start=start), Dice(setting.key, letter), letter, bars
            )

    def phrase(self, setting: Setting, dice: Dice, letter: str, bars: int) -> Iterator[Step]:
        raise NotImplementedError


def _is_strong(offset: Fraction, meter: Meter) -> bool:
    """The downbeat, and the middle of a bar that has one."""
    halves = meter.beats % 2 == 0 and meter.beats > 2
    return offset % (meter.bar / 2 if halves else meter.bar) == 0


def _rhythm(dice: Dice, lengths: Sequence[Fraction], total: Fraction) -> Iterator[Fraction]:
    """Lengths at random that fill `total` exactly."""
    while total:
        length = dice.pick([length for length in lengths if length <= total] or [total])
        total -= length
        yield length


def _nearest(pitches: Sequence[int], to: float) -> int:
    return min(pitches, key=lambda pitch: abs(pitch - to))


class Bassline(Phrased, tag="bassline"):
    """Notes from two octaves of a scale, leaning on the root.

    Under `chords`, each new chord brings its root and strong beats take chord tones.
    """

    usual_scale = "harmonic_minor"
    scale: str | None = field(
        Choice(SCALES, "scale"),
        "By default `harmonic_minor`, or `major` if the first chord is",
        None,
    )
    lengths: Sequence[Fraction] = field(ListOf(Length(), 1, 64), "Drawn with equal chance", [4, 8])
    root_weight: Number = fixed(
        "Extra chances of the low root in the first letter", 5, span=(0, 1000)
    )
    octaves: Number = fixed("The range above the root", 2, span=(1, 4), whole=True)
    smooth: Number = fixed(
        "Above 0 it favours small steps, keeps to chord tones on strong beats and ends on the root",
        0,
        span=(0, 1),
    )

    def phrase(self, setting: Setting, dice: Dice, letter: str, bars: int) -> Iterator[Step]:
        key, total = self.key(setting), bars * setting.meter.bar
        root_weight, octaves, smooth = (
            current(self, name, setting.params) for name in ("root_weight", "octaves", "smooth")
        )
        offset, previous, last_chord = Fraction(0), key.root, None
        for length in _rhythm(dice, self.lengths, total):
            chord, classes = key.chord(setting.start + offset), None
            if (key.chords and chord != last_chord) or (smooth and offset + length == total):
                classes = chord[:1]
            elif (key.chords or smooth) and _is_strong(offset, setting.meter):
                classes = chord
            # Each octave brings both its ends, so the root between two is in the pool twice.
            pool = [p for n in range(octaves) for p in key.pitches(12 * n, 12 * n + 12, classes)]
            weights = [
                (1 + root_weight * (pitch == key.root and letter == self.form[0]))
                * 0.5 ** (smooth * (abs(pitch - previous) or 4))
                for pitch in pool
            ]
            previous, last_chord = dice.pick(pool, weights), chord
            yield key.step(previous, length)
            offset += length


class Melody(Phrased, tag="melody"):
    """A tune: a motif of one bar that returns, moves mostly by step, and comes home to rest."""

    form: str = field(_Form(), "A letter for each phrase; a letter that returns repeats", "AABA")
    lengths: Sequence[Fraction] = field(
        ListOf(Length(), 1, 64), "Drawn with equal chance", [4, 4, 8, 8, 2]
    )
    below: Number = fixed("How far it may go under the root", 5, "semitones", (0, 36), True)
    above: Number = fixed("How far it may go over the root", 12, "semitones", (12, 36), True)
    rests: Number = fixed("The chance that a weak note is left out", 0.1, span=(0, 1))

    def _motif(self, dice: Dice, meter: Meter, rests: float) -> list[tuple[Fraction, int, bool]]:
        """Each note's length, its move in scale steps, and whether it sounds."""
        halves = 2 if _is_strong(meter.bar / 2, meter) else 1
        lengths = [
            n for _ in range(halves) for n in _rhythm(dice, self.lengths, meter.bar / halves)
        ]
        moves, odds = (-1, 1, -2, 2, 0, -3, 3), (10, 10, 2, 2, 1, 0.4, 0.4)
        return [(length, dice.pick(moves, odds), dice.uniform() >= rests) for length in lengths]

    def phrase(self, setting: Setting, dice: Dice, letter: str, bars: int) -> Iterator[Step]:
        key, meter = self.key(setting), setting.meter
        below, above, rests = (
            current(self, n, setting.params) for n in ("below", "above", "rests")
        )
        scale, theme = key.pitches(-below, above), self._motif(dice, meter, rests)
        pitch = dice.pick(key.pitches(0, 7, tonic_chord(key.root, key.scale)))
        for bar in range(bars):
            # The theme opens every second bar; the last is cut short for a long note at home.
            motif = theme if bar % 2 == 0 else self._motif(dice, meter, rests)
            offset, closing = Fraction(0), bar == bars - 1
            for length, move, sounds in motif:
                chord = key.chord(setting.start + bar * meter.bar + offset)
                home = _nearest(key.pitches(-below, above, _resting_place(key, chord)), pitch)
                if closing and (offset >= meter.bar / 2 or offset + length == meter.bar):
                    yield key.step(home, meter.bar - offset, 0.9)
                    return
                if bar >= bars - 1 and pitch != home:
                    move = abs(move or 1) * (1 if home > pitch else -1)
                degree = scale.index(_nearest(scale, pitch))
                degree += move if 0 <= degree + move < len(scale) else -move
                pitch = scale[min(max(degree, 0), len(scale) - 1)]
                if strong := _is_strong(offset, meter):
                    pitch = _nearest(key.pitches(-below, above, chord), pitch - move / 100)
                yield (
                    key.step(pitch, length, 1.0 if strong else 0.8)
                    if sounds or strong
                    else Step((), length)
                )
                offset += length


def _resting_place(key: Key, chord: Chord) -> Chord:
    """The tonic, unless it would clash with the chord."""
    return (key.root % 12,) if key.root % 12 in chord else chord[:1]


class Arpeggio(Tonal, tag="arpeggio"):
    """The notes of each chord in turn, or without `chords`, those of the scale's own."""

    order: str = field(
        Choice(("up", "down", "updown", "random"), "order"), "Through the chord", "up"
    )
    octaves: Number = fixed("The range above the root", 1, span=(1, 4), whole=True)
    step: Fraction = field(Length(), "The length of each note", 16)
    bars: Number | None = fixed(
        "A pass; by default the chords' length, or 1", None, "", (1, 64), True
    )

    def length(self, setting: Setting) -> Fraction:
        bars: int | None = current(self, "bars", setting.params)
        return (
            setting.chords.length
            if setting.chords and not bars
            else (bars or 1) * setting.meter.bar
        )

    def draw(self, setting: Setting) -> Iterator[Step]:
        key, dice, total = self.key(setting), Dice(setting.key), self.length(setting)
        top = 12 * current(self, "octaves", setting.params) - 1
        offset, last_chord, notes = Fraction(0), None, iter([0])
        while offset < total:
            chord = key.chord(setting.start + offset)
            if chord != last_chord:
                last_chord, notes = chord, self._walk(key.pitches(0, top, chord), dice)
            yield key.step(next(notes), min(self.step, total - offset))
            offset += self.step

    def _walk(self, pitches: list[int], dice: Dice) -> Iterator[int]:
        if self.order == "random":
            return iter(lambda: dice.pick(pitches), None)
        orders = {"up": pitches, "down": pitches[::-1], "updown": pitches + pitches[-2:0:-1]}
        return cycle(orders[self.order])
