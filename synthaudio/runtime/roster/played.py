"""This is what the roster knows of one sound that a command has played."""

import math

from synthaudio.runtime.core.controls import FIRST_PARAM, LEVEL, PLACED, REACH, Own, X, Y, Z
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.core.time import is_held
from synthaudio.runtime.cues import NONE, Claim, NestedStart, Note, Route
from synthaudio.runtime.mixer.emitter import Emitter, Path
from synthaudio.runtime.sequencer.score import Sound


class Played:
    """This records a played sound's place, age and rank. The roster uses each record again."""

    id: int
    sound: Sound
    route: Route
    born: int
    off: int
    velocity: float
    rank: tuple[int, float]  # 2 for held music, 1 for other music and else 0; then its priority
    emitter: Emitter
    params: list[Own]
    nested: NestedStart | None
    stops_at: int  # NEVER, unless it is fading out or has been cut
    is_cut: bool
    is_virtual: bool
    heard_at: int  # the last look at which it could be heard
    age: float  # by its own clock, in frames, at the last look
    pace: float  # at which it has aged since then
    parked_at: float  # the age at which it became virtual
    ends_at: float  # the age at which it ends, if it is virtual
    looked_at: int

    def __init__(self, ears: Path) -> None:
        self.emitter = Emitter(ears)
        self.params = []

    def begin(self, claim: Claim, sound: Sound, cue: Note | NestedStart, own: list[Own]) -> None:
        self.id, self.sound, self.born, self.velocity = cue.id, sound, cue.frame, cue.velocity
        if isinstance(cue, Note):
            self.route, self.off, self.nested = cue.route, cue.off, None
        else:
            self.route, self.off, self.nested = Route(NONE, cue.layer), claim.off, cue
        standing = 0
        if isinstance(cue, NestedStart) and sound.is_music:
            standing = 2 if is_held(cue.gate) else 1
        self.rank, self.stops_at = (standing, claim.priority), NEVER
        self.is_cut, self.is_virtual, self.heard_at, self.pace = False, False, cue.frame, 1.0
        self.age, self.parked_at, self.ends_at, self.looked_at = 0.0, 0.0, math.inf, cue.frame
        if self.nested and self.off != NEVER:
            self.ends_at = float(self.off - cue.frame)
        self.emitter.reset(claim.doppler)
        if sound.rules.is_recording:
            self.emitter.detune = cue.pitch if isinstance(cue, Note) else cue.transpose
        self.params.clear()
        for each in own:
            self.give(each)

    def give(self, own: Own) -> None:
        """Remember a control that this sound has of its own."""
        (control, ramp), emitter = own, self.emitter
        if control == X:
            emitter.path.x, emitter.is_placed = ramp, True
        elif control == Y:
            emitter.path.y = ramp
        elif control == Z:
            emitter.path.z = ramp
        elif control == REACH:
            emitter.reach = ramp.to
        elif control >= FIRST_PARAM:
            for index in range(len(self.params) - 1, -1, -1):
                if self.params[index].control == control:
                    del self.params[index]
            self.params.append(own)

    def list_controls(self, own: list[Own], level: Ramp) -> None:
        """Append the controls with which the sound would start now, as when it wakes."""
        emitter = self.emitter
        for each in self.params:
            own.append(each)
        own.append(Own(X, emitter.path.x))
        own.append(Own(Y, emitter.path.y))
        own.append(Own(Z, emitter.path.z))
        own.append(Own(PLACED, Ramp(float(emitter.is_placed))))
        own.append(Own(REACH, Ramp(emitter.reach)))
        own.append(Own(LEVEL, level))

    @property
    def has_own_pace(self) -> bool:
        emitter = self.emitter
        is_plain = emitter.pitch == Ramp(0.0) and emitter.occlusion == Ramp(0.0)
        return emitter.doppler != 0 or emitter.detune != 0 or not is_plain

    @property
    def is_leaving(self) -> bool:
        return self.stops_at != NEVER
