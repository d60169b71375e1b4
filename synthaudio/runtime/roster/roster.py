"""The roster admits or refuses each play, and keeps up with what is then done to its voice."""

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.commands import Dial
from synthaudio.runtime.core.controls import FIRST_PARAM, LEVEL, Own, Point
from synthaudio.runtime.core.ramp import NEVER, SHORTEST_FADE, SHORTEST_MOVE, Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import BarBeat
from synthaudio.runtime.cues import (
    NONE,
    Claim,
    Cue,
    Cut,
    Event,
    EventKind,
    Gate,
    Glide,
    Handover,
    HandoverKind,
    ListenerMove,
    NestedFollow,
    NestedParam,
    NestedRelease,
    NestedStart,
    Note,
    PlayedCue,
    Stopping,
    VoiceDial,
    VoiceMove,
    bank_of,
)
from synthaudio.runtime.mixer.emitter import Path
from synthaudio.runtime.roster.limits import loser_among_nested, loser_in_group
from synthaudio.runtime.roster.played import Played
from synthaudio.runtime.sequencer.score import Sound


class Roster:
    """A roster lists the played sounds, some of which may have finished since.

    It leaves what it wants done in `cues`, for the dispatcher.
    """

    played: Table[Played]  # by id
    cues: list[Cue]
    next_stop: int  # the frame at which the next fade to a stop ends
    ears: Path
    _spare: list[Played]
    _cool_at: Table[int]  # by the name of a sound's rules
    _rate: int
    _region: Region

    def __init__(self, rate: int, region: Region) -> None:
        self.played, self._cool_at, self.ears = Table[Played](), Table[int](), Path()
        self._rate, self._region, self.next_stop = rate, region, NEVER
        self.cues = []
        self._spare = []

    def describe(
        self, claim: Claim, sound: Sound, cue: Note | NestedStart, own: list[Own]
    ) -> Played:
        """Return the record of a new play, which `admit` must then be given."""
        if not self._spare:
            with self._region:
                self._spare.append(Played(self.ears))
        played = self._spare.pop()
        played.begin(claim, sound, cue, own)
        return played

    def admit(self, new: Played) -> bool:
        """Say whether a new sound may play, and if so make room for it."""
        rules, frame = new.sound.rules, new.born
        is_too_soon = frame < (self._cool_at.get(rules.name) or 0)
        loser = new if is_too_soon else loser_in_group(new, self.played.values, frame)
        if loser and loser is not new:
            self.steal(loser, frame)
        if (loser and loser is new) or not (new.is_virtual or self.make_room(new, frame)):
            self.report(EventKind.DROPPED, new, frame)
            self._spare.append(new)
            return False
        if rules.cooldown:
            self._cool_at.put(rules.name, frame + rules.cooldown)
        self.played.put(new.id, new)
        return True

    def make_room(self, new: Played, frame: int) -> bool:
        """Evict nested presets until this one fits, and say whether it does."""
        while new.nested and (loser := loser_among_nested(new, self.played.values)):
            if loser is new:
                return False
            self.steal(loser, frame)
        return True

    def steal(self, played: Played, frame: int) -> None:
        self.report(EventKind.STOLEN, played, frame)
        self.cut(played, frame)

    def report(self, kind: EventKind, played: Played, frame: int) -> None:
        self.cues.append(Event(frame, kind, played.sound.number, BarBeat(0, 0)))

    def cut(self, played: Played, frame: int) -> None:
        played.stops_at, played.is_cut = frame, True
        self.cues.append(Cut(frame, NONE, played.route, played.id))
        if played.is_virtual:
            self.hand_over(played, HandoverKind.FORGET, frame)
            self.remove(played.id)

    def hand_over(self, played: Played, kind: HandoverKind, frame: int) -> None:
        passed = round(played.age - played.parked_at + (frame - played.looked_at) * played.pace)
        self.cues.append(Handover(frame, played.id, played.route, kind, passed))

    def remove(self, id: int) -> None:
        if played := self.played.pop(id):
            self._spare.append(played)

    def forget(self, sounding: Table[bool], open_at: int = NEVER) -> None:
        """Drop the sounds that have finished. With `open_at`, keep any whose gate is open then."""
        for index in range(len(self.played.keys) - 1, -1, -1):
            played = self.played.values[index]
            is_kept = played.is_virtual or played.nested is not None or played.off > open_at
            if not is_kept and not sounding.has(played.id):
                self._spare.append(self.played.pop_at(index))

    def has_any_of(self, bank: int) -> bool:
        return any(bank_of(played.sound.number) == bank for played in self.played.values)

    def listen(self, cue: ListenerMove) -> None:
        x, y, z, _, _ = cue.listener
        self.ears.head_for(Point(x, y, z), cue.frame, cue.until)

    def receive(self, cue: PlayedCue) -> bool:
        """Take note of a cue for one voice, and say whether the mixer needs it too."""
        if not (played := self.played.get(cue.id)):
            return not isinstance(cue, VoiceDial)
        emitter, frame, is_virtual = played.emitter, cue.frame, played.is_virtual
        match cue:
            case VoiceMove():
                is_jump = cue.until - frame <= round(SHORTEST_MOVE * self._rate)
                is_at_once = not emitter.is_placed or (is_jump and frame == played.born)
                emitter.path.head_for(cue.point, frame, frame if is_at_once else cue.until)
                emitter.is_placed = True
            case VoiceDial():
                self._turn(played, cue)
                return False
            case Glide():
                played.give(Own(cue.control, Ramp(cue.value)))
            case NestedParam() if cue.is_own:
                control = played.sound.scope.controls.item(cue.control - FIRST_PARAM)
                played.give(Own(control, Ramp(cue.value)))
            case NestedFollow() if played.nested:
                played.nested = played.nested._replace(tempo=cue.tempo, key=cue.key)
            case Gate():
                played.off = cue.off
                if is_virtual:
                    self.hand_over(played, HandoverKind.RELEASE, frame)
            case NestedRelease():
                played.off = frame
                if is_virtual:
                    self.cut(played, frame)
        return not is_virtual

    def _turn(self, played: Played, cue: VoiceDial) -> None:
        emitter, frame = played.emitter, cue.frame
        # One that has made no sound yet cannot click.
        shortest = 0 if frame == played.born else round(SHORTEST_FADE * self._rate)
        until = max(cue.until, frame + shortest)
        if played.is_leaving:
            return
        if cue.dial == Dial.VOLUME:
            self._fade(played, cue.value, frame, until)
        elif cue.dial == Dial.PITCH:
            emitter.pitch = emitter.pitch.toward(cue.value, frame, until)
        else:
            emitter.occlusion = emitter.occlusion.toward(cue.value, frame, until)
        if played.has_own_pace and not played.is_virtual:
            self.hand_over(played, HandoverKind.SINGLE_OUT, frame)

    def _fade(self, played: Played, volume: float, frame: int, until: int) -> None:
        played.emitter.volume = played.emitter.volume.toward(volume, frame, until)
        if not played.is_virtual:
            self.cues.append(Glide(frame, until, LEVEL, volume, played.route, played.id, NONE))

    def stop(self, cue: Stopping) -> None:
        if cue.id == NONE:
            for each in self.played.values:
                if (each.sound.owner, bank_of(each.sound.number)) == cue.owner:
                    self._stop(each, cue)
        elif played := self.played.get(cue.id):
            self._stop(played, cue)
        self.finish_stops(cue.frame)

    def _stop(self, played: Played, cue: Stopping) -> None:
        if cue.until < played.stops_at:
            played.stops_at, self.next_stop = cue.until, min(self.next_stop, cue.until)
            if cue.until > cue.frame:
                self._fade(played, 0.0, cue.frame, cue.until)

    def finish_stops(self, frame: int) -> None:
        """Cut the voices that have faded out by this frame."""
        if frame < self.next_stop:
            return
        self.next_stop = NEVER
        for index in range(len(self.played.keys) - 1, -1, -1):
            played = self.played.values[index]
            if played.stops_at > frame:
                self.next_stop = min(self.next_stop, played.stops_at)
            elif not played.is_cut:
                self.cut(played, played.stops_at)
