"""A track as it plays: one step at a time, pass after pass."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

from synthaudio.dsp.graph.node import current
from synthaudio.dsp.graph.rng import RandomStream, derive, nth
from synthaudio.dsp.graph.signal import Signal, names_in
from synthaudio.engine.agenda import Rank
from synthaudio.engine.cues import BEND, LEVEL, NOTE, PAN, VELOCITY, Cut, Glide, Note
from synthaudio.engine.desk import Desk
from synthaudio.engine.lines import SHORTEST_FADE, Line, Readings, steady
from synthaudio.engine.score import Score, Staff
from synthaudio.music.clock import exact
from synthaudio.music.generators import PassContext
from synthaudio.music.patterns import CUT, Step, Tone
from synthaudio.music.ratio import Ratio, between, plus
from synthaudio.music.swing import Swing

_CONTROLS = {"level": LEVEL, "pan": PAN, "bend": BEND}
_NUMBERS = ("detune", "hold", "velocity", "swing")
_NOTHING = Step((), Fraction(0))


def setting_for(score: Score, staff: Staff, desk: Desk, key: int, start: Fraction) -> PassContext:
    home = current(staff.part.settings, "note", desk.params(staff.part.scope))
    return PassContext(key, start, desk.clock.meter, score.chords, home, desk.params())


class Cursor:
    """Starts now. `through` is called after one pass, or after all if they are counted."""

    def __init__(
        self, score: Score, index: int, desk: Desk, through: Callable[["Cursor"], None]
    ) -> None:
        self.score, self.index, self.desk = score, index, desk
        self.staff = score.staves[index]
        self.track = track = self.staff.track
        self._through = partial(through, self)
        self._key = derive(desk.seed, "track", *self.staff.identity)
        self._take = derive(desk.seed, self.staff.part.local_name)
        self._follows_params = any(isinstance(getattr(track, n), Signal) for n in _NUMBERS)
        self._pan = Line(current(track, "pan", desk.params()))
        self._grid = track.step or Fraction(1, 4 if track.steps else 2)
        self._begin()

    def _read_numbers(self) -> None:
        desk, params = self.desk, self.desk.params()
        detune, hold, velocity, swing = (current(self.track, name, params) for name in _NUMBERS)
        self._shift, self._strength = detune + desk.transpose, velocity * desk.velocity
        self._hold = None if hold == 1 else exact(hold).as_integer_ratio()
        origin = self._origin if self._off_grid else None
        self._swing = Swing(desk.clock, origin, self._grid, exact(swing)) if swing else None

    def rewind(self) -> None:
        self.desk.agenda.cancel(self)
        self.desk.release(lambda note: note.track == self.index)
        self._begin()

    def _begin(self) -> None:
        self._origin = self.desk.agenda.position
        self._off_grid = self.desk.clock.in_bar(self._origin) % self._grid != 0
        self._read_numbers()
        # Where the next step is written, and where swing puts it.
        self._written = self._origin.as_integer_ratio()
        self._start = self._swung(self._written, self._written)
        self._steps: Iterator[Step] = iter(())
        self._passes = self._notes = 0
        self._controls = {PAN: self._pan}
        self._repeat = current(self.track, "repeat", self.desk.params())
        self._step: Step | None = None
        self._queue()

    def _queue(self) -> None:
        """A new pass is not drawn before its time, as params and the meter may yet change."""
        if self._step is None:
            if self._passes == (1 if self._repeat is None else self._repeat):
                self.desk.agenda.add(self._start, Rank.STOP, self._through, self)
            if self._passes == self._repeat:
                return
        self.desk.agenda.add(self._start, Rank.NOTE, self._play, self, self.index)

    def _begin_pass(self) -> Step:
        if generator := self.track.generate:
            key = self._key if generator.seed is None else generator.seed
            key = derive(key, self._passes if generator.evolve else 0)
            start = Fraction(*self._written) - self._origin
            self._steps = generator.draw(setting_for(self.score, self.staff, self.desk, key, start))
        else:
            rng = RandomStream(self._key, self._passes)
            self._steps = self.track.pattern.steps(rng, self.score.phrases)
        self._passes += 1
        return next(self._steps, _NOTHING)

    def _swung(self, written: Ratio, after: Ratio) -> Ratio:
        if self._swing is None:
            return written
        return self._swing.moved(Fraction(*written), Fraction(*after)).as_integer_ratio()

    def _next_start(self, length: Fraction) -> Ratio:
        """When the step after one of this length sounds. A run of tuplets stays even."""
        swing, written, start = self._swing, self._written, self._start
        if swing is None:
            return written
        if not length:
            return start
        following = self._step.length if self._step else length
        if all(map(swing.is_tuplet, (length, following))) and Fraction(*written) > Fraction(*start):
            return written
        return self._swung(written, start)

    def _play(self) -> None:
        tones, length, gate, control, strand = self._step or self._begin_pass()
        self._step = next(self._steps, None)
        if self._follows_params:
            self._read_numbers()
        self.desk.tally(len(tones) or 1)
        start, written = self._start, self._written
        self._written = plus(written, length)
        self._start = end = self._next_start(length)
        if control:
            self._control(*control)
        if tones:
            if gate is not None and gate != length:
                end = self._swung(plus(written, gate), start)
            self._sound(tones, between(start, end, self._hold) if self._hold else end, strand)
        self._queue()

    def _sound(self, tones: tuple[Tone, ...], end: Ratio, first_strand: int) -> None:
        desk, (_, part, route, _) = self.desk, self.staff
        frame, oneshot = desk.agenda.frame, part.settings.oneshot
        if oneshot:
            off = frame + desk.frames(current(part.settings, "gate", desk.params(part.scope)))
        elif (off := desk.clock.nearest(end)) < frame:
            off = frame
        for strand, (pitch, velocity) in enumerate(tones, first_strand):
            if pitch is None:
                pitch = current(part.settings, "note", desk.params(part.scope))
            own = self._controls.copy()
            own[NOTE] = steady(pitch + self._shift)
            own[VELOCITY] = steady(velocity * self._strength)
            id, key = next(desk.ids), nth(self._key, self._notes)
            note = Note(frame, off, id, route, key, self._take, own, desk.lines, self.index, strand)
            desk.start(note, None if oneshot else end)
            self._notes += 1

    def _control(self, control: str, value: float) -> None:
        if control == CUT:
            return self.desk.cues.append(Cut(self.desk.agenda.frame, self.index, self.staff.route))
        name = _CONTROLS[control]
        value += self._pan.to if name == PAN else 0
        self._controls[name] = Line(value)
        self._glide(name, value, self.desk.agenda.frame + self.desk.frames(SHORTEST_FADE))

    def follow(self, param: str, until: int) -> None:
        """A param is on its way to a new value: the track's pan may have to go along."""
        if isinstance(self.track.pan, Signal) and param in names_in(self.track.pan):
            lines = self.desk.lines
            # With several params on the move, it heads for where the last of them leaves it.
            arrives = max(lines[name].until for name in names_in(self.track.pan) & lines.keys())
            pan = current(self.track, "pan", Readings(lines, arrives))
            self._pan = self._controls[PAN] = self._pan.toward(pan, self.desk.agenda.frame, arrives)
            self._glide(PAN, pan, max(until, arrives))

    def _glide(self, name: str, value: float, until: int) -> None:
        frame, route = self.desk.agenda.frame, self.staff.route
        self.desk.cues.append(Glide(frame, until, {name: value}, route, track=self.index))
