"""From tracks, timelines and commands to cues. There is no audio here."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import count

from synthaudio.effects.space import listener_values
from synthaudio.engine.agenda import Agenda, Moment, Rank
from synthaudio.engine.cues import Cue, Event, Fader, Glide, Obeyed, Pulse
from synthaudio.engine.desk import Desk
from synthaudio.engine.lines import SHORTEST_FADE, SHORTEST_MOVE, Line
from synthaudio.engine.plays import Plays
from synthaudio.engine.score import Score, Timing
from synthaudio.engine.tracks import Cursor
from synthaudio.graph.node import current
from synthaudio.music.clock import BarBeat, Clock, Meter, exact
from synthaudio.preset import commands
from synthaudio.preset.arrangement import FADER
from synthaudio.preset.commands import COORDINATE, KNOB, MAX_TIMELINE, Command, Play

_Entry = tuple[Moment, int, Command]


class Conductor:
    """Plays a score once through, or for `timing`'s length, or if `endless` for ever.

    `lines` holds every param. `gate` is how long the whole is held: see `Play`.
    """

    def __init__(
        self,
        score: Score,
        rate: int,
        *,
        seed: int,
        lines: Mapping[str, Line],
        origin: int = 0,
        scene: str | None = None,
        timing: Timing | None = None,
        endless: bool = False,
        transpose: float = 0,
        velocity: float = 1,
        gate: float | None = None,
    ) -> None:
        self.score, self.origin = score, origin
        self.clock = Clock(rate, 120, score.meter, origin)
        self.agenda = Agenda(self.clock, origin)
        ears = {name: Line(value) for name, value in listener_values((0, 0, 0), (0, 0, -1)).items()}
        self.desk = Desk(self.agenda, seed, {**lines, **ears}, transpose, velocity)
        self.first_lines = self.desk.lines
        self.last_moments: list[Moment] = []  # where the timelines that it starts with end
        self.plays = Plays(score, self.desk, gate, Conductor)
        self.faders = dict.fromkeys(score.layers, Line(1.0))
        self.scene: str | None = None
        self.ended: int | None = None  # the frame from which nothing new begins
        self._awaited: set[object] = set()  # what must happen before it has been once through
        self._visited: set[str] = set()
        self._pending: dict[str, Play] = {}
        self._submitted = count(MAX_TIMELINE)
        self._scene_timeline = object()

        timing = timing or score.timing
        self._set_tempo(current(timing, "tempo", self.desk.params()))
        self.stop = None if endless else self._stop(timing, gate)
        self._ends_itself = (
            not endless and self.stop is None and not (gate == math.inf and score.staves)
        )
        if self.stop is not None:
            self.agenda.add(self.stop, Rank.STOP, self._end)
        if endless:
            self.agenda.add(Fraction(0), Rank.NOTE, self._beat)
        self.cursors = [Cursor(score, n, self.desk, self._arrive) for n in range(len(score.staves))]
        for cursor in self.cursors:
            self._awaited.add(cursor)
            cursor.rewind()
        self._follow(
            score.timeline if endless or not score.lone else [self._one_note()], Rank.COMMAND
        )
        if scene := scene or score.scene:
            self._enter(scene, origin, awaited=True)
        self._arrive(None)

    def _stop(self, timing: Timing, gate: float | None) -> Moment | None:
        duration, bars = (current(timing, key, self.desk.params()) for key in ("duration", "bars"))
        if gate is not None and (self.score.staves or self.score.lone):
            duration, bars = (gate if gate < math.inf else None), None
        if bars is not None:
            whole, part = divmod(exact(bars), 1)
            return BarBeat(1 + whole, 1 + part * self.clock.meter.beats)
        return None if duration is None else self.origin + max(1, self.desk.frames(duration))

    def _one_note(self) -> Play:
        """A lone instrument is held for the length that is asked for."""
        name = self.score.lone
        assert name
        if (
            self.stop is None
            or self.plays.gate is not None
            or self.score.parts[name].settings.oneshot
        ):
            return Play(name)
        return Play(name, gate=(self.agenda.frame_of(self.stop) - self.origin) / self.clock.rate)

    def advance(self, until: int) -> list[Cue]:
        """The cues before that frame which have not been handed over yet, in order."""
        self.agenda.run(until)
        cues, self.desk.cues = self.desk.cues, []
        return cues

    # Commands from outside.

    def submit(self, command: Command, at: str | float | BarBeat) -> None:
        """`at` is "now", the next "beat" or "bar", or a time."""
        clock, now = self.clock, self.agenda.frame
        moment: Moment = now
        if at in ("beat", "bar"):
            moment = clock.bar_beat(clock.next_line(now, getattr(clock.meter, str(at))))
        elif not isinstance(at, str):
            moment = at if isinstance(at, BarBeat) else self.desk.frames(at)
        if isinstance(command, Play) and command.voice:
            self._pending[command.voice] = command
        self.agenda.add(
            moment, Rank.COMMAND, partial(self._obey, command, moment), order=next(self._submitted)
        )

    def _obey(self, command: Command, moment: Moment) -> None:
        """Commands for a voice that is still to begin change how it begins, or cancel it."""
        voice = commands.voice_of(command)
        if isinstance(command, Play) and voice:
            if voice not in self._pending:
                return
            command = self._pending.pop(voice)
        elif voice in self._pending:
            play = self._pending.pop(voice)
            if isinstance(command, commands.Set):
                self._pending[voice] = play.replace(
                    params={**play.params, command.set: command.value}
                )
            elif isinstance(command, commands.Move):
                self._pending[voice] = play.replace(position=command.position)
            return
        elif voice and voice not in self.plays.named:
            return
        frame = self.agenda.frame
        on_grid = isinstance(moment, BarBeat) and self.agenda.frame_of(moment) == frame
        self.desk.cues.append(
            Obeyed(frame, command, moment if on_grid else frame / self.clock.rate)
        )
        self._do(command, Rank.COMMAND)

    def pass_on(self, command: Command, frame: int) -> None:
        """Take a command from the preset that is playing this one."""
        self.agenda.add(frame, Rank.COMMAND, partial(self._do, command, Rank.COMMAND), order=-1)

    def release(self, frame: int) -> None:
        """End there, and close every gate."""
        self.agenda.add(frame, Rank.END, partial(self._end, everything=True), owner=self)

    def give_up(self) -> None:
        """Stop the tracks and the scene's timeline."""
        for owner in (*self.cursors, self._scene_timeline):
            self.agenda.cancel(owner)

    @property
    def remembered(self) -> int:
        """How many voices it knows of, some of which may have finished."""
        return len(self.plays.named) + self.desk.open_notes

    def forget(self, sounding: Container[int]) -> None:
        """Let go of voices that have finished, so that memory stays flat."""
        self.plays.forget(sounding)
        self.desk.forget_held(sounding)

    # Timelines, and the end.

    def _follow(self, timeline: Sequence[Command], rank: Rank, awaited: bool = True) -> None:
        """Only the next entry is on the agenda, so a change of tempo need not move them all."""
        now, params = self.agenda.frame, self.desk.params()
        bar, beat = self.clock.bar_beat(self.agenda.position)
        timed: list[_Entry] = []
        counted: list[_Entry] = []
        for index, command in enumerate(timeline):
            if isinstance(at := current(command, "at", params), BarBeat):
                counted.append((BarBeat(bar + at.bar - 1, beat + at.beat - 1), index, command))
            else:
                timed.append((now + self.desk.frames(at), index, command))
        self.desk.tally(len(timeline) // 100)
        for entries in filter(None, (timed, counted)):
            entries.sort()
            remaining = iter(entries)
            self.last_moments += [entries[-1][0]] if now == self.origin and awaited else []
            if awaited:
                self._awaited.add((rank, remaining))
            self._queue(remaining, rank)

    def _queue(self, entries: Iterator[_Entry], rank: Rank) -> None:
        entry = next(entries, None)
        if entry is None:
            self._arrive((rank, entries))
        else:
            owner = self._scene_timeline if rank is Rank.SCENE else None
            self.agenda.add(
                entry[0], rank, partial(self._take, entry[2], entries, rank), owner, entry[1]
            )

    def _take(self, command: Command, entries: Iterator[_Entry], rank: Rank) -> None:
        self.desk.tally()
        self._queue(entries, rank)  # first, so that a change of scene can cancel it
        self._do(command, rank)

    def _arrive(self, awaited: object) -> None:
        self._awaited.discard(awaited)
        if self._ends_itself and not self._awaited:
            self.agenda.add(self.agenda.frame, Rank.END, self._end_if_through, order=1)

    def _end_if_through(self) -> None:
        if not self._awaited:
            self._end()

    def _end(self, everything: bool = False) -> None:
        """What has begun rings out. Held notes are let go, unless the outer preset holds them."""
        self.agenda.keep(self)
        if everything or self.plays.gate != math.inf:
            self.desk.release(lambda note: everything or note.off == math.inf)
            for playing in self.plays.wholes.values():
                if everything or playing.conductor and playing.conductor.plays.gate == math.inf:
                    self.plays.release(playing)
            if self.ended is None:
                self.ended = self.agenda.frame
        self._ends_itself = False

    # The commands themselves.

    def _do(self, command: Command, rank: Rank) -> None:
        desk, plays, params = self.desk, self.plays, self.desk.params()
        playing = plays.named.get(commands.voice_of(command) or "")
        match command:
            case commands.Play():
                plays.play(command)
            case commands.Move() if playing:
                plays.move(playing, command)
            case commands.Release() if playing:
                plays.release(playing)
            case commands.Set() if playing:
                plays.set(playing, command)
            case commands.Set() if not command.voice:
                self._set(command)
            case commands.Listen():
                points = (command.listener, command.forward)
                values = listener_values(
                    *([COORDINATE.clamp(n, params) for n in p] for p in points)
                )
                desk.lines = desk.lines | {name: Line(value) for name, value in values.items()}
                frame = self.agenda.frame
                desk.cues.append(Glide(frame, frame + desk.frames(SHORTEST_MOVE), values))
            case commands.Fade():
                self._fade(
                    command.fader, current(command, "value", params), self._fade_end(command)
                )
            case commands.Enter() if command.scene != self.scene or rank is Rank.SCENE:
                # Scenes that lead to each other would never end, so each counts only once.
                awaited = rank is not Rank.SCENE or command.scene not in self._visited
                self._enter(command.scene, self._fade_end(command, awaited), awaited)
            case commands.SetTempo():
                self._set_tempo(current(command, "tempo", params))
            case commands.SetMeter():
                line = self.clock.next_line(self.agenda.frame, self.clock.meter.bar)
                self.agenda.add(
                    line, Rank.COMMAND, partial(self._set_meter, line, command.meter), order=-1
                )
            case commands.Mark():
                self._announce("mark", command.mark)

    def _fade_end(self, command: Command, awaited: bool = True) -> int:
        fade = current(command, "fade", self.desk.params())
        until = self.agenda.frame + self.desk.frames(max(fade, SHORTEST_FADE))
        if fade and awaited and self._ends_itself:
            self._awaited.add(until)
            self.agenda.add(until, Rank.END, partial(self._arrive, until))
        return until

    def _set(self, command: commands.Set) -> None:
        desk, name, frame = self.desk, command.set, self.agenda.frame
        value = self.score.knobs[name].limit(KNOB.clamp(command.value, desk.params()))
        fade, until = current(command, "fade", desk.params()), self._fade_end(command)
        # Only what already sounds needs the shortest fade; a note that starts now has the new value.
        line = desk.lines[name].toward(value, frame, until if fade > SHORTEST_FADE else frame)
        desk.lines = desk.lines | {name: line}
        desk.cues.append(Glide(frame, until, {name: value}))
        self.plays.follow(name, value, fade)
        for cursor in self.cursors:
            cursor.follow(name, until)

    def _fade(self, layer: str, value: float, until: int) -> None:
        frame = self.agenda.frame
        self.faders[layer] = self.faders[layer].toward(value, frame, until)
        self.desk.cues.append(Fader(frame, layer, self.faders[layer]))

    def _enter(self, name: str, until: int, awaited: bool) -> None:
        scene, self.scene = self.score.scenes[name], name
        self._visited.add(name)
        self._announce("scene", name)
        for layer in self.score.scene_layers:
            self._fade(layer, FADER.clamp(scene.layers.get(layer, 0.0), self.desk.params()), until)
        for cursor in self.cursors:
            if cursor.staff.route.layer in scene.restart:
                cursor.rewind()
                self._awaited |= {cursor} if awaited else set()
        self.agenda.cancel(self._scene_timeline)
        self._awaited -= {a for a in self._awaited if isinstance(a, tuple) and a[0] is Rank.SCENE}
        self._follow(scene.timeline, Rank.SCENE, awaited)
        self._arrive(None)

    def _set_tempo(self, tempo: float) -> None:
        position = self.agenda.position
        self.clock.set_tempo(position, tempo)
        self.agenda.retime()
        self.desk.retime()
        self.desk.cues.append(Pulse(self.agenda.frame, position, tempo, self.clock.meter))

    def _set_meter(self, line: Fraction, meter: Meter) -> None:
        self.clock.set_meter(line, meter)
        self.agenda.retime()
        self.desk.cues.append(Pulse(self.agenda.frame, line, self.clock.tempo, meter))

    def _beat(self) -> None:
        self._announce("beat", "")
        self.agenda.add(self.agenda.position + self.clock.meter.beat, Rank.NOTE, self._beat)

    def _announce(self, kind: str, name: str) -> None:
        bar, beat = self.clock.bar_beat(self.agenda.position)
        self.desk.cues.append(
            Event(kind, name, self.agenda.frame / self.clock.rate, bar, float(beat))
        )
