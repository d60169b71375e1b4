"""Bringing a new version of a piece to the place that the old one has reached."""

from collections.abc import Iterator

from synthaudio.engine.conductor import Conductor
from synthaudio.engine.cues import Fader, Gate, Glide, Note, Whole
from synthaudio.engine.lines import Line
from synthaudio.engine.session import Session

RUN_UP = 0.75  # seconds that are rendered unheard, so that notes and reverbs are under way
_SKIP = 0.5  # seconds in each step of skipping
_RENDER = 2048  # frames in each step of the run-up


def catch_up(new: Session, old: Session) -> Iterator[None]:
    """Pauses after each small step, in which `old` may play on. It ends with the two level."""

    def behind() -> int:
        clock = old.conductor.clock
        place = clock.bar_beat(clock.position(old.mix.frame))
        return agenda.frame_of(place) - agenda.frame

    agenda, skipper, run_up = new.conductor.agenda, _Skipper(new.conductor), RUN_UP * new.rate
    while (frames := round(behind() - run_up)) > 0:
        skipper.skip(agenda.frame + min(frames, round(_SKIP * new.rate)))
        if frames <= _SKIP * new.rate:
            break
        yield
    skipper.land()
    new.remix()
    while _RENDER < behind() < 4 * run_up:  # one that is too heavy to catch up loses its place
        new.render(_RENDER)
        yield
    new.render(min(max(behind(), 0), _RENDER))
    new.events()


class _Skipper:
    """Runs a conductor without sound, and remembers only what is still held."""

    def __init__(self, conductor: Conductor) -> None:
        self._conductor = conductor
        self._held: dict[int, Note] = {}
        self._wholes: dict[int, tuple[Whole[Conductor], _Skipper]] = {}

    def skip(self, until: int) -> None:
        held = self._held
        for cue in self._conductor.advance(until):
            if isinstance(cue, Note):
                held[cue.id] = cue
            elif isinstance(cue, Whole):
                held[cue.note.id] = cue.note
                self._wholes[cue.note.id] = cue, _Skipper(cue.conductor)
            elif isinstance(cue, Gate) and cue.id in held:
                held[cue.id] = held[cue.id]._replace(off=cue.off)
            elif isinstance(cue, Glide) and cue.route:
                lines = {name: Line(value) for name, value in cue.values.items()}
                for id, note in held.items():
                    if id == cue.id or (cue.id is None and note.track == cue.track):
                        held[id] = note._replace(own={**note.own, **lines})
        for id, (whole, inner) in list(self._wholes.items()):
            inner.skip(until)
            if whole.conductor.ended is not None and not inner._held:
                del self._wholes[id], held[id], self._conductor.plays.wholes[id]
        self._held = {id: note for id, note in held.items() if note.off > until}

    def land(self) -> None:
        """Make the present the conductor's beginning, at which all that is held starts again."""
        conductor, desk = self._conductor, self._conductor.desk
        frame = conductor.agenda.frame
        if frame == conductor.origin:
            return
        conductor.origin, conductor.first_lines = frame, desk.lines
        desk.cues += [Fader(frame, layer, line) for layer, line in conductor.faders.items()]
        for id, note in self._held.items():
            note = note._replace(frame=frame, shared=desk.lines)
            if id in self._wholes:
                whole, inner = self._wholes[id]
                inner.land()
                desk.cues.append(whole._replace(frame=frame, note=note))
            else:
                desk.cues.append(note)
