"""Sounds that commands start, and the names by which later commands reach them."""

import math
from collections import Counter
from collections.abc import Callable, Container, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from synthaudio.effects.space import PLACE, REACH
from synthaudio.engine.cues import NOTE, PAN, VELOCITY, Glide, Note, Route, Whole
from synthaudio.engine.desk import Desk
from synthaudio.engine.lines import SHORTEST_FADE, SHORTEST_MOVE, Line, Readings, within
from synthaudio.engine.score import Part, Score
from synthaudio.graph.chance import derive, nth
from synthaudio.graph.node import current
from synthaudio.graph.signal import Number
from synthaudio.preset.arrangement import MAIN
from synthaudio.preset.commands import COORDINATE, KNOB, Move, Play, Set

if TYPE_CHECKING:
    from synthaudio.engine.conductor import Conductor


class Playing(NamedTuple):
    id: int
    route: Route
    scope: str
    pinned: set[str]  # the params that it has of its own
    conductor: "Conductor | None" = None  # if it is a whole preset


class Plays:
    """`gate` is for the plays that name none. `conduct` makes the conductor of a used preset."""

    def __init__(
        self, score: Score, desk: Desk, gate: float | None, conduct: Callable[..., "Conductor"]
    ) -> None:
        self.score, self.desk, self.gate, self.conduct = score, desk, gate, conduct
        self.named: dict[str, Playing] = {}
        self.wholes: dict[int, Playing] = {}
        self._counts = Counter[str]()

    def play(self, command: Play) -> None:
        desk, playable, params = self.desk, self.score.playable[command.play], self.desk.params()
        scope = playable.scope if isinstance(playable, Part) else f"{command.play}."
        own = {
            scope + name: Line(self._knob(scope + name, v)) for name, v in command.params.items()
        }
        pinned = set(own)
        own[PAN] = Line(current(command, "pan", params))
        if command.position:
            own |= {name: Line(v) for name, v in self._place(command.position).items()}
        if command.max_distance is not None:
            own[REACH] = Line(current(command, "max_distance", params))
        key = nth(derive(desk.seed, "play", command.play), self._counts[command.play])
        self._counts[command.play] += 1
        inner = Readings(desk.lines | own, desk.agenda.frame, scope)
        velocity = current(command, "velocity", params) * desk.velocity
        pitch, gate = current(command, "note", params), current(command, "gate", params)
        gate = self.gate if gate is None else gate
        id, frame, conductor = next(desk.ids), desk.agenda.frame, None
        if isinstance(playable, Part):
            route = Route(playable.name, command.layer or playable.layer)
            pitch = current(playable.settings, "note", inner) if pitch is None else pitch
            gate = current(playable.settings, "gate", inner) if gate is None else gate
            own |= {NOTE: Line(pitch + desk.transpose), VELOCITY: Line(velocity)}
            seed = desk.seed if command.seed is None else command.seed
            if command.seed is not None:  # as if its preset were rendered with that seed
                key = derive(seed, "play", playable.local_name)
            off = frame + desk.frames(gate) if gate < 1e9 else math.inf
            desk.start(
                Note(frame, off, id, route, key, derive(seed, playable.local_name), own, desk.lines)
            )
        else:
            route = Route(f"#{id}", command.layer or MAIN)
            conductor = self.conduct(
                playable,
                desk.clock.rate,
                seed=key if command.seed is None else command.seed,
                lines=within(scope, desk.lines | own),
                origin=frame,
                transpose=desk.transpose + (0 if pitch is None else pitch - playable.home(inner)),
                velocity=velocity,
                gate=gate,
            )
            note = Note(frame, math.inf, id, route, 0, 0, own, desk.lines)
            desk.cues.append(Whole(frame, command.play, note, conductor))
        playing = Playing(id, route, scope, pinned, conductor)
        if conductor:
            self.wholes[id] = playing
        if command.voice:
            self.named[command.voice] = playing

    def _knob(self, name: str, value: Number) -> float:
        return self.score.knobs[name].limit(KNOB.clamp(value, self.desk.params()))

    def _place(self, position: Sequence[Number]) -> dict[str, float]:
        point = [COORDINATE.clamp(number, self.desk.params()) for number in position]
        return dict(zip(PLACE, (*point, 1.0), strict=True))

    def release(self, playing: Playing) -> None:
        if playing.conductor:
            playing.conductor.release(self.desk.agenda.frame)
        else:
            self.desk.release_one(playing.id)

    def set(self, playing: Playing, command: Set) -> None:
        name, fade = playing.scope + command.set, current(command, "fade", self.desk.params())
        if name not in self.score.knobs:  # the voice's name has since been given to another sound
            return
        value = self._knob(name, command.value)
        playing.pinned.add(name)
        if playing.conductor:
            playing.conductor.pass_on(
                Set(command.set, value=value, fade=fade), self.desk.agenda.frame
            )
        else:
            self._glide(playing, {name: value}, max(fade, SHORTEST_FADE))

    def move(self, playing: Playing, command: Move) -> None:
        fade = current(command, "fade", self.desk.params())
        self._glide(playing, self._place(command.position), max(fade, SHORTEST_MOVE))

    def _glide(self, playing: Playing, values: Mapping[str, float], seconds: float) -> None:
        frame = self.desk.agenda.frame
        until = frame + self.desk.frames(seconds)
        self.desk.cues.append(Glide(frame, until, values, playing.route, playing.id))

    def follow(self, param: str, value: float, fade: float) -> None:
        """Pass a used preset's param on to where that preset is playing whole."""
        for _, _, scope, pinned, conductor in self.wholes.values():
            if conductor and param.startswith(scope) and param not in pinned:
                command = Set(param.removeprefix(scope), value=value, fade=fade)
                conductor.pass_on(command, self.desk.agenda.frame)

    def forget(self, sounding: Container[int]) -> None:
        """Drop the names of voices that have finished."""
        self.named = {name: voice for name, voice in self.named.items() if voice.id in sounding}
