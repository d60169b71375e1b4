"""Written notes are a small tree, which is walked lazily so that memory stays flat."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.rng import RandomStream
from synthaudio.runtime.patterns.harmony import Chord
from synthaudio.runtime.patterns.steps import Pass, Step, Tone
from synthaudio.runtime.patterns.voice_leading import VoiceLeading


class Grouping(IntEnum):
    SERIES = 0  # all the parts, one after another
    CHOICE = 1  # one of the parts, at random
    MAYBE = 2  # all the parts half the time, and otherwise rests of their lengths


@dataclass(eq=False)
class Leaf:
    """A leaf holds a step, so that all the places where it is written can share one copy."""

    step: Step


@dataclass(eq=False)
class ChordLeaf:
    """A chord symbol is voiced as it is played, since chance may decide what comes before it."""

    chord: Chord
    velocity: float
    length: Wide


@dataclass(eq=False)
class Group:
    grouping: Grouping
    parts: "list[Leaf | ChordLeaf | Group]"
    times: int = 1
    transpose: float = 0.0


@dataclass(eq=False)
class Written:
    group: Group
    longest: Wide  # the most that a pass can last


class _Place(NamedTuple):
    """This says how far the walk has come through one group, counting each time round."""

    group: Group
    next: int
    end: int
    is_muted: bool
    transpose: float  # with that of the groups around it


class WrittenSource:
    """A written source walks the tree of notes, with a stack of the groups that it is in."""

    _written: Written
    _rng: RandomStream
    _stack: list[_Place]
    _voices: VoiceLeading
    _home: int
    _tones: list[Tone]
    _earlier_tones: list[Tone]  # a track reads one step ahead, so it may still need these

    def __init__(self, written: Written) -> None:
        self._written, self._rng = written, RandomStream()
        self._voices, self._home = VoiceLeading(), 0
        self._stack = []
        self._tones = []
        self._earlier_tones = []

    def length(self, this: Pass) -> Wide:
        return self._written.longest

    def begin(self, this: Pass) -> None:
        self._rng.restart(this.key)
        self._stack.clear()
        self._home = round(this.home)
        self._voices.pitches.clear()  # so that every pass is voiced alike, as a loop needs
        self._enter(self._written.group, False, 0.0)

    def _enter(self, group: Group, is_muted: bool, transpose: float) -> None:
        first, end = 0, len(group.parts) * group.times
        if group.grouping == Grouping.CHOICE:
            first = self._rng.below(end)
            end = first + 1
        elif group.grouping == Grouping.MAYBE:
            is_muted |= self._rng.uniform() >= 0.5
        self._stack.append(_Place(group, first, end, is_muted, transpose + group.transpose))

    def next_step(self) -> Step | None:
        while self._stack:
            place = self._stack.pop()
            if place.next < place.end:
                self._stack.append(place._replace(next=place.next + 1))
                part = place.group.parts[place.next % len(place.group.parts)]
                match part:
                    case Group():
                        self._enter(part, place.is_muted, place.transpose)
                    case Leaf() if place.is_muted:
                        return Step(None, part.step.length)
                    case Leaf():
                        return self._moved(part.step, place.transpose)
                    case ChordLeaf() if place.is_muted:
                        return Step(None, part.length)
                    case ChordLeaf():
                        return self._voiced(part, place.transpose)
        return None

    def _moved(self, step: Step, semitones: float) -> Step:
        content = step.content
        if semitones and isinstance(content, Tone):
            return Step(_transposed(content, semitones), step.length)
        if semitones and isinstance(content, list):
            tones = self._new_tones()
            for tone in content:
                tones.append(_transposed(tone, semitones))
            return Step(tones, step.length)
        return step

    def _voiced(self, leaf: ChordLeaf, semitones: float) -> Step:
        whole, tones = round(semitones), self._new_tones()
        chord, detune = leaf.chord.transposed(whole), semitones - whole
        self._voices.move_to(chord.classes, self._home)
        for pitch in self._voices.pitches:
            tones.append(Tone(pitch + detune, leaf.velocity))
        if chord.bass != chord.root:  # it comes last, so that the legato voices above keep theirs
            tones.append(Tone(self._voices.bass(chord.bass) + detune, leaf.velocity))
        return Step(tones, leaf.length)

    def _new_tones(self) -> list[Tone]:
        self._tones, self._earlier_tones = self._earlier_tones, self._tones
        self._tones.clear()
        return self._tones


def _transposed(tone: Tone, semitones: float) -> Tone:
    pitch = tone.pitch
    return tone if pitch is None else Tone(pitch + semitones, tone.velocity)
