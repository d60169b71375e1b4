"""This module changes the tempo and the meter, and tells all that follows them."""

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.commands import Span
from synthaudio.runtime.core.controls import BAR, BEAT
from synthaudio.runtime.core.maths import LN_2, log2
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.core.time import QUARTER, Beats, Meter, Ticks, exact, share_of
from synthaudio.runtime.cues import EventKind, ParamChange, TempoChange
from synthaudio.runtime.sequencer.event_queue import (
    BEATS,
    METERS,
    TEMPOS,
    MeterChange,
    NextBeat,
    NextTempo,
    Rank,
)
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.transport import Transport
from synthaudio.runtime.snapshot import Grid, Tempos

# A ramp is a stair, as it must be in MIDI. Each step takes exactly as long as the slope would.
_STEP = QUARTER // 24
_ECHO_GLIDE = 0.05  # seconds, in which a musical time in an effect follows a change


class Tempo:
    """This keeps the tempo and its ramp, which changes it by the same amount on each beat."""

    usual: float  # to which it returns from a scene that has its own
    goal: float
    is_borrowed: bool  # whether the present scene has its own
    _next_meter: Meter | None  # it waits for a bar line
    _from: float
    _start: Wide
    _end: Wide
    _transport: Transport
    _plays: Plays

    def __init__(self, transport: Transport, plays: Plays) -> None:
        self._transport, self._plays, self.is_borrowed = transport, plays, False
        self.usual = transport.opening.tempo or transport.params.read(transport.score.tempo)
        self._next_meter = None
        self._aim(self.usual, self.usual, 0, 0)

    def carry_out(self, action: NextBeat | NextTempo | MeterChange) -> None:
        transport = self._transport
        match action:
            case NextBeat():
                transport.announce(EventKind.BEAT, 0)
                self._await_beat(action.position + transport.clock.meter.beat)
            case NextTempo():
                self._begin_stair(action.position)
            case MeterChange():
                self._next_meter = None
                transport.clock.set_meter(action.bar_line, action.meter)
                transport.queue.retime()
                self._announce(action.bar_line, 0)

    def count_beats(self) -> None:
        """Start an event on each beat, if the piece is endless and so has a game to hear them."""
        transport = self._transport
        transport.queue.cancel(BEATS)
        if transport.opening.is_endless:
            self._await_beat(transport.clock.next_line(transport.frame, transport.clock.meter.beat))

    def _await_beat(self, position: Wide) -> None:
        self._transport.queue.add(Ticks(position), Rank.NOTE, NextBeat(position), BEATS)

    def ramp(self, goal: float, fade: Span) -> float:
        """Head for a tempo, and return the seconds that it will take."""
        transport, position = self._transport, self._transport.position
        if transport.opening.tempo:  # it follows the outer preset's
            return 0.0
        self.usual = self.usual if self.is_borrowed else goal
        present = self._tempo_at(position)
        pace = _mean(present, goal) / 60
        if isinstance(fade, Beats):
            length = fade.ticks(transport.clock.meter)
        else:
            length = share_of(QUARTER, exact(transport.params.read(fade) * pace))
        self._aim(present, goal, position, position + length)
        return length / QUARTER / pace

    def follow(self, tempo: float | None) -> None:
        """Follow the outer preset's tempo, if one is given, and tell nested presets."""
        if tempo is None:
            self._plays.tell_followers()
        else:
            self._transport.opening = self._transport.opening._replace(tempo=tempo)
            self._aim(tempo, tempo, self._transport.position, 0)

    def set_meter(self, meter: Meter) -> None:
        transport, self._next_meter = self._transport, meter
        line = transport.clock.next_line(transport.frame, transport.clock.meter.bar)
        transport.queue.add(Ticks(line), Rank.COMMAND, MeterChange(line, meter), METERS, -1)

    def begin_bar(self) -> None:
        """Make this moment a bar line, from which multiples of bars count."""
        transport, position = self._transport, self._transport.position
        short_bar = transport.clock.begin_bar(position)
        if not short_bar:
            return
        transport.queue.pin(position)
        transport.queue.cancel(METERS)
        if meter := self._next_meter:  # this is now the bar line that it was waiting for
            transport.clock.set_meter(position, meter)
            self._next_meter = None
        transport.queue.retime()
        self.count_beats()
        self._announce(position, short_bar)

    def describe(self) -> Tempos:
        if self._start >= self._end:
            return Tempos(self.goal, self.goal, 0, 0, self.usual, self._next_meter)
        return Tempos(self._from, self.goal, self._start, self._end, self.usual, self._next_meter)

    def go_to(self, position: Wide, grid: Grid, tempos: Tempos) -> None:
        """Move the present frame to another place in the music."""
        transport = self._transport
        self._from, self.goal, self._start, self._end, self.usual, self._next_meter = tempos
        transport.queue.cancel(METERS)
        transport.queue.cancel(TEMPOS)
        transport.clock.go_to(transport.frame, position, grid)
        transport.queue.pin(position)
        self._set_pace(position)
        self.count_beats()
        if meter := tempos.next_meter:
            self.set_meter(meter)

    def _aim(self, tempo: float, goal: float, start: Wide, end: Wide) -> None:
        self._from, self.goal, self._start, self._end = tempo, goal, start, end
        self._transport.queue.cancel(TEMPOS)
        self._set_pace(start)

    def _tempo_at(self, position: Wide) -> float:
        if position >= self._end or self._end <= self._start:
            return self.goal
        share = (position - self._start) / (self._end - self._start)
        return self._from + (self.goal - self._from) * max(share, 0.0)

    def _begin_stair(self, position: Wide) -> None:
        self._from, self._start = self._tempo_at(position), position
        self._set_pace(position)

    def _set_pace(self, position: Wide) -> None:
        """Set the clock, from this position on, to the step that begins at `_start`."""
        transport, tempo, start = self._transport, self.goal, self._start
        if start < self._end:
            following = min(start - start % _STEP + _STEP, self._end)
            tempo = _mean(self._from, self._tempo_at(following))
            transport.queue.add(Ticks(following), Rank.STOP, NextTempo(following), TEMPOS)
        transport.clock.set_tempo(position, tempo)
        transport.queue.retime()
        transport.gates.retime(transport.clock, transport.frame)
        self._announce(position, 0)

    def _announce(self, position: Wide, short_bar: Wide) -> None:
        transport, clock, frame = self._transport, self._transport.clock, self._transport.frame
        transport.cues.append(TempoChange(frame, position, clock.tempo, clock.meter, short_bar))
        until = frame if frame == transport.opening.origin else transport.after(_ECHO_GLIDE)
        beat = clock.seconds(clock.meter.beat)
        transport.cues.append(ParamChange(frame, until, BEAT, Ramp(beat)))
        transport.cues.append(ParamChange(frame, until, BAR, Ramp(beat * clock.meter.beats)))
        self._plays.tell_followers()


def _mean(first: float, last: float) -> float:
    """Return the steady tempo that takes as long as a ramp between these two."""
    if abs(last - first) < 1e-6 * first:
        return (first + last) / 2
    return (last - first) / (log2(last / first) * LN_2)
