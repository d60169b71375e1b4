"""Voices that cannot be heard are made virtual here, and woken when they can be again."""

from synthaudio.runtime.core.controls import Own, Point
from synthaudio.runtime.core.ramp import NEVER, SHORTEST_FADE, Ramp
from synthaudio.runtime.cues import NONE, Cut, HandoverKind
from synthaudio.runtime.mixer.mixer import Mixer
from synthaudio.runtime.roster.limits import MAX_VIRTUAL
from synthaudio.runtime.roster.played import Played
from synthaudio.runtime.roster.roster import Roster

LOOK = 1024  # frames between looks at all the voices
_GRACE = 0.25  # seconds for which a voice must go unheard, so that one at the edge is left alone


class Culler:
    """A culler looks over the roster every `LOOK` frames, to park or wake each voice."""

    next_look: int
    virtual: int  # how many there were at the last look, and have been born since
    _roster: Roster
    _mixer: Mixer
    _rate: int
    _paces: list[float]  # of each layer
    _is_muted: list[bool]
    _own: list[Own]
    _ears: tuple[Point, Point]  # where the listener is, and will be at the next look

    def __init__(self, roster: Roster, mixer: Mixer, rate: int) -> None:
        self._roster, self._mixer, self._rate = roster, mixer, rate
        self.next_look, self.virtual = NEVER, 0
        self._paces = [1.0 for _ in mixer.layers]
        self._is_muted = [False for _ in mixer.layers]
        self._own = []

    def look_soon(self, frame: int) -> None:
        """Plan a look, since something may have silenced a voice or made one heard."""
        self.next_look = min(self.next_look, frame + -frame % LOOK)

    def welcome(self, new: Played) -> None:
        """Decide whether a new play begins as a virtual voice."""
        self._find_ears(frame := new.born)
        is_unheard = self._mixer.is_muted(new.route.layer, frame) or self._is_silent(new, frame)
        new.is_virtual = is_unheard and _may_be_virtual(new) and self.virtual < MAX_VIRTUAL
        self.virtual += new.is_virtual
        gearing = self._mixer.layers[new.route.layer].gearing
        new.pace = gearing.running_pace(new.born) * new.emitter.pace(new.born)
        self.look_soon(new.born)

    def look(self, frame: int) -> None:
        for number, layer in enumerate(self._mixer.layers):
            self._paces[number] = layer.gearing.running_pace(frame)
            self._is_muted[number] = self._mixer.is_muted(number, frame)
        self._find_ears(frame)
        self.next_look, self.virtual = NEVER, 0
        everyone = self._roster.played.values
        for index in range(len(everyone) - 1, -1, -1):
            if index < len(everyone) and not everyone[index].is_cut:
                self._look_at(everyone[index], frame)
        if everyone:
            self.look_soon(frame + 1)

    def _look_at(self, played: Played, frame: int) -> None:
        layer = played.route.layer
        played.age += (frame - played.looked_at) * played.pace
        played.looked_at, played.pace = frame, self._paces[layer] * played.emitter.pace(frame)
        if not (self._is_muted[layer] or self._is_silent(played, frame)):
            played.heard_at = frame
        if not played.is_virtual:
            if frame - played.heard_at > _GRACE * self._rate and _may_be_virtual(played):
                self._park(played, frame)
        elif played.age >= played.ends_at:
            self._roster.cut(played, frame)
        elif played.heard_at == frame and played.born < frame:
            self._wake(played, frame)
        else:
            self.virtual += 1

    def _park(self, played: Played, frame: int) -> None:
        played.is_virtual, played.parked_at = True, played.age
        if played.nested:
            self._roster.cues.append(Cut(frame, NONE, played.route, played.id))
        self._roster.hand_over(played, HandoverKind.PARK, frame)

    def _wake(self, played: Played, frame: int) -> None:
        roster, volume = self._roster, played.emitter.volume
        if not roster.make_room(played, frame):
            return
        until = max(volume.until, frame + round(SHORTEST_FADE * self._rate))
        self._own.clear()
        played.list_controls(self._own, Ramp(0.0).toward(volume.to, frame, until))
        for own in self._own:
            roster.cues.append(own)
        played.is_virtual = False
        if played.nested:
            roster.cues.append(played.nested._replace(frame=frame, passed=round(played.age)))
        else:
            roster.hand_over(played, HandoverKind.WAKE, frame)
        if played.has_own_pace:
            roster.hand_over(played, HandoverKind.SINGLE_OUT, frame)

    def _find_ears(self, frame: int) -> None:
        self._ears = self._roster.ears.at(frame), self._roster.ears.at(frame + LOOK)

    def _is_silent(self, played: Played, frame: int) -> bool:
        """Tell whether a voice is silent now, and will still be at the next look."""
        emitter, (now, soon) = played.emitter, self._ears
        if emitter.volume.to == 0 and emitter.volume.until <= frame:
            return True
        if not emitter.reach:
            return False
        return emitter.is_beyond_reach(now, frame) and emitter.is_beyond_reach(soon, frame + LOOK)


def _may_be_virtual(played: Played) -> bool:
    """Tell whether a play can be parked.

    A nested preset is opened afresh when it wakes, so it must be quick to open and have a gate.
    """
    return not played.nested or (played.sound.is_light and played.nested.gate is not None)
