"""This module starts the sounds that commands play, and passes later commands to their voices."""

import math
import zlib
from typing import NamedTuple

from synthaudio.runtime.commands import (
    FOLLOWS_KEY,
    FOLLOWS_TEMPO,
    Ask,
    Enter,
    Fade,
    Move,
    Play,
    Release,
    SetVoice,
    Stop,
    TurnVoice,
    VoiceCommand,
)
from synthaudio.runtime.core.controls import FIRST_PARAM, PLACED, REACH, Own, X
from synthaudio.runtime.core.formula import Number
from synthaudio.runtime.core.ramp import NEVER, SHORTEST_FADE, SHORTEST_MOVE, Ramp
from synthaudio.runtime.core.rng import hashed, nth_key, nth_turn
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import Beats, is_held
from synthaudio.runtime.cues import (
    NONE,
    Claim,
    Glide,
    NestedFollow,
    NestedParam,
    NestedRelease,
    NestedRequest,
    NestedStart,
    Note,
    Route,
    Stopping,
    VoiceDial,
    VoiceMove,
)
from synthaudio.runtime.sequencer.score import Scope, Sound, index_in
from synthaudio.runtime.sequencer.transport import Transport

_PLAY = zlib.crc32(b"play")
_FOR_EVER = 1e9  # seconds: a longer gate is held


class Playing(NamedTuple):
    """This is the sequencer's record of one sound that it has played."""

    id: int
    route: Route
    scope: Scope
    is_held: bool  # until it is released
    is_nested: bool
    follow: int


class Plays:
    """This keeps the sounds that are playing, by their voice's number or by their id."""

    gate: float | None  # for the plays that name none
    named: Table[Playing]  # by voice
    nested: Table[Playing]  # by id
    _written: Table[Playing]  # by id, those that a timeline holds
    _spare: Table[Playing]
    _transport: Transport
    _counts: Table[int]  # how often each sound has been played, by its name
    _own: list[Own]

    def __init__(self, transport: Transport) -> None:
        self._transport, self._counts = transport, Table[int]()
        self.gate = None if transport.score.tracks else transport.opening.gate
        self.named, self.nested = Table[Playing](), Table[Playing]()
        self._written, self._spare = Table[Playing](), Table[Playing]()
        self._own = []

    def play(self, command: Play, is_written: bool) -> None:
        """Start a sound, unless its level has gone. `is_written` says that a timeline plays it."""
        transport, params = self._transport, self._transport.params
        if not (sound := transport.sound(command.sound)):
            return
        count, id = self._counts.get(sound.name) or 0, transport.new_id()
        self._counts.put(sound.name, count + 1)
        key = nth_key(transport.seed.with_name(_PLAY).with_name(sound.name).key, count)
        route = sound.route if command.layer is None else sound.route._replace(layer=command.layer)
        gate = self._gate_of(command, sound)
        priority, doppler = params.optional(command.priority), params.optional(command.doppler)
        transport.cues.append(
            Claim(
                command.sound,
                NEVER if gate is None or gate == math.inf else transport.after(gate),
                sound.rules.priority if priority is None else priority,
                sound.rules.doppler if doppler is None else doppler,
            )
        )
        turn = nth_turn(transport.first_turn, count)
        if command.seed is not None:
            turn = nth_turn(command.seed, 0)
        self._give_own_controls(command)
        note = Note(transport.frame, NEVER, id, route, key, 0, turn=turn)._replace(
            velocity=params.read(command.velocity) * transport.opening.velocity,
            pan=Ramp(params.read(command.pan)),
        )
        if sound.nested:
            self._start_nested(command, sound, note, gate)
        else:
            self._start_note(command, sound, note, gate)
        is_nested = sound.nested is not None
        playing = Playing(id, route, sound.scope, is_held(gate), is_nested, command.follow)
        self._keep(command.voice, playing)
        if is_written and playing.is_held:
            self._written.put(id, playing)

    def _start_note(self, command: Play, sound: Sound, note: Note, gate: float | None) -> None:
        transport, pitch = self._transport, self._transport.params.optional(command.note)
        chance, key = transport.seed, note.key
        if command.seed is not None:  # as if its preset were rendered with that seed
            chance = hashed(command.seed)
            key = chance.with_name(_PLAY).with_name(sound.local_name).key
        seconds = self._read_default(sound.gate) if gate is None else gate
        off = transport.after(seconds) if seconds < math.inf else NEVER
        semitones = transport.opening.transpose
        semitones += self._read_default(sound.note) if pitch is None else pitch
        if sound.tuning.moves(pitch is not None or command.follow & FOLLOWS_KEY != 0):
            semitones += self._key_for(command.follow)
        shared_key = chance.with_name(sound.local_name).key
        transport.gates.start(
            note._replace(off=off, key=key, shared_key=shared_key, pitch=semitones)
        )

    def _start_nested(self, command: Play, sound: Sound, note: Note, gate: float | None) -> None:
        transport, pitch = self._transport, self._transport.params.optional(command.note)
        transpose = 0 if pitch is None else pitch - self._read_default(sound.note)
        start = NestedStart(
            frame=note.frame,
            id=note.id,
            sound=command.sound,
            layer=note.route.layer,
            pan=note.pan.to,
            seed=note.key if command.seed is None else command.seed,
            transpose=transport.opening.transpose + transpose,
            velocity=note.velocity,
            gate=gate,
            tempo=self._tempo_for(command.follow),
            key=self._key_for(command.follow),
            turn=note.turn,
        )
        transport.cues.append(start)

    def _read_default(self, number: Number) -> float:
        """Read a sound's default note or gate, which may depend on the params of this play."""
        params = self._transport.params
        params.own, self._own = self._own, params.own
        value = params.read(number)
        params.own, self._own = self._own, params.own
        return value

    def _gate_of(self, command: Play, sound: Sound) -> float | None:
        if command.gate is None:
            return math.inf if sound.rules.loops else self.gate
        seconds = self._transport.params.read(command.gate)
        return seconds if seconds < _FOR_EVER else math.inf

    def _key_for(self, follow: int) -> float:
        transport = self._transport
        return transport.outer_key + (transport.scene_key if follow & FOLLOWS_KEY else 0.0)

    def _tempo_for(self, follow: int) -> float | None:
        return self._transport.clock.tempo if follow & FOLLOWS_TEMPO else None

    def _give_own_controls(self, command: Play) -> None:
        transport, own = self._transport, self._own
        own.clear()
        for control, value in command.params:
            own.append(Own(control, Ramp(transport.limited(control, value))))
        if command.position is not None:
            for axis, coordinate in enumerate(transport.point_of(command.position)):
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

    def control_voice(self, command: VoiceCommand) -> None:
        """Carry out a command for one voice, unless that has finished."""
        if not (playing := self.named.get(command.voice)):
            return
        if isinstance(command, Release):
            self.release(playing)
            return
        transport, frame, id = self._transport, self._transport.frame, playing.id
        fade = transport.seconds(command.fade)
        match command:
            case Move():
                until = transport.after(max(fade, SHORTEST_MOVE))
                point = transport.point_of(command.position)
                transport.cues.append(VoiceMove(frame, until, point, playing.route, id))
            case SetVoice():
                self._set(playing, command, fade)
            case TurnVoice():
                value = transport.params.read(command.value)
                cue = VoiceDial(frame, transport.after(fade), id, command.dial, value)
                transport.cues.append(cue)
            case Stop():
                transport.cues.append(Stopping(frame, transport.after(fade), id, (0, 0)))

    def ask(self, ask: Ask) -> None:
        """Pass a request for a scene or a fader to the preset that a voice is playing whole."""
        playing, command = self.named.get(ask.voice), ask.command
        if not playing or not playing.is_nested:
            return
        params, fade = self._transport.params, command.fade
        if not isinstance(fade, Beats):  # a formula reads this preset's params, and not that one's
            fade = params.read(fade)
        if isinstance(command, Enter):
            number = index_in(playing.scope.scenes, command.scene)
            command = Enter(number, fade)
        else:
            number = index_in(playing.scope.layers, command.layer)
            command = Fade(number, params.read(command.value), fade)
        if number != NONE:  # or else the voice's name has been given to another sound
            self._transport.cues.append(NestedRequest(params.frame, playing.id, command, ask.at))

    def release(self, playing: Playing) -> None:
        if playing.is_nested:
            self._transport.cues.append(NestedRelease(self._transport.frame, playing.id))
        else:
            self._transport.gates.release(playing.id, self._transport.frame)

    def release_written(self) -> None:
        """Release the notes and presets that timelines are holding."""
        for playing in self._written.values:
            self.release(playing)
        self._written.clear()

    def _set(self, playing: Playing, command: SetVoice, fade: float) -> None:
        transport, index = self._transport, playing.scope.index_of_name(command.name)
        if index == NONE:  # the voice's name has been given to a sound without this param
            return
        frame, control = transport.frame, playing.scope.controls.item(index)
        value = transport.limited(control, command.value)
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

    def tell_followers(self) -> None:
        """Pass the tempo and the key on to the nested presets that follow them."""
        for playing in self.nested.values:
            if follow := playing.follow:
                tempo, key = self._tempo_for(follow), self._key_for(follow)
                cue = NestedFollow(self._transport.frame, playing.id, tempo, key)
                self._transport.cues.append(cue)

    def forget(self, sounding: Table[bool]) -> None:
        """Drop the names of voices that have finished."""
        self.named = self._only_sounding(self.named, sounding)
        self._written = self._only_sounding(self._written, sounding)

    def _only_sounding(self, table: Table[Playing], sounding: Table[bool]) -> Table[Playing]:
        kept, self._spare = self._spare, table
        kept.clear()
        for index, playing in enumerate(table.values):
            if sounding.has(playing.id):
                kept.put(table.keys[index], playing)
        return kept

    def forget_all(self) -> None:
        """Drop every record of a sound. A scout does this, since nothing that it plays is heard."""
        self.nested.clear()
        self._written.clear()
