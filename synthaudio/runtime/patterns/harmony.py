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
    classes: int  # without a slash bass that is foreign to it
    bass: int

    def transposed(self, semitones: int) -> "Chord":
        turned = self.classes << semitones % 12
        classes = (turned | turned >> 12) & 0xFFF
        return Chord((self.root + semitones) % 12, classes, (self.bass + semitones) % 12)


NO_CHORD = Chord(0, 0, 0)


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
        """Return the chord at a position, which is the tonic's wherever none is written."""
        if self.chords and not self.is_break(position):
            return self.chords.at(position)
        root = self.root
        third = 3 if self.scale & class_of(root + 3) else 4
        fifth = 7 if self.scale & class_of(root + 7) else 2 * third  # diminished, or augmented
        triad = class_of(root) | class_of(root + third) | class_of(root + fifth)
        return Chord(root % 12, triad, root % 12)

    def is_break(self, position: Wide) -> bool:
        """Tell whether the progression has "N.C." at a position, so the accompaniment rests."""
        return self.chords is not None and self.chords.at(position) == NO_CHORD

    def room(self, position: Wide, most: Wide) -> Wide:
        """Return the time until the chord changes, or `most` if that is less."""
        return min(most, self.chords.left(position)) if self.chords else most

    def passing(self, chord: Chord) -> int:
        """Return the scale, altered to fit a chord: under E major, A minor has G♯ in place of G."""
        sounding = chord.classes | class_of(chord.bass)
        classes, fixed = self.scale, sounding | class_of(self.root)
        for note in range(12):
            if sounding & ~self.scale & class_of(note):
                way = 1 if (note - chord.root) % 12 in (0, 3, 6, 10) else -1  # 1 if it is flattened
                rivals = classes & ~fixed
                classes &= ~(rivals & class_of(note + way) or rivals & class_of(note - way))
        return classes | sounding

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
            for chord in self.chords.chords:
                if chord != NO_CHORD:
                    root = home + (chord.root - home + 6) % 12 - 6
                    break
        tonic = round(root)
        return Key(tonic, root - tonic, self.scales[tonic % 12], self.chords)
