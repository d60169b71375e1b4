"""An engine is the top of the runtime: requests go in, and blocks and events come out."""

import math
from typing import NamedTuple

from synthaudio.compiler.subset.library import Floats, Region, exported
from synthaudio.runtime.commands import (
    Ask,
    Command,
    Enter,
    Mark,
    Move,
    Play,
    Release,
    Request,
    Restore,
    Stop,
    Timing,
    Unload,
)
from synthaudio.runtime.core.controls import FIRST_PARAM, at_rest
from synthaudio.runtime.core.faults import FLOOD, NOT_FINITE
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.core.ring import Ring
from synthaudio.runtime.core.time import BarBeat
from synthaudio.runtime.cues import Event, EventKind, Obeyed
from synthaudio.runtime.journal import MAX_EVENTS, Journal
from synthaudio.runtime.levels import Level
from synthaudio.runtime.loop import Loop
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.disk import Disk
from synthaudio.runtime.mixer.main_fader import MainFader
from synthaudio.runtime.mixer.patch import Patch
from synthaudio.runtime.performance import Performance
from synthaudio.runtime.sequencer.score import Opening, Score
from synthaudio.runtime.snapshot import Snapshot

MAX_WAITING = 16_384  # requests whose time has not come


class Setup(NamedTuple):
    """A setup is all that an engine is made from."""

    score: Score
    patch: Patch
    params: list[float]
    opening: Opening
    longest_block: int
    longest_take: int = 0  # how many requests that took effect are kept until they are read
    logs_cues: bool = False


class Position(NamedTuple):
    """A position says where a frame lies in the music."""

    frame: int
    time: BarBeat
    tempo: float
    scene: int


def overflow_factor(command: Command) -> int:
    """Return how many times its usual limit a queue may hold, and still accept this command.

    A lost play is soon forgotten, but a lost release or scene would be heard for ever.
    """
    if isinstance(command, Release | Stop | Enter | Ask | Unload | Restore):
        return 3
    return 1 if isinstance(command, Play | Mark) else 2


class Engine:
    """An engine owns one performance, the levels loaded into it, and the main fader."""

    frame: int  # the next to be made
    performance: Performance
    journal: Journal
    loop: Loop
    disk: Disk
    _levels: list[Level]
    _main: MainFader
    _workspace: Workspace
    _faults: Ring[Event]  # apart from the other events, so that no flood can push them out

    @exported
    def __init__(self, setup: Setup) -> None:
        score, patch, params, opening, longest_block, longest_take, logs_cues = setup
        self.frame, self._faults = 0, Ring[Event](MAX_EVENTS)
        self._workspace = Workspace(score.rate, longest_block)
        self.disk, self._main = self._workspace.disk, MainFader(score.rate)
        self._levels = []
        self.journal = Journal(longest_take, logs_cues)
        ramps = [at_rest(control) for control in range(FIRST_PARAM)]
        for value in params:
            ramps.append(Ramp(value))
        self.performance = Performance(
            score, patch, opening, ramps, self._workspace, self.journal, Region()
        )
        self.loop = Loop(self.performance, ramps, self._workspace.faults)

    @exported
    def submit(self, request: Request, is_paused: bool) -> bool:
        """Queue a request, and say whether there was room for it."""
        sequencer = self.performance.sequencer
        has_room = sequencer.transport.queue.count < MAX_WAITING * overflow_factor(request.command)
        if has_room:
            sequencer.submit(request, is_paused or self._main.stands_still)
        else:
            self._workspace.faults.frame = self.frame
            self._workspace.faults.report(FLOOD)
            self._announce_faults()
        return has_room

    @exported
    def move(self, voice: int, x: float, y: float, z: float, fade: float, number: int) -> None:
        """Send a `Move` for now. Games send thousands a second, and plain numbers are quickest."""
        self.submit(Request(Move(voice, (x, y, z), fade), Timing.NOW, number), False)

    @exported
    def render_block(self, frames: int) -> Block:
        """Return the next block, which is always finite, and lasts until the next call."""
        self._workspace.begin(self.frame, self.frame + frames)
        if self.performance.tail.is_over:
            return self._workspace.silence()
        block = self.performance.render(self.frame + frames)
        if not block.peak() < math.inf:
            self._workspace.faults.report(NOT_FINITE)
            block.is_silent = True
        self._announce_faults()
        self.frame += frames
        for index in range(len(self._levels) - 1, -1, -1):
            if self._levels[index].leave_if_done(self.performance, self.frame):
                self._levels.pop(index).is_gone = 1
        return block

    @exported
    def render(self, out: Floats) -> None:
        """Fill an array of any length with the next frames, left and right in turn."""
        longest = 2 * self._workspace.longest
        for first in range(0, len(out), longest):
            part = out[first : min(first + longest, len(out))]
            block = self.next_block(len(part) // 2)
            block.interleave(part[: 2 * block.frames])
            part[2 * block.frames :] = 0

    def next_block(self, frames: int) -> Block:
        """Return a block from the main fader. It is cut short where a pause has faded out."""
        running = self._main.frames_left(frames)
        self._workspace.begin(self.frame, self.frame)
        block = self.render_block(running) if running else self._workspace.silence()
        self._main.apply(block)
        self._main.frame += frames - running
        return block

    @exported
    def set_volume(self, value: float, fade: float) -> None:
        self._main.set_volume(value, fade)

    @exported
    def set_paused(self, is_paused: bool) -> None:
        self._main.set_paused(is_paused)

    @exported
    def add_level(self, level: Level) -> None:
        level.join(self.performance)
        self._levels.append(level)

    @exported
    def snapshot(self) -> Snapshot:
        """Return where the piece is, once the commands for now have taken effect.

        Its lists last until the next call.
        """
        return self.performance.sequencer.snapshot()

    @exported
    def skip(self, until: int, heard_from: int) -> None:
        """Move on to a frame without making sound, for a seek or for the cues alone."""
        self._workspace.begin(self.frame, until)
        self.performance.skip(until, heard_from)
        self._announce_faults()
        self.frame = until

    @exported
    def rewind(self) -> None:
        """Begin the next pass of a loop."""
        self.loop.rewind(self.frame)

    @exported
    def position(self) -> Position:
        """Return where the next frame lies."""
        sequencer = self.performance.sequencer
        clock = sequencer.transport.clock
        return Position(
            self.frame, clock.middle_of(self.frame), clock.tempo, sequencer.player.scenes.present
        )

    @exported
    def frame_of(self, time: BarBeat) -> int:
        """Return the frame of a bar and beat, if the tempo holds."""
        return self.performance.sequencer.transport.clock.frame_of(time)

    @exported
    def expected_frames(self) -> float:
        return self.performance.sequencer.player.expected_frames()

    @exported
    def last_entry_frame(self) -> int:
        return self.performance.sequencer.player.last_entry_frame

    @exported
    def has_played_out(self) -> bool:
        return self.performance.has_played_out(self.frame)

    @exported
    def next_event(self) -> Event | None:
        """Remove and return the oldest unread event. Faults come last."""
        return self.journal.events.pop() or self.next_fault()

    @exported
    def next_fault(self) -> Event | None:
        return self._faults.pop()

    @exported
    def next_obeyed(self) -> Obeyed | None:
        return self.journal.obeyed.pop()

    def drop_events(self) -> None:
        while self.next_event():
            pass

    @exported
    def clear_log(self) -> None:
        self.journal.log.clear()

    def _announce_faults(self) -> None:
        for trouble, detail in self._workspace.faults.new:
            self._faults.push(
                Event(self.frame, EventKind.FAULT, trouble, self.position().time, detail)
            )
        self._workspace.faults.new.clear()
