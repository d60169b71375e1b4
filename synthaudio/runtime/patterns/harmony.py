"""Generators take their pitches from a key: a tonic, a scale and perhaps some chords.

A set of pitch classes is a mask of twelve bits, of which the lowest stands for A.
"""

from dataclasses import dataclass
from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.patterns.steps import Pass, Step, Tone


def class_of(pitch: int) -> int:
    """Return the set that holds only the class of this pitch."""
    return 1 << pitch % 12


class Chord(NamedTuple):
    root: int
    classes: int


@dataclass(eq=False)
class Progression:
    """A progression is a sequence of chords that repeats for ever."""

    chords: list[Chord]
    ends: list[Wide]

    def _index_at(self, offset: Wide) -> int:
        low, high = 0, len(self.ends) - 1
        while low < high:
            middle = (low + high) >> 1
            if self.ends[middle] <= offset:
                low = middle + 1
            else:
                high = middle
        return low

    def at(self, position: Wide) -> Chord:
        return self.chords[self._index_at(position % self.ends[-1])]

    def left(self, position: Wide) -> Wide:
        """Return how much longer the chord at that position lasts."""
        offset = position % self.ends[-1]
        return self.ends[self._index_at(offset)] - offset


class Key(NamedTuple):
    root: int
    detune: float  # of a root that lies between semitones
    scale: int
    chords: Progression | None

    def chord(self, position: Wide) -> Chord:
        """Return the chord at a position, which without a progression is the tonic's."""
        if self.chords:
            return self.chords.at(position)
        root = self.root
        third = 3 if self.scale & class_of(root + 3) else 4
        fifth = 7 if self.scale & class_of(root + 7) else 2 * third  # diminished, or augmented
        return Chord(root % 12, class_of(root) | class_of(root + third) | class_of(root + fifth))

    def room(self, position: Wide, most: Wide) -> Wide:
        """Return the time until the chord changes, or `most` if that is less."""
        return min(most, self.chords.left(position)) if self.chords else most

    def passing(self, chord: Chord) -> int:
        """Return the scale, altered to fit a chord: under E major, A minor has G♯ in place of G."""
        classes, fixed = self.scale, chord.classes | class_of(self.root)
        for note in range(12):
            if chord.classes & ~self.scale & class_of(note):
                way = 1 if (note - chord.root) % 12 in (0, 3, 6, 10) else -1  # 1 if it is flattened
                rivals = classes & ~fixed
                classes &= ~(rivals & class_of(note + way) or rivals & class_of(note - way))
        return classes | chord.classes

    def add_pitches(self, pitches: list[int], low: int, high: int, classes: int) -> None:
        """Append those of these classes that lie from `low` to `high` semitones off the root."""
        for pitch in range(self.root + low, self.root + high + 1):
            if classes & class_of(pitch):
                pitches.append(pitch)

    def step(self, pitch: int, length: Wide, velocity: float = 1.0) -> Step:
        return Step(Tone(pitch + self.detune, velocity), length)


@dataclass(eq=False)
class Tonality:
    """This is how a generator finds its key. `scales` has the scale to use on each tonic."""

    root: Number | None
    scales: list[int]
    chords: Progression | None

    def key(self, this: Pass) -> Key:
        root = this.home
        if self.root is not None:
            root = this.params.read(self.root)
        elif self.chords:  # the first chord's root, as near to the instrument's own pitch as can be
            home = round(this.home)
            root = home + (self.chords.chords[0].root - home + 6) % 12 - 6
        tonic = round(root)
        return Key(tonic, root - tonic, self.scales[tonic % 12], self.chords)
