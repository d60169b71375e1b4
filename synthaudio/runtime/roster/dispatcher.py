"""The dispatcher shows each cue to the roster, and then passes it to the journal and the mixer."""

from synthaudio.runtime.core.controls import Own
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import (
    NONE,
    Claim,
    Cue,
    Cut,
    Event,
    FaderMove,
    Handover,
    HandoverKind,
    LayerDial,
    ListenerMove,
    NestedCue,
    NestedStart,
    Note,
    PlayedCue,
    Route,
    SharedCue,
    Stopping,
    VoiceCue,
    VoiceDial,
)
from synthaudio.runtime.journal import Journal
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.mixer import Mixer, apply_shared
from synthaudio.runtime.roster.culling import Culler
from synthaudio.runtime.roster.played import Played
from synthaudio.runtime.roster.roster import Roster
from synthaudio.runtime.sequencer.transport import Transport

NOT_SKIPPING = -NEVER  # for `heard_from`


class Dispatcher:
    """A dispatcher delivers one performance's cues. Those for nested presets go in `for_nested`."""

    roster: Roster
    transport: Transport
    for_nested: list[Cue]
    left_out: Table[bool]  # the ids of sounds that are not to be started
    sounding: Table[bool]  # by id, as of the last count
    heard_from: int  # in a skip, notes that end before this frame get no voice
    _culler: Culler | None
    _own: list[Own]  # the controls of the sound whose cue comes next
    _claim: Claim | None  # its claim, if a command played it
    _mixer: Mixer
    _context: Context
    _journal: Journal
    _number: int

    def __init__(
        self, transport: Transport, mixer: Mixer, context: Context, journal: Journal
    ) -> None:
        self.transport, self._mixer, self._context = transport, mixer, context
        self._journal, self._number = journal, journal.last_performance
        self.roster = roster = Roster(transport.clock.rate, context.region)
        self._culler = (
            Culler(roster, mixer, transport.clock.rate) if transport.opening.culls else None
        )
        self.left_out, self.sounding = Table[bool](), Table[bool]()
        self._claim, self.heard_from = None, NOT_SKIPPING
        self.for_nested = []
        self._own = []

    def receive(self, cue: Cue) -> None:
        if isinstance(cue, Own):
            self._own.append(cue)
        elif isinstance(cue, Claim):
            self._claim = cue
        elif isinstance(cue, Note | NestedStart):
            self._start(cue)
            self._own.clear()
            self._claim = None
        else:
            self._journal.note(self._number, cue)
            if not isinstance(cue, PlayedCue) or self.roster.receive(cue):
                self._pass_on(cue)
            if self._culler and isinstance(cue, VoiceDial | LayerDial):
                self._culler.next_look = cue.frame
            self._obey_roster()

    def keep_step(self, frame: int) -> int:
        """Finish stops and cull voices as they fall due, and return the next frame for that."""
        self.roster.finish_stops(frame)
        if self._culler and self._culler.next_look <= frame:
            self._culler.look(frame)
        self._obey_roster()
        return min(self.roster.next_stop, self._culler.next_look if self._culler else NEVER)

    def count_voices(self, frame: int) -> None:
        """Find out which voices still sound. In a skip, those are the ones with an open gate."""
        self.sounding.clear()
        self._mixer.list_notes(self.sounding)
        self.roster.forget(self.sounding, NEVER if self.heard_from == NOT_SKIPPING else frame)

    def report_losses(self, frame: int) -> None:
        """Report the played voices that an instrument has had no room for, in a block just made."""
        for id, kind in self._context.losses:
            if (played := self.roster.played.get(id)) and not played.is_leaving:
                played.stops_at, played.is_cut = frame, True
                self.roster.report(kind, played, frame)
        self._context.losses.clear()
        self._obey_roster()

    def _start(self, cue: Note | NestedStart) -> None:
        played = self._admitted(self._claim, cue) if self._claim else None
        if self._claim and not played:
            if isinstance(cue, NestedStart):  # so that the sequencer forgets it
                self.for_nested.append(Cut(cue.frame, NONE, Route(NONE, cue.layer), cue.id))
            return
        for own in self._own:
            self._journal.note(self._number, own)
        self._journal.note(self._number, cue)
        is_virtual = played is not None and played.is_virtual
        if isinstance(cue, Note) and cue.off >= self.heard_from:
            self._mixer.play(cue, self._own, is_virtual)
        elif isinstance(cue, NestedStart) and not is_virtual:
            self._open(cue)
        if played and is_virtual:
            self.roster.hand_over(played, HandoverKind.PARK, cue.frame)
        elif played and played.has_own_pace:
            self.roster.hand_over(played, HandoverKind.SINGLE_OUT, cue.frame)
        self._own.clear()
        self._obey_roster()

    def _admitted(self, claim: Claim, cue: Note | NestedStart) -> Played | None:
        sound = self.transport.cued_sound(claim.sound)
        if self.left_out.has(cue.id):
            return None
        if sound.rules.voices:
            self.count_voices(cue.frame)
        played = self.roster.describe(claim, sound, cue, self._own)
        if self._culler:
            self._culler.welcome(played)
        is_admitted = self.roster.admit(played)
        self._obey_roster()
        return played if is_admitted else None

    def _open(self, cue: NestedStart) -> None:
        for own in self._own:
            self.for_nested.append(own)
        self.for_nested.append(cue)

    def _obey_roster(self) -> None:
        for cue in self.roster.cues:
            if isinstance(cue, Own):
                self._own.append(cue)
            elif isinstance(cue, Event):
                time = self.transport.clock.middle_of(cue.frame)
                self._journal.note(self._number, cue._replace(time=time))
            elif isinstance(cue, NestedStart):
                self._open(cue)
                self._own.clear()
            else:
                if isinstance(cue, Cut):
                    self._journal.note(self._number, cue)
                self._pass_on(cue)
        self.roster.cues.clear()

    def _pass_on(self, cue: Cue) -> None:
        mixer = self._mixer
        if isinstance(cue, VoiceCue) and cue.route.instrument != NONE:
            mixer.receive(cue)
        elif isinstance(cue, Handover) and cue.route.instrument != NONE:
            self._hand_over(cue)
        elif isinstance(cue, VoiceCue | NestedCue | Handover):
            self.for_nested.append(cue)
        elif isinstance(cue, SharedCue):
            apply_shared(cue, self._context.shared)
            mixer.share(cue)
            self.for_nested.append(cue)
            if isinstance(cue, ListenerMove):
                self.roster.listen(cue)
        elif isinstance(cue, FaderMove):
            mixer.layers[cue.layer].fader.move(cue.frame, cue.ramp)
        elif isinstance(cue, LayerDial):
            mixer.turn(cue)
        elif isinstance(cue, Stopping):
            self.roster.stop(cue)

    def _hand_over(self, cue: Handover) -> None:
        channel, played = self._mixer.channel(cue.route), self.roster.played.get(cue.id)
        if channel and (cue.kind == HandoverKind.FORGET or not played):
            channel.forget(cue.id)
        elif channel and played and cue.kind == HandoverKind.SINGLE_OUT:
            channel.single_out(cue.id, played.emitter, cue.frame)
        elif channel and cue.kind == HandoverKind.WAKE:
            channel.wake(cue.id, self._own, cue.passed, cue.frame)
        elif channel and played:
            channel.park(cue.id, cue.frame)
            if cue.kind == HandoverKind.RELEASE:
                channel.virtual.release(cue.id, cue.passed)
            played.ends_at = played.parked_at + channel.virtual.end_of(cue.id, cue.passed)
        if cue.kind == HandoverKind.WAKE:
            self._own.clear()
