"""The transport is the state that all parts of a sequencer share."""

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.formula import Params
from synthaudio.runtime.core.ramp import SHORTEST_FADE, Ramp
from synthaudio.runtime.core.rng import Hash, hashed
from synthaudio.runtime.cues import Cue, Event, EventKind
from synthaudio.runtime.sequencer.clock import Clock
from synthaudio.runtime.sequencer.event_queue import EventQueue
from synthaudio.runtime.sequencer.gates import Gates
from synthaudio.runtime.sequencer.score import Opening, Score

MAX_DENSITY = 20_000  # notes and commands in one second


class Transport:
    score: Score
    opening: Opening
    seed: Hash
    clock: Clock
    queue: EventQueue
    params: Params
    gates: Gates
    cues: list[Cue]
    next_id: int
    density: int  # how much the preset has asked for in this second
    second: int

    def __init__(self, score: Score, opening: Opening, ramps: list[Ramp], cues: list[Cue]) -> None:
        self.score, self.opening, self.seed, self.cues = score, opening, hashed(opening.seed), cues
        self.clock = Clock(score.rate, score.meter, opening.origin)
        self.queue = EventQueue(self.clock, opening.origin)
        self.params = Params(ramps, opening.origin)
        self.gates = Gates(cues)
        self.next_id = self.density = self.second = 0

    @property
    def frame(self) -> int:
        return self.queue.frame

    @property
    def position(self) -> Wide:
        return self.queue.position

    def after(self, seconds: float) -> int:
        """Return the frame that is so long from now."""
        return self.frame + self.clock.frames(seconds)

    def fade_end(self, seconds: float) -> int:
        """Return the end of a fade that begins now. Before the first frame, nothing can click."""
        return self.after(max(seconds, 0 if self.frame == self.opening.origin else SHORTEST_FADE))

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def announce(self, kind: EventKind, name: int) -> None:
        self.cues.append(Event(self.frame, kind, name, self.clock.bar_beat(self.position)))

    def tally(self, things: int = 1) -> None:
        """Count what the preset asks for, so that a flood or a loop of scenes can be stopped."""
        second = self.frame // self.clock.rate
        if second != self.second:
            self.second, self.density = second, 0
        self.density += things
