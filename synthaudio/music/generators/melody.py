"""A melody starts as a random motif and contour; a beam search finds pitches that fit both."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, pairwise
from typing import NamedTuple

from synthaudio.dsp.graph.node import fixed
from synthaudio.dsp.graph.rng import RandomStream
from synthaudio.dsp.graph.signal import Number
from synthaudio.music.clock import Meter
from synthaudio.music.generators.base import PassContext
from synthaudio.music.generators.tonal import Key, PhraseGenerator, form_field, lengths_field
from synthaudio.music.harmony import Chord
from synthaudio.music.patterns import Step
from synthaudio.schema.errors import PresetError

_BEAM = 6  # the lines that the search keeps open
_LOOKAHEAD = 8  # the notes that it weighs before it settles one
_SHORTEST = Fraction(4, 64)


class _Sketch(NamedTuple):
    """A sketch is a note that has a rhythm but no pitch yet."""

    offset: Fraction  # in its bar
    length: Fraction
    move: int | None  # the semitones by which it would like to follow the note before
    sounds: bool = True


class _Slot(NamedTuple):
    """A slot holds the pitches that the search may give a note, and what it should aim for."""

    pitches: list[int]
    height: float  # of the contour
    move: int | None


class Melody(PhraseGenerator, tag="melody"):
    """A melody has a one-bar motif that returns, moves mostly by step, and resolves at the end."""

    form: str = form_field("AABA")
    lengths: Sequence[Fraction] = lengths_field(4, 4, 8, 8, 2)
    below: Number = fixed("How far it may go under the root", 5, "semitones", (0, 36), True)
    above: Number = fixed("How far it may go over the root", 12, "semitones", (12, 36), True)
    rests: Number = fixed("The chance that a weak note is left out", 0.1, span=(0, 1))

    def check(self) -> None:
        if min(self.lengths) < _SHORTEST:
            raise PresetError("a melody's shortest length is 64").under("lengths")

    def phrase(
        self, context: PassContext, rng: RandomStream, letter: str, bars: int
    ) -> Iterator[Step]:
        key, meter = self.key(context), context.meter
        below, above, rests = self.numbers(context, "below", "above", "rests")
        # A middle section lies higher, and ends unresolved.
        closes = letter in (self.form[0], self.form[-1])
        first = rng.uniform() * (above / 2 + below / 2) - below / 2 + above / 4 * (not closes)
        peak = above * (0.85 - 0.35 * rng.uniform() * (letter == self.form[0]))
        contour = [key.root + height for height in (first, peak, 0 if closes else 7)]

        def slots(bar: int, sketches: list[_Sketch]) -> Iterator[_Slot]:
            for offset, length, move, _ in (sketch for sketch in sketches if sketch.sounds):
                chord = key.chord(context.start + bar * meter.bar + offset)
                if bar == bars - 1 and offset + length == meter.bar:
                    classes = _cadence_classes(key, chord, closes)
                elif meter.is_strong(offset) or length >= meter.bar / 2:
                    classes = chord
                else:
                    classes = key.passing(chord)
                height = _height(contour, float((bar + offset / meter.bar) / bars))
                yield _Slot(key.pitches(-below, above, classes), height, move)

        theme, answer = (self._motif(rng, meter, rests) for _ in range(2))
        tune = list(_search(slots(0, theme), [])) if bars > 1 else []
        theme = _with_actual_moves(theme, tune) if tune else theme
        plan = [_bar(bar, bars, theme, answer, meter) for bar in range(bars)]
        later = (slot for bar in range(bool(tune), bars) for slot in slots(bar, plan[bar]))
        pitches = chain(tune, _search(later, tune[-2:]))
        for offset, length, _, sounds in (sketch for bar in plan for sketch in bar):
            velocity = 1.0 if meter.is_strong(offset) else 0.8
            yield key.step(next(pitches), length, velocity) if sounds else Step((), length)

    def _motif(self, rng: RandomStream, meter: Meter, rests: float) -> list[_Sketch]:
        """Return a motif of one bar, with three notes or more if a few tries can find one."""
        for _ in range(8):
            motif = list(self._sketch(rng, meter, rests))
            if sum(sketch.sounds for sketch in motif) >= 3:
                break
        return motif

    def _sketch(self, rng: RandomStream, meter: Meter, rests: float) -> Iterator[_Sketch]:
        """Yield one random bar. Steps tend to keep their direction, and a leap turns back."""
        offset, way, size = Fraction(0), rng.pick((-1, 1)), 2
        while offset < meter.bar:
            # Only the first note may reach across the middle of the bar.
            room = meter.stress - offset % meter.stress if offset else meter.bar
            length, leapt = self.next_length(rng, room), size > 2
            way = -way if leapt or rng.uniform() < 0.25 else way
            size = 2 if leapt else rng.pick((2, 0, 4, 5, 7), (14, 1, 2, 1, 0.5))
            sounds = rng.uniform() >= rests or meter.is_strong(offset)
            yield _Sketch(offset, length, way * size if offset else None, sounds)
            offset += length


def _bar(
    bar: int, bars: int, theme: list[_Sketch], answer: list[_Sketch], meter: Meter
) -> list[_Sketch]:
    """Return one bar of the plan: theme, answer, theme, then the theme cut short by a long note."""
    if bar < bars - 1 and bar % 4 != 3:
        return answer if bar % 2 else theme
    latest = meter.bar / 2 if bars == 1 else meter.stress % meter.bar
    opening = [sketch for sketch in theme if sketch.offset + sketch.length <= latest]
    offset = sum((sketch.length for sketch in opening), Fraction(0))
    lead_in = [sketch._replace(move=None, sounds=True) for sketch in opening]
    return [*lead_in, _Sketch(offset, meter.bar - offset, None)]


def _with_actual_moves(motif: list[_Sketch], pitches: list[int]) -> list[_Sketch]:
    """Return a motif with the intervals that it was given, so that it returns as it was heard."""
    moves = iter([None, *(after - before for before, after in pairwise(pitches))])
    return [sketch._replace(move=next(moves)) if sketch.sounds else sketch for sketch in motif]


def _height(contour: Sequence[float], share: float) -> float:
    """Return the contour's height: an arch that peaks five eighths of the way through a phrase."""
    first, peak, last = contour
    if share < 5 / 8:
        return first + (peak - first) * share * 8 / 5
    return peak + (last - peak) * min((share - 5 / 8) * 4, 1)


def _cadence_classes(key: Key, chord: Chord, closes: bool) -> Chord:
    """Return the last note's pitch classes: the tonic, or the fifth for a phrase left open.

    If that would clash with the chord, any note of the chord is allowed.
    """
    home = (key.root + (0 if closes else 7)) % 12
    return (home,) if home in chord else chord


def _search(slots: Iterable[_Slot], before: list[int]) -> Iterator[int]:
    """Yield the pitches that follow `before` at the lowest cost that a beam search finds."""
    lines, past = [(0.0, before)], len(before)
    for pitches, height, move in slots:
        arrivals = []
        for pitch in pitches:
            cost, line = min((cost + _move_cost(line, pitch, move), line) for cost, line in lines)
            arrivals.append((cost + 0.3 * abs(pitch - height), [*line, pitch]))
        lines = sorted(arrivals)[:_BEAM]
        if len(lines[0][1]) > past + _LOOKAHEAD:
            yield (settled := lines[0][1][past])
            lines = [(cost, line[1:]) for cost, line in lines if line[past] == settled]
    yield from lines[0][1][past:]


def _move_cost(line: list[int], pitch: int, wish: int | None) -> float:
    """Return the cost of adding a pitch to a line. A step may be a tone or a semitone."""
    if not line:
        return 0
    move = pitch - line[-1]
    if move == wish:
        return 0
    size = abs(move)
    if wish is not None and _alike(move, wish) and size != 6:
        return 1
    cost = (8 if size == 0 else max(size - 2, 0) * 1.5) + 20 * (size == 6 or size > 7)
    cost += 2 * (line[-2:-1] == [pitch])  # rocking between two notes goes nowhere
    return cost + 5 * (wish is not None)


def _alike(move: int, wish: int) -> bool:
    """Tell whether two moves match in direction and size, allowing for a scale's uneven steps."""
    return move * wish > 0 and abs(move - wish) <= 1 and (abs(move) > 2) == (abs(wish) > 2)
