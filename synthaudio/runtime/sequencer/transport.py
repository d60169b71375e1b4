"""The transport is the state that all parts of a sequencer share."""

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.commands import Command, Coordinates, Play, Span, is_stepwise
from synthaudio.runtime.core.controls import Point
from synthaudio.runtime.core.formula import Number, Params
from synthaudio.runtime.core.ramp import SHORTEST_FADE, Ramp
from synthaudio.runtime.core.rng import Hash, hashed
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import BarBeat, Beats, Moment, Ticks
from synthaudio.runtime.cues import Cue, Event, EventKind, bank_of, index_in_bank
from synthaudio.runtime.sequencer.clock import Clock
from synthaudio.runtime.sequencer.event_queue import EventQueue
from synthaudio.runtime.sequencer.gates import Gates
from synthaudio.runtime.sequencer.score import Opening, Score, Sound
from synthaudio.runtime.snapshot import Due

MAX_DENSITY = 20_000  # notes and commands in one second


class Transport:
    """A transport holds the clock, the event queue, the params and the cues of one performance."""

    score: Score
    scores: Table[Score]  # by bank: the preset's own, and those of its levels
    unloaded: Table[Score]  # those of levels whose voices are still fading out
    opening: Opening
    seed: Hash
    first_turn: Wide
    clock: Clock
    queue: EventQueue
    params: Params
    gates: Gates
    cues: list[Cue]
    scene_key: float  # the semitones by which the present scene moves pitched tracks
    outer_key: float  # and by which the preset that is playing this one moves all that is pitched
    is_stepwise: bool  # whether the mixer must catch up before each thing that happens
    next_id: int
    density: int  # how much the preset has asked for in this second
    second: int

    def __init__(self, score: Score, opening: Opening, ramps: list[Ramp], cues: list[Cue]) -> None:
        self.score, self.opening, self.seed, self.cues = score, opening, hashed(opening.seed), cues
        self.first_turn = opening.seed
        if (turn := opening.turn) is not None:
            self.first_turn = turn
        self.clock = Clock(score.rate, score.meter, opening.origin)
        self.queue = EventQueue(self.clock, opening.origin)
        self.params = Params(ramps, opening.origin)
        self.gates = Gates(cues)
        self.scores, self.is_stepwise = Table[Score](), score.is_stepwise
        self.scores.put(0, score)
        self.unloaded = Table[Score]()
        self.scene_key, self.outer_key = 0.0, opening.key
        self.next_id = self.density = self.second = 0

    @property
    def frame(self) -> int:
        return self.queue.frame

    @property
    def position(self) -> Wide:
        return self.queue.position

    def move_to(self, frame: int) -> None:
        self.queue.move_to(frame)
        self.params.frame = frame

    def sound(self, number: int) -> Sound | None:
        """Return a sound, unless it belongs to a level that has been unloaded."""
        score = self.scores.get(bank_of(number))
        return score.sounds[index_in_bank(number)] if score else None

    def cued_sound(self, number: int) -> Sound:
        """Return a sound that has been played, though its level may since have been unloaded."""
        score = self.scores.get(bank_of(number)) or self.unloaded.get(bank_of(number))
        assert score
        return score.sounds[index_in_bank(number)]

    def prepare_for(self, command: Command) -> None:
        """Make the mixer keep step from now on, if this command needs that."""
        self.is_stepwise |= is_stepwise(command)
        if isinstance(command, Play) and (sound := self.sound(command.sound)):
            self.is_stepwise |= sound.rules.is_stepwise

    def limited(self, control: int, value: Number) -> float:
        """Read a param's new value, and hold it within the param's range."""
        for score in self.scores.values:
            if 0 <= control - score.first_control < len(score.ranges):
                low, high = score.ranges[control - score.first_control]
                return min(max(self.params.read(value), low), high)
        return self.params.read(value)

    def point_of(self, coordinates: Coordinates) -> Point:
        params, (x, y, z) = self.params, coordinates
        return Point(params.read(x), params.read(y), params.read(z))

    def seconds(self, span: Span) -> float:
        """Read a length. One in beats or bars is taken at the present tempo."""
        if isinstance(span, Beats):
            return self.clock.seconds(span.ticks(self.clock.meter))
        return self.params.read(span)

    def moment_after(self, at: Number | BarBeat, frame: int, beat: BarBeat) -> Moment:
        """Return the moment of a written time, counted from a start at that frame and beat."""
        if isinstance(at, BarBeat):
            return BarBeat(at.bar + beat.bar - 1, at.beats + beat.beats)
        return frame + self.clock.frames(self.params.read(at))

    def due_of(self, moment: Moment) -> Due:
        """Return a moment in a form that holds in another performance too."""
        if isinstance(moment, BarBeat | Ticks):
            return moment
        return max(self.clock.frame_of(moment) - self.frame, 0) / self.clock.rate

    def moment_of(self, due: Due) -> Moment:
        if isinstance(due, BarBeat | Ticks):
            return due
        return self.after(due)

    def after(self, seconds: float) -> int:
        """Return the frame that is so long from now."""
        return self.frame + self.clock.frames(seconds)

    def fade_end(self, seconds: float) -> int:
        """Return the end of a fade that begins now. Only on the first frame may it take no time."""
        return self.after(max(seconds, 0 if self.frame == self.opening.origin else SHORTEST_FADE))

    def new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1

    def announce(self, kind: EventKind, name: int) -> None:
        """Cue an event for the game, at the present time."""
        self.cues.append(Event(self.frame, kind, name, self.clock.bar_beat(self.position)))

    def tally(self, things: int = 1) -> None:
        """Count what the preset asks for, so that a flood or a loop of scenes can be stopped."""
        second = self.frame // self.clock.rate
        if second != self.second:
            self.second, self.density = second, 0
        self.density += things
