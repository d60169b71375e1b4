"""An arpeggio plays each chord one note at a time."""

from dataclasses import dataclass
from enum import IntEnum

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.core.rng import RandomStream, hashed
from synthaudio.runtime.patterns.harmony import Key, Tonality
from synthaudio.runtime.patterns.steps import Pass, Step


class Order(IntEnum):
    UP = 0
    DOWN = 1
    UPDOWN = 2
    RANDOM = 3


@dataclass(eq=False)
class Arpeggio:
    """These are the settings of an arpeggio generator."""

    tonality: Tonality
    order: Order
    octaves: Number
    step: Wide
    bars: Number | None


class ArpeggioSource:
    _settings: Arpeggio
    _rng: RandomStream
    _key: Key
    _octaves: int
    _position: Wide
    _chord_end: Wide
    _end: Wide
    _pitches: list[int]  # of the present chord
    _played: int  # the notes so far under that chord
    _last: int  # the index of the latest

    def __init__(self, settings: Arpeggio) -> None:
        self._settings, self._rng = settings, RandomStream()
        self._pitches = []

    def length(self, this: Pass) -> Wide:
        bars, chords = self._settings.bars, self._settings.tonality.chords
        if bars is not None:
            return this.params.whole(bars) * this.meter.bar
        return chords.ends[-1] if chords else this.meter.bar

    def begin(self, this: Pass) -> None:
        self._rng.restart(hashed(this.key).key)
        self._key = self._settings.tonality.key(this)
        self._octaves = this.params.whole(self._settings.octaves)
        self._position = self._chord_end = this.start
        self._end = this.start + self.length(this)

    def next_step(self) -> Step | None:
        key, position = self._key, self._position
        if position == self._end:
            return None
        if position == self._chord_end:
            self._chord_end += key.room(position, self._end - position)
            self._played = 0
            self._pitches.clear()
            key.add_pitches(self._pitches, 0, 12 * self._octaves - 1, key.chord(position).classes)
        length = min(self._settings.step, self._chord_end - position)
        self._last = self._next_index()
        self._position += length
        self._played += 1
        if key.is_break(position):
            return Step(None, length)
        return key.step(self._pitches[self._last], length)

    def _next_index(self) -> int:
        count, played = len(self._pitches), self._played
        match self._settings.order:
            case Order.UP:
                return played % count
            case Order.DOWN:
                return count - 1 - played % count
            case Order.UPDOWN:
                return count - 1 - abs(played % (2 * count - 2) - (count - 1))
        if not played:
            return self._rng.below(count)
        other = self._rng.below(count - 1)  # never the same pitch twice running
        return other + (other >= self._last)
