"""Events and positions are what a game hears back from the runtime."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple
from weakref import WeakValueDictionary

from synthaudio.plan.plan import Plan
from synthaudio.plan.troubles import SourceLocation, described
from synthaudio.runtime import cues, engine
from synthaudio.runtime.core.time import QUARTER
from synthaudio.runtime.cues import NONE, EventKind, bank_of, index_in_bank
from synthaudio.schema.errors import PresetError

_MOST_MARKS = 2**17  # of a game's own, that are sent and not yet heard of
_GONE_LEVELS = 8


class Event(NamedTuple):
    """An event is a `"beat"`, `"mark"` or `"scene"`, or a `"fault"` that `name` describes.

    It may also be a play of the sound `name` that was `"dropped"`, or whose voice was `"stolen"`.
    """

    kind: str
    name: str
    seconds: float
    bar: int
    beat: float


class Position(NamedTuple):
    """This is a moment of the music. `bar` and `beat` count from 1, and `phase` from 0 to 1."""

    seconds: float
    bar: int
    beat: int
    phase: float
    tempo: float
    scene: str | None


class Marks:
    """Marks travel through the runtime as numbers: first a preset's own, and then a game's."""

    def __init__(self, written: Sequence[str]) -> None:
        self._written, self._numbers = written, count(len(written))
        self._sent: dict[int, str] = {}

    def number_mark(self, name: str) -> int:
        """Return the number under which a game's own mark is to travel."""
        self._sent[number := next(self._numbers)] = name
        self._sent.pop(number - _MOST_MARKS, None)
        return number

    def name_of_mark(self, number: int) -> str:
        """Return the name of a mark that has come back. A game's own is then forgotten."""
        return self._written[number] if number < len(self._written) else self._sent.pop(number, "")


class Reports(Marks):
    """This turns the numbers in an engine's events and positions back into names."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.marks)
        self._plan, self._scenes = plan, list(plan.names.scenes)
        self._banks: dict[int, tuple[list[str], Sequence[SourceLocation | PresetError]]] = {}
        self._plans = WeakValueDictionary[int, Plan]()
        self.add(plan)

    def add(self, plan: Plan) -> None:
        """Learn a plan's names. They outlast a level, since its events may still be unread."""
        self._banks[plan.names.bank] = list(plan.names.sounds), plan.troubles.causes
        self._plans[plan.names.bank] = plan
        for bank in [bank for bank in list(self._banks) if bank not in self._plans][:-_GONE_LEVELS]:
            del self._banks[bank]

    def event(self, event: cues.Event) -> Event:
        plan, name = self._plan, ""
        if event.kind == EventKind.SCENE:
            name = self._scenes[event.name]
        elif event.kind == EventKind.FAULT:
            _, causes = self._banks.get(bank_of(event.name), (None, None))
            name = "" if causes is None else str(described(event, causes, with_line=False))
        elif event.kind in (EventKind.DROPPED, EventKind.STOLEN):
            sounds, _ = self._banks.get(bank_of(event.name), (None, None))
            name = sounds[index_in_bank(event.name)] if sounds else ""
        elif event.kind == EventKind.MARK:
            name = self.name_of_mark(event.name)
        kind, seconds = event.kind.name.lower(), event.frame / plan.rate
        return Event(kind, name, seconds, event.time.bar, event.time.beat)

    def position(self, position: engine.Position) -> Position:
        frame, (bar, ticks), tempo, scene = position
        beats, phase = divmod(ticks, QUARTER)
        name = None if scene == NONE else self._scenes[scene]
        return Position(frame / self._plan.rate, bar, beats + 1, phase / QUARTER, tempo, name)
