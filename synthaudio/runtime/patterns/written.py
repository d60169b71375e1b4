"""Written notes are a small tree, which is walked lazily so that memory stays flat."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.rng import RandomStream
from synthaudio.runtime.patterns.steps import Pass, Step


class Grouping(IntEnum):
    SERIES = 0  # all the parts, one after another
    CHOICE = 1  # one of the parts, at random
    MAYBE = 2  # all the parts half the time, and otherwise rests of their lengths


@dataclass(eq=False)
class Leaf:
    """A leaf holds a step, so that all the places where it is written can share one copy."""

    step: Step


@dataclass(eq=False)
class Group:
    grouping: Grouping
    parts: "list[Leaf | Group]"
    times: int = 1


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


class WrittenSource:
    _written: Written
    _rng: RandomStream
    _stack: list[_Place]

    def __init__(self, written: Written) -> None:
        self._written, self._rng = written, RandomStream()
        self._stack = []

    def length(self, this: Pass) -> Wide:
        return self._written.longest

    def begin(self, this: Pass) -> None:
        self._rng.restart(this.key)
        self._stack.clear()
        self._enter(self._written.group, False)

    def _enter(self, group: Group, is_muted: bool) -> None:
        first, end = 0, len(group.parts) * group.times
        if group.grouping == Grouping.CHOICE:
            first = self._rng.below(end)
            end = first + 1
        elif group.grouping == Grouping.MAYBE:
            is_muted |= self._rng.uniform() >= 0.5
        self._stack.append(_Place(group, first, end, is_muted))

    def next_step(self) -> Step | None:
        while self._stack:
            place = self._stack.pop()
            if place.next < place.end:
                self._stack.append(place._replace(next=place.next + 1))
                part = place.group.parts[place.next % len(place.group.parts)]
                if isinstance(part, Leaf):
                    return Step(None, part.step.length) if place.is_muted else part.step
                self._enter(part, place.is_muted)
        return None
