"""An output is all that the game's threads and the sound card's thread share.

    game ─▶ post ─▶ ring of messages ─▶ fill ─▶ sound card
    game ◀─ heard, next_event ◀─ rings ◀──┘

The game's calls must not overlap one another, which in Python the GIL sees to.
"""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Atomic, Doubles, Floats, exported
from synthaudio.runtime.commands import Listen, Move, Override, Play, Request, Timing
from synthaudio.runtime.core.ring import Ring
from synthaudio.runtime.cues import Event, EventKind
from synthaudio.runtime.engine import Engine, Position, overflow_factor
from synthaudio.runtime.journal import MAX_EVENTS
from synthaudio.runtime.levels import Level
from synthaudio.runtime.live.output_stage import LONGEST_BLOCK, OutputStage
from synthaudio.runtime.live.stopwatch import Stopwatch, SystemClock
from synthaudio.runtime.mixer.patch import Stage
from synthaudio.runtime.snapshot import Snapshot

ROOM = 4096  # messages; `overflow_factor` says which commands may go past it
LOOKAHEAD = 0.002  # seconds, of the safety limiter
_MESSAGES_PER_FRAME = 2  # so that a flood leaves time for the sound
_MOST_BLOCKS = 8192  # of which the game has not yet heard
_UNDERFLOW = 4  # PortAudio's flag


class Volume(NamedTuple):
    value: float
    fade: float


class Swap(NamedTuple):
    """A swap hands the sound card's thread a new engine, to crossfade to."""

    engine: Engine


class Query(NamedTuple):
    """A query asks the sound card's thread for a snapshot."""

    number: int


# A play's params travel ahead of it, one by one.
Message = Request | Override | Swap | Level | Query


class Report(NamedTuple):
    """A report describes one block. `swaps` tells which engine made it."""

    heard_at: float
    swaps: int
    position: Position
    peak: float
    is_over: bool


class TimedEvent(NamedTuple):
    heard_at: float
    swaps: int
    event: Event


class Output:
    """An output takes messages from the game, and fills the sound card's buffers."""

    crash: int  # the callback leaves the number of a fault here, so it must be the first field
    made: Atomic  # blocks
    frame: Atomic  # the engine's
    underruns: Atomic
    refused: int  # requests for which there was no room
    load: float
    swaps_done: Atomic  # how many earlier engines are no longer in use
    answered: Atomic  # the number of the query that `snapshot` answers
    snapshot: Snapshot
    stage: OutputStage
    _rate: int
    _latency: float
    _is_paused: Atomic
    _is_retired: Atomic
    _borrowers: Atomic  # the game's threads that need the engine for a moment
    _queries: int
    _is_filling: Atomic  # it stays set after a crash, and in a child that was forked in mid-block
    _swaps: int
    _messages: Ring[Message]
    _volume: Ring[Volume]  # only the latest, apart from the messages, so that no flood loses it
    _params: list[Override]
    _reports: Ring[Report]
    _events: Ring[TimedEvent]
    _faults: Ring[TimedEvent]
    _audio_clock: Stopwatch
    _game_clock: Stopwatch
    _heard: Report
    _peak: float

    @exported
    def __init__(self, engine: Engine, limiter: list[Stage], rate: int, clock: SystemClock) -> None:
        self.stage, self._rate = OutputStage(engine, limiter, rate), rate
        self.crash = self.made = self.frame = self.underruns = self.swaps_done = self.refused = 0
        self.answered = self._borrowers = self._queries = 0
        self._is_paused = self._is_retired = self._is_filling = self._swaps = 0
        self.load = self._latency = self._peak = 0.0
        self._messages, self._reports = Ring[Message](4 * ROOM), Ring[Report](_MOST_BLOCKS)
        self._events, self._faults = Ring[TimedEvent](MAX_EVENTS), Ring[TimedEvent](MAX_EVENTS)
        self._audio_clock, self._game_clock = Stopwatch(clock), Stopwatch(clock)
        self._heard = Report(0.0, 0, engine.position(), 0.0, False)
        self._volume = Ring[Volume](1)
        self._params = []

    # The sound card's thread

    @exported
    def fill(self, out: Floats, times: Doubles, flags: int) -> None:
        """Fill the card's buffer. `times` are PortAudio's: of the input, now, and the output."""
        self._is_filling = 1
        if self._is_retired or self._borrowers:
            out[:] = 0
        else:
            self._fill(out, times, flags)
        self._is_filling = 0

    def _fill(self, out: Floats, times: Doubles, flags: int) -> None:
        began, ahead = self._audio_clock.seconds(), times.item(2) - times.item(1)
        if not times.item(1) or not 0 < ahead < self._latency + 1:  # some drivers do not know
            ahead = self._latency
        self.underruns += flags & _UNDERFLOW != 0
        self._obey(_MESSAGES_PER_FRAME * len(out) // 2)
        for first in range(0, len(out), 2 * LONGEST_BLOCK):
            part = out[first : min(first + 2 * LONGEST_BLOCK, len(out))]
            self._render(
                part, began + ahead + LOOKAHEAD + 0.5 * (first + 0.5 * len(part)) / self._rate
            )
        seconds = 0.5 * len(out) / self._rate
        spent = self._audio_clock.seconds() - began
        self.load += spent - self.load * seconds  # an average over about a second
        self.made += 1

    def _obey(self, most: int) -> None:
        stage = self.stage
        is_paused = self._is_retired != 0 or stage.main.stands_still
        stage.main.set_paused(self._is_paused != 0)
        if volume := self._volume.pop():
            stage.main.set_volume(volume.value, volume.fade)
        for _ in range(min(most, self._messages.count)):
            message = self._messages.pop()
            match message:
                case Override():
                    self._params.append(message)
                case Request():
                    command = message.command
                    if isinstance(command, Play):
                        command = command._replace(params=self._params)
                    stage.engine.submit(message._replace(command=command), is_paused)
                    self._params.clear()
                case Level():
                    stage.engine.add_level(message)
                case Query():
                    self.answered = -1
                    self.snapshot = stage.engine.snapshot()
                    self.answered = message.number
                case Swap():
                    stage.swap(message.engine)
                    message.engine.drop_events()
                    self._swaps += 1

    def _render(self, out: Floats, heard_at: float) -> None:
        block, engine = self.stage.render(len(out) // 2), self.stage.engine
        block.interleave(out)
        while event := engine.next_event():
            ring = self._faults if event.kind == EventKind.FAULT else self._events
            ring.push(TimedEvent(heard_at, self._swaps, event))
        is_over = engine.performance.tail.is_over
        self._reports.push(Report(heard_at, self._swaps, engine.position(), block.peak(), is_over))
        self.frame, self.swaps_done = engine.frame, self._swaps - (self.stage.leaving is not None)

    # The game's threads

    @exported
    def post(self, request: Request) -> bool:
        """Send a request, and say whether there was room for it."""
        command = request.command
        # Moves come in streams, and each makes up for the last, so they are dropped first.
        room = ROOM * (1 if isinstance(command, Move | Listen) else overflow_factor(command))
        if isinstance(command, Play):
            room -= len(command.params)
        if self._messages.count >= room:
            self.refused += 1
            return False
        if isinstance(command, Play):
            for override in command.params:
                self._messages.push(override)
        return self.send(request)

    @exported
    def move(self, voice: int, x: float, y: float, z: float, fade: float, number: int) -> None:
        """Send a `Move` for now. Games send thousands a second, and plain numbers are quickest."""
        self.post(Request(Move(voice, (x, y, z), fade), Timing.NOW, number))

    @exported
    def send(self, message: Message) -> bool:
        if self._messages.count == self._messages.capacity:
            return False
        self._messages.push(message)
        return True

    @exported
    def set_volume(self, value: float, fade: float) -> None:
        self._volume.push(Volume(value, fade))

    @exported
    def set_paused(self, is_paused: bool) -> None:
        self._is_paused = is_paused

    @exported
    def set_latency(self, seconds: float) -> None:
        self._latency = seconds

    @exported
    def retire(self) -> None:
        """Give the card only silence from now on, and leave the engine to the game's threads."""
        self._is_retired = 1

    @exported
    def borrow(self, change: int) -> None:
        """Keep the card's thread out of the engine for a while: 1 begins that, and -1 ends it."""
        self._borrowers += change

    @exported
    def query(self) -> int:
        """Ask for a snapshot, and return the number that `answered` will reach, or 0 if full."""
        self._queries += 1
        return self._queries if self.send(Query(self._queries)) else 0

    @exported
    def hand_over(self) -> None:
        """Obey all that was sent, if the engine is retired or borrowed and the card has left it."""
        if (self._is_retired or self._borrowers) and not self._is_filling:
            self._obey(self._messages.capacity)

    @exported
    def heard(self, at_once: bool) -> Report:
        """Return the report of the block that is being heard, or `at_once` of the last one made."""
        now = self._game_clock.seconds()
        while (report := self._reports.peek()) and (at_once or report.heard_at <= now):
            self._heard, self._peak = report, max(self._peak, report.peak)
            self._reports.drop()
        return self._heard

    @exported
    def take_peak(self) -> float:
        self.heard(False)
        peak, self._peak = self._peak, 0.0
        return peak

    @exported
    def next_event(self) -> TimedEvent | None:
        """Remove and return the oldest event that has been heard. Faults come last."""
        now = self._game_clock.seconds()
        return _take_due(self._events, now) or _take_due(self._faults, now)


def _take_due(ring: Ring[TimedEvent], now: float) -> TimedEvent | None:
    event = ring.peek()
    return ring.pop() if event and event.heard_at <= now else None
