"""A port is an engine that speaks only in arrays of numbers, to a program in another language.

One thread may call `render`, and one other all the rest. Neither ever waits.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from synthaudio.compiler.subset.library import Atomic, Doubles, Floats, Region, exported
from synthaudio.runtime.commands import Override, Request, Restore, Timing
from synthaudio.runtime.core.ring import Ring
from synthaudio.runtime.core.time import QUARTER
from synthaudio.runtime.cues import NONE, Event
from synthaudio.runtime.engine import Engine, Position, Setup
from synthaudio.runtime.journal import MAX_EVENTS
from synthaudio.runtime.mixer.blocks import Workspace
from synthaudio.runtime.mixer.patch import Stage
from synthaudio.runtime.mixer.safety_limiter import SafetyLimiter
from synthaudio.runtime.port import wire
from synthaudio.runtime.port.recipes import Recipe, StoredFile
from synthaudio.runtime.port.saving import Checksums
from synthaudio.runtime.port.state_reader import StateReader
from synthaudio.runtime.port.state_writer import StateWriter
from synthaudio.runtime.port.wire import Verb
from synthaudio.runtime.snapshot import Parcel, Snapshot

ROOM = 2**17  # numbers on their way: about 4,000 commands. Plays and moves may fill only half
# The slots of the row with which a port is opened. The value of each param follows them.
SEED, SCENE, IS_LIMITED, FIRST_VALUE = 0, 2, 3, 4
_REPORTS = 1024  # blocks
_STATES_A_SECOND = 20  # and after each setting. One for every block would take a fifth of the time


@dataclass(eq=False)
class Bundle:
    """A bundle is all that an export holds of a preset at one rate."""

    setup: Setup
    recipes: list[Recipe]
    limiter: list[Stage]
    names: Checksums


class _Report(NamedTuple):
    made: int
    position: Position
    peak: float


def _is_fleeting(row: Doubles) -> bool:
    """Tell whether a command leaves the saved state as it is, and so may be dropped sooner."""
    return row.item(wire.VERB) in (Verb.PLAY, Verb.MOVE, Verb.LISTENER, Verb.MARK)


class Port:
    """A port wraps an engine in rings of commands, events and positions."""

    made: Atomic  # frames, pauses included
    engine: Engine
    _bundle: Bundle
    _limiter: SafetyLimiter | None
    _workspace: Workspace
    _rows: Ring[float]
    _row: Doubles
    _params: list[Override]
    _volume: float
    _events: Ring[tuple[int, Event]]
    _reports: Ring[_Report]
    _heard: _Report
    _peak: float
    _state: Doubles
    _states: Atomic  # a sequence lock: it is odd while a state is being written
    _state_due: int
    _writer: StateWriter
    _reader: StateReader
    _parcel: Parcel

    @exported
    def __init__(self, bundle: Bundle, opening: Doubles) -> None:
        setup, seed = bundle.setup, wire.wide_in(opening, SEED, 2)
        for recipe in bundle.recipes:
            recipe.fill(seed, region := Region())
            region.free()
        values = [opening.item(slot) for slot in range(FIRST_VALUE, len(opening))]
        begins = setup.opening._replace(seed=seed, scene=int(opening.item(SCENE)))
        begins = begins._replace(has_deadline=opening.item(IS_LIMITED) != 0)
        self.engine = engine = Engine(setup._replace(params=values, opening=begins))
        self._bundle, self._workspace = bundle, Workspace(setup.score.rate, setup.longest_block)
        self._limiter = None
        if opening.item(IS_LIMITED):
            self._limiter = SafetyLimiter(bundle.limiter, self._workspace)
        self._params = []
        self._rows, self._row = Ring[float](ROOM), np.empty(ROOM, np.float64)
        self._events, self._reports = Ring[tuple[int, Event]](MAX_EVENTS), Ring[_Report](_REPORTS)
        self.made, self._states, self._volume, self._peak = 0, 0, 1.0, 0.0
        self._heard = _Report(0, engine.position(), 0.0)
        self._state = np.empty(bundle.names.length(), np.float64)
        self._writer = StateWriter(bundle.names, self._state)
        self._reader = StateReader(bundle.names)
        self._parcel = Parcel(engine.performance.sequencer.player.locator.snapshot())
        self._write_state(self._parcel.snapshot)

    # The thread that renders

    @exported
    def render(self, out: Floats) -> None:
        """Obey all that has been sent, and fill an array with frames, left and right in turn."""
        self._obey()
        engine, longest = self.engine, 2 * self._workspace.longest
        for first in range(0, len(out), longest):
            self._render_block(out[first : min(first + longest, len(out))])
        if not len(out):
            self._write_state(engine.snapshot())
        elif self.made >= self._state_due:
            self._write_state(engine.performance.sequencer.player.locator.snapshot())

    def _render_block(self, out: Floats) -> None:
        engine, frames = self.engine, len(out) // 2
        self._workspace.begin(self.made, self.made + frames)
        block = self._workspace.silence()
        block.add_part(engine.next_block(frames))
        if self._limiter:
            self._limiter.process(block)
        block.interleave(out)
        while event := engine.next_event():
            self._events.push((self.made, event))
        self._reports.push(_Report(self.made, engine.position(), block.peak()))
        self.made += frames
        while chunk := engine.disk.next_order():
            for recipe in self._bundle.recipes:
                if isinstance(recipe, StoredFile) and recipe.trouble == chunk.file:
                    recipe.read(chunk.first, chunk.samples)
            chunk.deliver(True)

    def _obey(self) -> None:
        rows = self._rows
        while (length := rows.peek()) and rows.count >= length:
            row = self._row[: int(length)]
            for slot in range(len(row)):
                row[slot] = rows.pop() or 0.0
            self._obey_row(row)

    def _obey_row(self, row: Doubles) -> None:
        engine, verb = self.engine, row.item(wire.VERB)
        self._state_due = self._state_due if _is_fleeting(row) else 0
        is_main = verb in (Verb.VOLUME, Verb.PAUSE, Verb.RESUME) and not row.item(wire.VOICE) > 0
        if verb == Verb.RESTORE:
            self._parcel.snapshot = self._reader.read(row[wire.VERB :])
            engine.submit(Request(Restore(self._parcel), Timing.NOW, NONE), False)
            self._set_volume(row.item(wire.VOICE), 0.0)
        elif not (is_main and math.isnan(row.item(wire.LAYER))):
            engine.submit(wire.request_of(row, self._params), False)
        elif verb == Verb.VOLUME:
            self._set_volume(row.item(wire.VALUE), row.item(wire.FADE + 1))
        else:
            engine.set_paused(verb == Verb.PAUSE)

    def _set_volume(self, volume: float, fade: float) -> None:
        self._volume = volume
        self.engine.set_volume(volume, fade)

    def _write_state(self, snapshot: Snapshot) -> None:
        self._state_due = self.made + self._bundle.setup.score.rate // _STATES_A_SECOND
        self._states += 1
        self._writer.write(snapshot, self._volume)
        self._states += 1

    # The game's thread. What it reads is of `lag` frames ago, which is the sound card's latency

    @exported
    def send(self, row: Doubles) -> bool:
        """Send a row of `wire.py`, and say whether there was room for it."""
        if self._rows.count + len(row) > ROOM >> _is_fleeting(row):
            return False
        self._rows.push(float(len(row)))
        for slot in range(1, len(row)):
            self._rows.push(row.item(slot))
        return True

    @exported
    def next_event(self, out: Doubles, lag: int) -> bool:
        """Write the oldest event's kind, name, detail, frame, bar and beat, if there is one."""
        waiting = self._events.peek()
        if not waiting or waiting[0] >= self.made - lag:
            return False
        self._events.drop()
        _, (frame, kind, name, time, detail) = waiting
        for slot, number in enumerate((int(kind), name, detail, frame, time.bar)):
            out[slot] = number
        out[5] = time.beat
        return True

    @exported
    def clock(self, out: Doubles, lag: int) -> None:
        """Write the frame, bar, beat, phase, tempo and scene that are being heard."""
        self._catch_up(lag)
        frame, (bar, ticks), tempo, scene = self._heard.position
        beats, phase = divmod(ticks, QUARTER)
        out[0], out[1], out[2], out[3] = frame, bar, int(beats) + 1, phase / QUARTER
        out[4], out[5] = tempo, scene

    @exported
    def take_peak(self, out: Doubles, lag: int) -> None:
        """Write the highest sample that has been heard since the last call."""
        self._catch_up(lag)
        out[0], self._peak = self._peak, 0.0

    def _catch_up(self, lag: int) -> None:
        while (report := self._reports.peek()) and report.made < self.made - lag:
            self._heard, self._peak = report, max(self._peak, report.peak)
            self._reports.drop()

    @exported
    def state(self, out: Doubles, lag: int) -> bool:
        """Copy the row of `saving.py` as it was last written, and say whether it is whole."""
        before, length = self._states, int(self._state.item(0))
        out[:length] = self._state[:length]
        return before % 2 == 0 and self._states == before
