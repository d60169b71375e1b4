"""From tracks, timelines and commands to cues. There is no audio here."""

import math
from collections.abc import Container, Mapping
from fractions import Fraction
from functools import partial

from synthaudio.dsp.effects.spatial import listener_values
from synthaudio.dsp.graph.node import current
from synthaudio.engine.agenda import Agenda, Moment, Rank
from synthaudio.engine.cues import Cue, Glide, Pulse
from synthaudio.engine.desk import Desk
from synthaudio.engine.ending import Ending
from synthaudio.engine.inbox import Inbox
from synthaudio.engine.lines import SHORTEST_FADE, SHORTEST_MOVE, Line
from synthaudio.engine.plays import Plays
from synthaudio.engine.scenes import Scenes
from synthaudio.engine.score import Score, Timing
from synthaudio.engine.timeline import Timeline
from synthaudio.engine.tracks import Cursor
from synthaudio.music.clock import BarBeat, Clock, Meter, exact
from synthaudio.preset import commands
from synthaudio.preset.commands import COORDINATE, KNOB, Command, Play


class Conductor:
    """Plays a score once through, or for `timing`'s length, or if `endless` for ever.

    `lines` holds every param. `gate` comes from the `play` of a whole preset: it is how long the
    tracks go on, or if there are none, the gate of each note that names none.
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
        self.score, self.origin, timing = score, origin, timing or score.timing
        self.clock = Clock(rate, 120, score.meter, origin)
        self.agenda = agenda = Agenda(self.clock, origin)
        ears = {name: Line(value) for name, value in listener_values((0, 0, 0), (0, 0, -1)).items()}
        self.desk = desk = Desk(agenda, seed, {**lines, **ears}, transpose, velocity)
        self.first_lines = desk.lines
        self.plays = Plays(score, desk, None if score.staves else gate, Conductor)
        self._inbox = Inbox(desk, self.plays, self._obey)
        self._set_tempo(current(timing, "tempo", desk.params()))

        self.ended: int | None = None  # the frame from which nothing new begins
        self.stop = None if endless else self._stop(timing, gate)
        if self.stop is not None:
            agenda.add(self.stop, Rank.STOP, self._end)
        once = not (endless or self.stop is not None or (score.staves and gate == math.inf))
        self._ending = ending = Ending(agenda, self._end if once else None)
        if endless:
            agenda.add(origin, Rank.NOTE, partial(self._beat, Fraction(0)))

        self.cursors = [Cursor(score, n, desk, ending.arrive) for n in range(len(score.staves))]
        entries = [self._one_note(score.lone)] if score.lone and not endless else score.timeline
        timeline = Timeline(entries, desk, Rank.COMMAND, self._obey, ending.arrive)
        ending.wait_for(*self.cursors, *([timeline] if entries else []))
        self.scenes = Scenes(score, desk, self.cursors, ending, partial(self._obey, chained=True))
        if scene := scene or score.scene:
            self.scenes.enter(scene)
        # Where the timelines that it starts with end.
        self.last_moments = timeline.last_moments + self.scenes.timeline.last_moments

    def _stop(self, timing: Timing, gate: float | None) -> Moment | None:
        duration, bars = (current(timing, key, self.desk.params()) for key in ("duration", "bars"))
        if gate is not None and (self.score.staves or self.score.lone):
            duration, bars = (gate if gate < math.inf else None), None
        if bars is not None:
            whole, part = divmod(exact(bars), 1)
            return BarBeat(1 + whole, 1 + part * self.clock.meter.beats)
        return None if duration is None else self.origin + max(1, self.desk.frames(duration))

    def _one_note(self, name: str) -> Play:
        """A lone instrument is held for the length that is asked for."""
        oneshot = self.score.parts[name].settings.oneshot
        if self.stop is None or self.plays.gate is not None or oneshot:
            return Play(name)
        return Play(name, gate=(self.agenda.frame_of(self.stop) - self.origin) / self.clock.rate)

    def advance(self, until: int) -> list[Cue["Conductor"]]:
        """The cues before that frame which have not been handed over yet, in order."""
        self.agenda.run(until)
        cues, self.desk.cues = self.desk.cues, []
        return cues

    @property
    def scene(self) -> str | None:
        return self.scenes.present

    @property
    def faders(self) -> dict[str, Line]:
        return self.scenes.faders

    def submit(self, command: Command, at: str | float | BarBeat) -> None:
        """Take a command from outside. `at` is "now", the next "beat" or "bar", or a time."""
        self._inbox.submit(command, at)

    def pass_on(self, param: str, value: float, fade: float, frame: int) -> None:
        """Take a param's new value from the preset that is playing this one."""
        self.agenda.add(frame, Rank.COMMAND, partial(self._set, param, value, fade), self, -1)

    def release(self, frame: int) -> None:
        """End there, and close every gate."""
        self.agenda.add(frame, Rank.END, partial(self._end, everything=True), self)

    def give_up(self) -> None:
        """Stop the tracks and the scene's timeline."""
        self.agenda.cancel(*self.cursors, self.scenes.timeline)

    @property
    def remembered(self) -> int:
        """How many voices it knows of, some of which may have finished."""
        return len(self.plays.named) + self.desk.open_notes

    def forget(self, sounding: Container[int]) -> None:
        """Let go of voices that have finished, so that memory stays flat."""
        self.plays.forget(sounding)
        self.desk.forget_held(sounding)

    def _end(self, everything: bool = False) -> None:
        """What has begun rings out. Held notes are let go, unless the outer preset holds them."""
        self.agenda.keep(self)
        if everything or self.plays.gate != math.inf:
            self.desk.release(lambda note: everything or note.off == math.inf)
            for playing in self.plays.wholes.values():
                if everything or playing.held:
                    self.plays.release(playing)
            if self.ended is None:
                self.ended = self.agenda.frame

    def _obey(self, command: Command, chained: bool = False) -> None:
        if isinstance(command, Play):
            return self.plays.play(command)
        desk, params = self.desk, self.desk.params()
        if voice := commands.voice_of(command):
            return self.plays.reach(voice, command)
        fade = current(command, "fade", params) if "fade" in command.fields else 0
        match command:
            case commands.Enter():
                return self.scenes.enter(command.scene, fade, chained)
            case commands.Set():
                value = self.score.knobs[command.set].limit(KNOB.clamp(command.value, params))
                self._set(command.set, value, fade)
            case commands.Fade():
                value = current(command, "value", params)
                self.scenes.fade(command.fader, value, desk.fade_end(fade))
            case commands.Listen():
                self._listen(command)
            case commands.SetTempo():
                self._set_tempo(current(command, "tempo", params))
            case commands.SetMeter():
                line = self.clock.next_line(self.agenda.frame, self.clock.meter.bar)
                change = partial(self._set_meter, line, command.meter)
                self.agenda.add(line, Rank.COMMAND, change, order=-1)
            case commands.Mark():
                desk.announce("mark", command.mark)
        if fade and not (chained and self.scenes.looping):
            self._ending.wait_until(desk.fade_end(fade))

    def _set(self, name: str, value: float, fade: float) -> None:
        desk, frame, until = self.desk, self.agenda.frame, self.desk.fade_end(fade)
        # Only what already sounds needs the shortest fade: a new note has the new value.
        line = desk.lines[name].toward(value, frame, until if fade > SHORTEST_FADE else frame)
        desk.lines = desk.lines | {name: line}
        desk.cues.append(Glide(frame, until, {name: value}))
        self.plays.follow(name, value, fade)
        for cursor in self.cursors:
            cursor.follow(name, until)

    def _listen(self, command: commands.Listen) -> None:
        desk, frame, params = self.desk, self.agenda.frame, self.desk.params()
        points = command.listener, command.forward
        values = listener_values(*([COORDINATE.clamp(n, params) for n in p] for p in points))
        desk.lines = desk.lines | {name: Line(value) for name, value in values.items()}
        desk.cues.append(Glide(frame, frame + desk.frames(SHORTEST_MOVE), values))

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

    def _beat(self, position: Fraction) -> None:
        self.desk.announce("beat", "")
        position += self.clock.meter.beat
        self.agenda.add(position, Rank.NOTE, partial(self._beat, position))
