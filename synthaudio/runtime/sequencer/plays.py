"""Commands start sounds here, and reach them again by the number of their voice."""

import math
import zlib
from typing import NamedTuple

from synthaudio.runtime.commands import Coordinates, Move, Play, Release, SetVoice, VoiceCommand
from synthaudio.runtime.core.controls import FIRST_PARAM, PLACED, REACH, Own, Point, X
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.core.ramp import NEVER, SHORTEST_FADE, SHORTEST_MOVE, Ramp
from synthaudio.runtime.core.rng import hashed, nth_key
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import (
    NONE,
    Glide,
    NestedParam,
    NestedRelease,
    NestedStart,
    Note,
    Route,
    VoiceMove,
)
from synthaudio.runtime.sequencer.score import Scope
from synthaudio.runtime.sequencer.transport import Transport

_PLAY = zlib.crc32(b"play")
_FOR_EVER = 1e9  # seconds: a longer gate is held


class Playing(NamedTuple):
    id: int
    route: Route
    scope: Scope
    is_held: bool  # until it is released

    @property
    def is_nested(self) -> bool:
        return self.route.instrument == NONE


def limited(transport: Transport, control: int, value: Number) -> float:
    """Read a param's new value, and hold it within the param's range."""
    low, high = transport.score.ranges[control - FIRST_PARAM]
    return min(max(transport.params.read(value), low), high)


def point_of(transport: Transport, coordinates: Coordinates) -> Point:
    params, (x, y, z) = transport.params, coordinates
    return Point(params.read(x), params.read(y), params.read(z))


class Plays:
    gate: float | None  # for the plays that name none
    named: Table[Playing]  # by voice
    nested: Table[Playing]  # by id
    _spare: Table[Playing]
    _transport: Transport
    _counts: Table[int]  # how often each sound has been played
    _own: list[Own]

    def __init__(self, transport: Transport) -> None:
        self._transport, self._counts = transport, Table[int]()
        self.gate = None if transport.score.tracks else transport.opening.gate
        self.named, self.nested, self._spare = Table[Playing](), Table[Playing](), Table[Playing]()
        self._own = []

    def play(self, command: Play) -> None:
        transport, params = self._transport, self._transport.params
        sound, count = transport.score.sounds[command.sound], self._counts.get(command.sound) or 0
        self._counts.put(command.sound, count + 1)
        key = nth_key(transport.seed.with_name(_PLAY).with_name(sound.name).key, count)
        route = sound.route if command.layer is None else sound.route._replace(layer=command.layer)
        id, frame, pan = transport.new_id(), transport.frame, params.read(command.pan)
        velocity = params.read(command.velocity) * transport.opening.velocity
        pitch, gate = params.optional(command.note), self._gate_of(command)
        self._give_own_controls(command)
        params.own, self._own = self._own, params.own  # the sound's defaults read the play's params
        own_pitch, own_gate = params.read(sound.note), params.read(sound.gate)
        params.own, self._own = self._own, params.own

        transpose = transport.opening.transpose
        if sound.nested:
            transpose += 0 if pitch is None else pitch - own_pitch
            seed = key if command.seed is None else command.seed
            transport.cues.append(
                NestedStart(
                    frame, id, command.sound, route.layer, pan, seed, transpose, velocity, gate
                )
            )
        else:
            chance = transport.seed
            if command.seed is not None:  # as if its preset were rendered with that seed
                chance = hashed(command.seed)
                key = chance.with_name(_PLAY).with_name(sound.local_name).key
            seconds = own_gate if gate is None else gate
            off = transport.after(seconds) if seconds < math.inf else NEVER
            shared_key = chance.with_name(sound.local_name).key
            transpose += own_pitch if pitch is None else pitch
            transport.gates.start(
                Note(frame, off, id, route, key, shared_key, transpose, velocity, Ramp(pan))
            )
        self._keep(command.voice, Playing(id, route, sound.scope, (gate or 0.0) == math.inf))

    def _gate_of(self, command: Play) -> float | None:
        if command.gate is None:
            return self.gate
        seconds = self._transport.params.read(command.gate)
        return seconds if seconds < _FOR_EVER else math.inf

    def _give_own_controls(self, command: Play) -> None:
        transport, own = self._transport, self._own
        own.clear()
        for control, value in command.params:
            own.append(Own(control, Ramp(limited(transport, control, value))))
        if command.position is not None:
            for axis, coordinate in enumerate(point_of(transport, command.position)):
                own.append(Own(X + axis, Ramp(coordinate)))
            own.append(Own(PLACED, Ramp(1.0)))
        if command.max_distance is not None:
            own.append(Own(REACH, Ramp(transport.params.read(command.max_distance))))
        for cue in own:
            transport.cues.append(cue)

    def _keep(self, voice: int, playing: Playing) -> None:
        if playing.is_nested:
            self.nested.put(playing.id, playing)
        if voice:
            # A held voice that loses its name could never be released.
            if (former := self.named.get(voice)) and former.is_held:
                self.release(former)
            self.named.put(voice, playing)

    def reach(self, command: VoiceCommand) -> None:
        """Carry out a command for one voice, unless that has finished."""
        if not (playing := self.named.get(command.voice)):
            return
        match command:
            case Release():
                self.release(playing)
            case Move():
                self._move(playing, command)
            case SetVoice():
                self._set(playing, command)

    def release(self, playing: Playing) -> None:
        if playing.is_nested:
            self._transport.cues.append(NestedRelease(self._transport.frame, playing.id))
        else:
            self._transport.gates.release(playing.id, self._transport.frame)

    def _move(self, playing: Playing, command: Move) -> None:
        transport = self._transport
        until = transport.after(max(transport.params.read(command.fade), SHORTEST_MOVE))
        point = point_of(transport, command.position)
        transport.cues.append(VoiceMove(transport.frame, until, point, playing.route, playing.id))

    def _set(self, playing: Playing, command: SetVoice) -> None:
        transport, index = self._transport, playing.scope.index_of_name(command.name)
        if index == NONE:  # the voice's name has been given to a sound without this param
            return
        frame, control = transport.frame, playing.scope.controls.item(index)
        value, fade = (
            limited(transport, control, command.value),
            transport.params.read(command.fade),
        )
        if playing.is_nested:
            cue = NestedParam(frame, playing.id, FIRST_PARAM + index, value, fade, True)
            transport.cues.append(cue)
        else:
            until = transport.after(max(fade, SHORTEST_FADE))
            transport.cues.append(
                Glide(frame, until, control, value, playing.route, playing.id, NONE)
            )

    def follow(self, control: int, value: float, fade: float) -> None:
        """Pass a used preset's param on to wherever that preset is playing whole."""
        frame = self._transport.frame
        for playing in self.nested.values:
            if (index := playing.scope.index_of_control(control)) != NONE:
                cue = NestedParam(frame, playing.id, FIRST_PARAM + index, value, fade, False)
                self._transport.cues.append(cue)

    def forget(self, sounding: Table[bool]) -> None:
        """Drop the names of voices that have finished."""
        self.named, self._spare = self._spare, self.named
        self.named.clear()
        for index, playing in enumerate(self._spare.values):
            if sounding.has(playing.id):
                self.named.put(self._spare.keys[index], playing)
