"""The journal keeps the cues that someone outside the runtime wants to read."""

from typing import NamedTuple

from synthaudio.runtime.core.ring import Ring
from synthaudio.runtime.cues import Cue, Event, NestedStart, Obeyed

MAX_EVENTS = 4096  # unread events; past this the oldest are dropped


class Logged(NamedTuple):
    """This is a cue in the log, with the number of the performance that made it.

    The outermost performance is 0, and each `NestedStart` in the log begins the next.
    """

    performance: int
    cue: Cue


class Journal:
    """A journal holds events for the game, obeyed requests for a take, and perhaps every cue."""

    events: Ring[Event]
    obeyed: Ring[Obeyed]  # for a take, which keeps its beginning when it is full
    log: list[Logged]  # every cue, for MIDI export
    last_performance: int
    _logs: bool

    def __init__(self, longest_take: int, logs: bool) -> None:
        self.events, self.obeyed = Ring[Event](MAX_EVENTS), Ring[Obeyed](longest_take)
        self.last_performance, self._logs = 0, logs
        self.log = []

    def note(self, performance: int, cue: Cue) -> None:
        self.last_performance += isinstance(cue, NestedStart)
        if self._logs:
            self.log.append(Logged(performance, cue))
        if isinstance(cue, Event) and performance == 0:
            self.events.push(cue)
        elif isinstance(cue, Obeyed) and self.obeyed.count < self.obeyed.capacity:
            self.obeyed.push(cue)
