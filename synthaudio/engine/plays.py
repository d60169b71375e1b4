"""Sounds that commands start, and the names by which later commands reach them."""

import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple, Protocol

from synthaudio.dsp.effects.spatial import PLACE, REACH
from synthaudio.dsp.graph.node import current
from synthaudio.dsp.graph.rng import derive, nth
from synthaudio.dsp.graph.signal import Number
from synthaudio.engine.cues import NOTE, PAN, VELOCITY, Glide, Note, Route, Whole
from synthaudio.engine.desk import Desk
from synthaudio.engine.lines import SHORTEST_FADE, SHORTEST_MOVE, Line, Readings, steady, within
from synthaudio.engine.score import Part, Score
from synthaudio.preset.arrangement import MAIN
from synthaudio.preset.commands import COORDINATE, KNOB, Command, Move, Play, Release, Set

_FOR_EVER = 1e9  # seconds: a longer gate is held


class _Inner(Protocol):
    """The conductor of a used preset, as the preset that plays it sees it."""

    def pass_on(self, param: str, value: float, fade: float, frame: int) -> None: ...

    def release(self, frame: int) -> None: ...


class Playing(NamedTuple):
    id: int
    route: Route
    scope: str
    pinned: set[str]  # the params that it has of its own
    held: bool  # until it is released
    conductor: _Inner | None  # if it is a whole preset


class _Sound(NamedTuple):
    """What all plays of one name share."""

    playable: Part | Score
    scope: str
    keys: Iterator[int]  # the chance of each in turn
    take: int
    route: Route  # unless a play names a layer


class Plays:
    """`gate` is for the plays that name none. `conduct` makes the conductor of a used preset."""

    def __init__(
        self, score: Score, desk: Desk, gate: float | None, conduct: Callable[..., _Inner]
    ) -> None:
        self.score, self.desk, self.gate, self.conduct = score, desk, gate, conduct
        self.named: dict[str, Playing] = {}
        self.wholes: dict[int, Playing] = {}
        self._sounds: dict[str, _Sound] = {}

    def _sound(self, name: str) -> _Sound:
        playable, seed = self.score.playable[name], self.desk.seed
        key = derive(seed, "play", name)
        keys = (nth(key, number) for number in count())
        if isinstance(playable, Score):
            sound = _Sound(playable, f"{name}.", keys, 0, Route(name, MAIN))
        else:
            take, route = derive(seed, playable.local_name), Route(playable.name, playable.layer)
            sound = _Sound(playable, playable.scope, keys, take, route)
        self._sounds[name] = sound
        return sound

    def play(self, command: Play) -> None:
        desk, params = self.desk, self.desk.params()
        sound = self._sounds.get(command.play) or self._sound(command.play)
        playable, scope, keys, take, route = sound
        own = self._own(command, scope, params)
        id, key, frame, conductor = next(desk.ids), next(keys), desk.agenda.frame, None
        velocity = current(command, "velocity", params) * desk.velocity
        pitch, gate = current(command, "note", params), current(command, "gate", params)
        gate = self.gate if gate is None else gate if gate < _FOR_EVER else math.inf
        if isinstance(playable, Part):
            if pitch is None or gate is None:
                settings, inner = playable.settings, Readings(desk.lines | own, frame, scope)
                pitch = current(settings, "note", inner) if pitch is None else pitch
                gate = current(settings, "gate", inner) if gate is None else gate
            own[NOTE], own[VELOCITY] = steady(pitch + desk.transpose), steady(velocity)
            if command.layer:
                route = Route(route.part, command.layer)
            if command.seed is not None:  # as if its preset were rendered with that seed
                name = playable.local_name
                key, take = derive(command.seed, "play", name), derive(command.seed, name)
            off = frame + desk.frames(gate) if gate < math.inf else gate
            desk.start(Note(frame, off, id, route, key, take, own, desk.lines))
        else:
            route = Route(f"#{id}", command.layer or MAIN)
            lines = within(scope, desk.lines | own)
            shift = 0 if pitch is None else pitch - playable.home(Readings(lines, frame))
            conductor = self.conduct(
                playable,
                desk.clock.rate,
                seed=key if command.seed is None else command.seed,
                lines=lines,
                origin=frame,
                transpose=desk.transpose + shift,
                velocity=velocity,
                gate=gate,
            )
            note = Note(frame, math.inf, id, route, 0, 0, own, desk.lines)
            desk.cues.append(Whole(frame, command.play, note, conductor))
        if conductor or command.voice:
            pinned = {scope + name for name in command.params}
            self._keep(command, Playing(id, route, scope, pinned, gate == math.inf, conductor))

    def _own(self, command: Play, scope: str, params: Readings) -> dict[str, Line]:
        """The lines that this voice does not share."""
        own = {PAN: steady(current(command, "pan", params))}
        for name, value in command.params.items():
            own[scope + name] = Line(self._knob(scope + name, value))
        if command.position:
            own |= {name: Line(value) for name, value in self._place(command.position).items()}
        if command.max_distance is not None:
            own[REACH] = Line(current(command, "max_distance", params))
        return own

    def _keep(self, command: Play, playing: Playing) -> None:
        if playing.conductor:
            self.wholes[playing.id] = playing
        if command.voice:
            # A held voice that loses its name could never be released.
            if (former := self.named.get(command.voice)) and former.held:
                self.release(former)
            self.named[command.voice] = playing

    def _knob(self, name: str, value: Number) -> float:
        return self.score.knobs[name].limit(KNOB.clamp(value, self.desk.params()))

    def _place(self, position: Sequence[Number]) -> dict[str, float]:
        point = [COORDINATE.clamp(number, self.desk.params()) for number in position]
        return dict(zip(PLACE, (*point, 1.0), strict=True))

    def reach(self, voice: str, command: Command) -> None:
        """Carry out a command for one voice, unless that has finished."""
        if not (playing := self.named.get(voice)):
            return
        if isinstance(command, Release):
            return self.release(playing)
        fade = current(command, "fade", self.desk.params())
        if isinstance(command, Move):
            self._glide(playing, self._place(command.position), max(fade, SHORTEST_MOVE))
        # The voice's name may have been given to a sound without this param.
        elif isinstance(command, Set) and (name := playing.scope + command.set) in self.score.knobs:
            value = self._knob(name, command.value)
            playing.pinned.add(name)
            if playing.conductor:
                playing.conductor.pass_on(command.set, value, fade, self.desk.agenda.frame)
            else:
                self._glide(playing, {name: value}, max(fade, SHORTEST_FADE))

    def release(self, playing: Playing) -> None:
        if not playing.conductor:
            self.desk.release_one(playing.id)
        elif playing.id in self.wholes:
            playing.conductor.release(self.desk.agenda.frame)

    def _glide(self, playing: Playing, values: Mapping[str, float], seconds: float) -> None:
        frame = self.desk.agenda.frame
        until = frame + self.desk.frames(seconds)
        self.desk.cues.append(Glide(frame, until, values, playing.route, playing.id))

    def follow(self, param: str, value: float, fade: float) -> None:
        """Pass a used preset's param on to where that preset is playing whole."""
        for _, _, scope, pinned, _, conductor in self.wholes.values():
            if conductor and param.startswith(scope) and param not in pinned:
                conductor.pass_on(param.removeprefix(scope), value, fade, self.desk.agenda.frame)

    def forget(self, sounding: Container[int]) -> None:
        """Drop the names of voices that have finished."""
        self.named = {name: voice for name, voice in self.named.items() if voice.id in sounding}
