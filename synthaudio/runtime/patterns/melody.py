"""A melody starts as a random motif and contour, and a search finds pitches that fit both."""

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide, wide
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.patterns.beam_search import BeamSearch
from synthaudio.runtime.patterns.form import Form, Phrases
from synthaudio.runtime.patterns.harmony import class_of
from synthaudio.runtime.patterns.steps import Pass, Step

_MOVES = (2, 0, 4, 5, 7)  # semitones


@dataclass(eq=False)
class Melody:
    """These are the settings of a melody generator."""

    form: Form
    below: Number
    above: Number
    rests: Number


class _Sketch(NamedTuple):
    """A sketch is a note that has a rhythm but no pitch yet."""

    offset: Wide  # in its bar
    length: Wide
    move: int | None  # the semitones by which it would like to follow the note before
    sounds: bool = True


class _Contour(NamedTuple):
    """A contour is an arch of pitch that peaks five eighths of the way through a phrase."""

    first: float
    peak: float
    last: float

    def height(self, share: float) -> float:
        if share < 0.625:
            return self.first + (self.peak - self.first) * share * 8 / 5
        return self.peak + (self.last - self.peak) * min((share - 0.625) * 4, 1)


class MelodySource:
    """A melody source composes a whole phrase at a time, and then hands out its steps."""

    _settings: Melody
    _phrases: Phrases
    _search: BeamSearch
    _below: int
    _above: int
    _rests: float
    _closes: bool  # false in a middle section, which lies higher and ends unresolved
    _contour: _Contour
    _theme: list[_Sketch]
    _answer: list[_Sketch]
    _unplayed: deque[_Sketch]
    _choices: list[int]
    _move_weights: list[float]

    def __init__(self, settings: Melody) -> None:
        self._settings, self._phrases, self._search = settings, Phrases(settings.form), BeamSearch()
        self._theme = []
        self._answer = []
        self._unplayed = deque()
        self._choices = []
        self._move_weights = [14.0, 1.0, 2.0, 1.0, 0.5]

    def length(self, this: Pass) -> Wide:
        return self._settings.form.length(this)

    def begin(self, this: Pass) -> None:
        settings, params = self._settings, this.params
        self._below, self._above = params.whole(settings.below), params.whole(settings.above)
        self._rests = params.read(settings.rests)
        self._phrases.begin(this)
        self._unplayed.clear()

    def next_step(self) -> Step | None:
        phrase = self._phrases
        if not self._unplayed:
            if not phrase.advance():
                return None
            self._compose()
        offset, length, _, sounds = self._unplayed.popleft()
        if not sounds:
            return Step(None, length)
        velocity = 1.0 if phrase.meter.is_strong(offset) else 0.8
        return phrase.key.step(self._search.tune.pop(0), length, velocity)

    def _compose(self) -> None:
        """Lay out theme, answer, theme, and then the theme cut short by a long note."""
        phrase, search = self._phrases, self._search
        self._closes = phrase.has_first_letter or phrase.letter == phrase.form.letters[-1]
        self._contour = self._draw_contour()
        self._draw_motif(self._theme)
        self._draw_motif(self._answer)
        search.tune.clear()
        search.begin()
        for bar in range(phrase.bars):
            if bar == phrase.bars - 1 or bar % 4 == 3:
                self._add_cadence(bar)
                continue
            for sketch in self._answer if bar % 2 else self._theme:
                self._add(bar, sketch)
            if bar == 0:
                search.finish()
                self._keep_theme_as_heard()
                search.begin()
        search.finish()

    def _draw_contour(self) -> _Contour:
        rng, root = self._phrases.rng, self._phrases.key.root
        below, above = float(self._below), float(self._above)
        first = rng.uniform() * (above / 2 + below / 2) - below / 2 + above / 4 * (not self._closes)
        peak = above * (0.85 - 0.35 * rng.uniform() * self._phrases.has_first_letter)
        return _Contour(root + first, root + peak, root + (0 if self._closes else 7))

    def _draw_motif(self, motif: list[_Sketch]) -> None:
        """Draw one bar, with three notes or more if a few tries can find one."""
        for _ in range(8):
            motif.clear()
            self._draw_bar(motif)
            if sum(sketch.sounds for sketch in motif) >= 3:
                return

    def _draw_bar(self, motif: list[_Sketch]) -> None:
        """Draw a bar's rhythm and moves. Steps tend to keep their direction; a leap turns back."""
        rng, meter = self._phrases.rng, self._phrases.meter
        offset, way, size = wide(0), 2 * rng.below(2) - 1, 2
        while offset < meter.bar:
            # Only the first note may reach across the middle of the bar.
            room = meter.stress - offset % meter.stress if offset else meter.bar
            length, leapt = self._phrases.pick_length(room), size > 2
            way = -way if leapt or rng.uniform() < 0.25 else way
            size = 2 if leapt else _MOVES[rng.weighted(self._move_weights)]
            sounds = rng.uniform() >= self._rests or meter.is_strong(offset)
            motif.append(_Sketch(offset, length, way * size if offset else None, sounds))
            offset += length

    def _keep_theme_as_heard(self) -> None:
        """Give the theme the intervals that the search found for it, so that it returns alike."""
        tune, notes = self._search.tune, 0
        for index, sketch in enumerate(self._theme):
            if sketch.sounds:
                move = tune[notes] - tune[notes - 1] if notes else None
                self._theme[index] = sketch._replace(move=move)
                notes += 1

    def _add_cadence(self, bar: int) -> None:
        meter, offset = self._phrases.meter, wide(0)
        latest = meter.bar >> 1 if self._phrases.bars == 1 else meter.stress % meter.bar
        for sketch in self._theme:
            if sketch.offset + sketch.length <= latest:
                self._add(bar, _Sketch(offset, sketch.length, None))
                offset += sketch.length
        self._add(bar, _Sketch(offset, meter.bar - offset, None))

    def _add(self, bar: int, sketch: _Sketch) -> None:
        self._unplayed.append(sketch)
        if sketch.sounds:
            phrase, offset = self._phrases, bar * self._phrases.meter.bar + sketch.offset
            self._choices.clear()
            classes = self._classes(offset, sketch.length)
            phrase.key.add_pitches(self._choices, -self._below, self._above, classes)
            self._search.add(
                self._choices, self._contour.height(offset / phrase.length), sketch.move
            )

    def _classes(self, offset: Wide, length: Wide) -> int:
        """Return the pitch classes that a note may have at this offset in its phrase."""
        phrase, key = self._phrases, self._phrases.key
        chord = key.chord(phrase.start + offset)
        if offset + length == phrase.length:
            # It ends on the tonic, or on the fifth if it is left open, unless that would clash.
            return chord.classes & class_of(key.root + (0 if self._closes else 7)) or chord.classes
        if phrase.meter.is_strong(offset) or 2 * length >= phrase.meter.bar:
            return chord.classes
        return key.passing(chord)
