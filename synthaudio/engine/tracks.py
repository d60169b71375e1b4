"""A track as it plays: one step at a time, pass after pass."""

from collections.abc import Callable, Iterator
from fractions import Fraction

from synthaudio.engine.agenda import Rank
from synthaudio.engine.cues import BEND, LEVEL, NOTE, PAN, VELOCITY, Glide, Note
from synthaudio.engine.desk import Desk
from synthaudio.engine.lines import SHORTEST_FADE, Line, Readings
from synthaudio.engine.score import Score, Staff
from synthaudio.graph.chance import Dice, derive, nth
from synthaudio.graph.node import current
from synthaudio.graph.signal import Signal, names_in
from synthaudio.music.clock import exact
from synthaudio.music.generators import Setting
from synthaudio.music.patterns import Step

_CONTROLS = {"level": LEVEL, "pan": PAN, "bend": BEND}
_NUMBERS = ("detune", "hold", "velocity", "swing")


def setting_for(score: Score, staff: Staff, desk: Desk, key: int, start: Fraction) -> Setting:
    home = current(staff.part.settings, "note", desk.params(staff.part.scope))
    return Setting(key, start, desk.clock.meter, score.chords, home, desk.params())


class Cursor:
    """`through` is called when the track has been heard once: all its passes, if they are counted."""

    def __init__(
        self, score: Score, index: int, desk: Desk, through: Callable[["Cursor"], None]
    ) -> None:
        self.score, self.index, self.desk, self.through = score, index, desk, through
        self.staff = score.staves[index]
        self.track = self.staff.track
        self._key = derive(desk.seed, "track", *self.staff.identity)
        self._take = derive(desk.seed, self.staff.part.local_name)
        self._follows_params = any(
            isinstance(getattr(self.track, name), Signal) for name in _NUMBERS
        )
        self._steps: Iterator[Step] = iter(())
        self._pan = Line(current(self.track, "pan", desk.params()))
        self._read_numbers()

    def _read_numbers(self) -> None:
        params = self.desk.params()
        self._detune, hold, self._velocity, swing = (
            current(self.track, n, params) for n in _NUMBERS
        )
        self._hold = None if hold == 1 else exact(hold)
        self._swing = exact(swing) if swing else None

    def rewind(self) -> None:
        agenda = self.desk.agenda
        agenda.cancel(self)
        self.desk.release(lambda note: note.track == self.index)
        self._origin = self._position = agenda.position
        self._passes = self._notes = 0
        self._controls = {PAN: self._pan}
        self._repeat = current(self.track, "repeat", self.desk.params())
        agenda.add(self._position, Rank.END, self._begin_pass, self)

    def _begin_pass(self) -> None:
        if self._passes == (1 if self._repeat is None else self._repeat):
            self.through(self)
        if self._passes == self._repeat:
            return
        if generator := self.track.generate:
            key = derive(self._key, self._passes if generator.evolve else 0)
            self._steps = generator.draw(
                setting_for(self.score, self.staff, self.desk, key, self._position)
            )
        else:
            self._steps = self.track.pattern.steps(
                Dice(self._key, self._passes), self.score.phrases
            )
        self._passes += 1
        self._start = self._swung(self._position)
        self._queue()

    def _queue(self) -> None:
        step = next(self._steps, None)
        if step is None:
            self.desk.agenda.add(self._start, Rank.END, self._begin_pass, self)
        else:
            self._step = step
            self.desk.agenda.add(self._start, Rank.NOTE, self._play, self, self.index)

    def _swung(self, position: Fraction) -> Fraction:
        """Stretch the first of each pair of steps, and squeeze the second."""
        if not self._swing:
            return position
        step = self.track.step or Fraction(1, 4 if self.track.steps else 2)
        within = (position - self._origin) % (2 * step)
        return position + min(within, 2 * step - within) * self._swing

    def _play(self) -> None:
        step, start, written = self._step, self._start, self._position
        if self._follows_params:
            self._read_numbers()
        self.desk.tally(len(step.tones) or 1)
        self._position = written + step.length
        self._start = self._swung(self._position)
        if step.control:
            self._control(*step.control)
        if step.tones:
            end = self._start if step.gate is None else self._swung(written + step.gate)
            self._sound(step, end if self._hold is None else start + (end - start) * self._hold)
        self._queue()

    def _sound(self, step: Step, end: Fraction) -> None:
        desk, part = self.desk, self.staff.part
        frame, settings = desk.agenda.frame, part.settings
        if settings.oneshot:
            off = frame + desk.frames(current(settings, "gate", desk.params(part.scope)))
        else:
            off = max(desk.clock.frame(end), frame)
        shift, strength = self._detune + desk.transpose, self._velocity * desk.velocity
        for strand, (pitch, velocity) in enumerate(step.tones):
            if pitch is None:
                pitch = current(settings, "note", desk.params(part.scope))
            own = {NOTE: Line(pitch + shift), VELOCITY: Line(velocity * strength), **self._controls}
            key, id = nth(self._key, self._notes), next(desk.ids)
            note = Note(
                frame,
                off,
                id,
                self.staff.route,
                key,
                self._take,
                own,
                desk.lines,
                self.index,
                strand,
            )
            desk.start(note, None if settings.oneshot else end)
            self._notes += 1

    def _control(self, control: str, value: float) -> None:
        name = _CONTROLS[control]
        value += self._pan.to if name == PAN else 0
        self._controls[name] = Line(value)
        self._glide(name, value, self.desk.agenda.frame + self.desk.frames(SHORTEST_FADE))

    def follow(self, param: str, until: int) -> None:
        """A param is on its way to a new value: the track's pan may have to go along."""
        if param in names_in(self.track.pan):
            desk = self.desk
            pan = current(self.track, "pan", Readings(desk.lines, until))
            arrives = desk.lines[param].until
            self._pan = self._controls[PAN] = self._pan.toward(pan, desk.agenda.frame, arrives)
            self._glide(PAN, pan, until)

    def _glide(self, name: str, value: float, until: int) -> None:
        frame = self.desk.agenda.frame
        self.desk.cues.append(
            Glide(frame, until, {name: value}, self.staff.route, track=self.index)
        )
