"""The sequencer carries out what its event queue holds, and leaves cues for the mixer."""

import math

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.commands import (
    NO_VOICE,
    Ask,
    At,
    Command,
    Enter,
    Fade,
    Mark,
    MixCommand,
    Play,
    Request,
    Restore,
    Seek,
    Set,
    SetMeter,
    SetTempo,
    Timing,
    VoiceCommand,
)
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.core.faults import FLOOD, TOO_DENSE, Faults
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import ONE, QUARTER, BarBeat, Moment, exact, share_of
from synthaudio.runtime.cues import (
    NONE,
    Cue,
    EventKind,
    NestedCue,
    NestedFollow,
    NestedParam,
    NestedRequest,
)
from synthaudio.runtime.sequencer.desk import Desk
from synthaudio.runtime.sequencer.ending import Ending
from synthaudio.runtime.sequencer.event_queue import (
    INBOX,
    MAIN_TIMELINE,
    OUTER_PRESET,
    REQUESTS,
    SCENE_TIMELINE,
    Action,
    End,
    Finished,
    FollowOuter,
    MeterChange,
    NextBeat,
    NextEntry,
    NextStep,
    NextTempo,
    PassedOn,
    Rank,
    RequestDue,
    TrackEntry,
)
from synthaudio.runtime.sequencer.inbox import Inbox
from synthaudio.runtime.sequencer.locator import Locator
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.scenes import Scenes
from synthaudio.runtime.sequencer.score import Opening, Score
from synthaudio.runtime.sequencer.slots import Slot
from synthaudio.runtime.sequencer.tempo import Tempo
from synthaudio.runtime.sequencer.timeline import AFTER_ANY_TIMELINE, TimelinePlayer
from synthaudio.runtime.sequencer.tracks import TrackPlayer
from synthaudio.runtime.sequencer.transport import MAX_DENSITY, Transport
from synthaudio.runtime.snapshot import FIRST_FADER, SCENE, TEMPO, Asker, Snapshot

_SCOUTING = 500  # actions of a seek at a time, if blocks have a deadline
_SCOUTS_PAUSE = 256  # frames
_SHORTEST_LOOP = 0.1  # seconds between a timeline's jumps, as each replays all that came before
_MOST_ASKED = 2**16  # actions in the queue, past which no more entries may wait


class Sequencer:
    """A sequencer plays a score once through, for a set length, or for ever."""

    transport: Transport
    plays: Plays
    scenes: Scenes
    inbox: Inbox
    tempo: Tempo
    desk: Desk
    stop: Moment | None  # the end of a set length
    ended: int  # the frame from which nothing new begins, or NEVER until that has come
    _tracks: list[TrackPlayer]
    _timeline: TimelinePlayer
    _requests: TimelinePlayer
    locator: Locator
    first_ramps: list[Ramp]
    _scout: "Scout | None"  # of a game's seek that is under way
    _next_jump: int  # the first frame at which a timeline may jump
    _ending: Ending
    _faults: Faults
    _region: Region

    def __init__(
        self,
        score: Score,
        opening: Opening,
        ramps: list[Ramp],
        cues: list[Cue],
        faults: Faults,
        region: Region,
    ) -> None:
        self.transport = transport = Transport(score, opening, ramps, cues)
        self.plays, self._faults, self.ended = Plays(transport), faults, NEVER
        self.tempo, self.first_ramps = Tempo(transport, self.plays), list(ramps)
        self._scout, self._next_jump, self._region = None, opening.origin, region

        self.stop = None if opening.is_endless else _stop_of(transport)
        if self.stop is not None:
            transport.queue.add(self.stop, Rank.STOP, End())
        is_held = len(score.tracks) > 0 and (opening.gate or 0.0) == math.inf
        plays_once = not opening.is_endless and not is_held and self.stop is None
        self._ending = ending = Ending(transport.queue, plays_once)
        self.tempo.count_beats()

        self._tracks = [TrackPlayer(n, transport, region) for n in range(len(score.tracks))]
        for number in range(len(score.tracks)):
            ending.wait_for(number)
        self._timeline = TimelinePlayer(MAIN_TIMELINE, transport, ending)
        if score.lone_play and not opening.is_endless:
            transport.queue.add(opening.origin, Rank.COMMAND, NextEntry(MAIN_TIMELINE, NONE, 0))
        self._timeline.begin(score.timeline)
        self._requests = TimelinePlayer(REQUESTS, transport, ending)
        if not opening.is_scout:
            self._requests.begin(score.requests)
            if self._requests.opens_with_jump():
                transport.queue.cancel(MAIN_TIMELINE)
        if score.timeline.entries:
            ending.wait_for(MAIN_TIMELINE)
        if score.requests.entries:
            ending.wait_for(REQUESTS)
        self.scenes = Scenes(transport, self._tracks, self.tempo, self.plays, ending)
        self.desk = Desk(transport, self.plays, self.scenes, self._tracks)
        self.inbox = Inbox(transport, self.plays, self.scenes, region)
        self.locator = Locator(self.desk, self.tempo, self._timeline, self.inbox)
        if (scene := score.first_scene if opening.scene == NONE else opening.scene) != NONE:
            self.scenes.enter(scene)

    def submit(self, request: Request, is_paused: bool) -> None:
        transport = self.transport
        self.inbox.submit(request, is_paused)
        is_first = transport.frame == transport.opening.origin and isinstance(request.at, Timing)
        if is_first and isinstance(request.command, Seek | Restore):
            transport.queue.cancel(MAIN_TIMELINE)  # so that the opening is never heard

    def advance(self, until: int) -> None:
        """Carry out all that falls before that frame."""
        while self.step(until, Rank.NOTE):
            pass
        self.transport.queue.move_to(until)
        self.transport.params.frame = until

    def step(self, until: int, last_rank: Rank) -> bool:
        """Carry out one action, and say whether there was one before that frame and rank."""
        transport = self.transport
        if (action := transport.queue.next_before(until, last_rank)) is None:
            return False
        transport.params.frame = transport.frame
        self._carry_out(action)
        if transport.density > MAX_DENSITY:
            self._give_up()
        return True

    def _carry_out(self, action: Action) -> None:
        match action:
            case NextStep():
                self._tracks[action.track].play_step()
            case TrackEntry():
                self._tracks[action.track].enter()
            case NextEntry() if action.queue == NONE:
                self._play_lone_note()
            case NextEntry() if action.timeline == MAIN_TIMELINE:
                self._obey(self._timeline.take(action), Asker.TIMELINE)
            case NextEntry() if action.timeline == REQUESTS:
                self._obey(self._requests.take(action), Asker.GAME)
            case NextEntry():
                self._obey(self.scenes.timeline.take(action), Asker.SCENE)
            case RequestDue():
                self._take_request(self.inbox.slots.all[action.slot])
            case NextBeat() | NextTempo() | MeterChange():
                self.tempo.carry_out(action)
            case PassedOn():  # a fade from outside does not lengthen this piece
                self._obey(action.command, Asker.GAME, awaits_fade=False)
            case FollowOuter():
                self.transport.outer_key = action.key
                self.tempo.follow(action.tempo)
            case Finished():
                self._ending.finish(action.owner)
            case End() if self._ending.is_due or not action.only_if_due:
                self._end(action.closes_all_gates)

    def _take_request(self, slot: Slot) -> None:
        if self._must_wait_for_scout(slot):
            later, due = self.transport.frame + _SCOUTS_PAUSE, RequestDue(slot.index)
            self.transport.queue.add(later, Rank.COMMAND, due, INBOX, slot.order)
            return
        command = self.inbox.take(slot)
        if not self.inbox.slots.waiting or self.scenes.is_looping:
            self._ending.finish(INBOX)
        if command is not None:
            self._obey(command, slot.asker)

    def _must_wait_for_scout(self, slot: Slot) -> bool:
        """Spread a seek over several blocks. Settings that it would undo wait until it is done."""
        transport, command, scout = self.transport, slot.request.command, self._scout
        if scout and scout.serial != slot.serial:
            is_setting = isinstance(command, Set | Fade | Enter | SetTempo | Seek | Restore)
            return is_setting and slot.asker == Asker.GAME
        is_heard = transport.opening.has_deadline and transport.frame != transport.opening.origin
        if not (isinstance(command, Seek) and is_heard):
            return False
        self._scout = scout = scout or self._new_scout(command)
        scout.serial = slot.serial
        return not scout.advance(_SCOUTING)

    def _obey(self, command: Command, asker: Asker, awaits_fade: bool = True) -> None:
        """Carry out a command now."""
        transport, fade, is_chained = self.transport, 0.0, asker == Asker.SCENE
        if not transport.opening.is_scout:
            self.locator.wishes.note(command, asker, self.scenes.present)
        elif isinstance(command, Seek | Restore) or self.locator.wishes.overrule(command, asker):
            return
        if isinstance(command, VoiceCommand):
            self.plays.reach(command)
        elif isinstance(command, MixCommand):
            fade = self.desk.obey(command)
        match command:
            case Play():
                self.plays.play(command, is_written=asker != Asker.GAME)
            case Enter():
                self.scenes.enter(command.scene, command.fade, is_chained)
            case Ask() if command.voice:
                self.plays.ask(command)
            case Ask():
                self._ask(command.command, command.at, asker, transport.queue.order)
            case SetTempo():
                fade = self.tempo.ramp(transport.params.read(command.tempo), command.fade)
            case SetMeter():
                self.tempo.set_meter(command.meter)
            case Mark():
                transport.announce(EventKind.MARK, command.name)
            case Seek() | Restore() if asker == Asker.GAME or transport.frame >= self._next_jump:
                self._jump(command, asker)
        if fade and awaits_fade and not (is_chained and self.scenes.is_looping):
            self._ending.wait_for_fade(transport.fade_end(fade))

    def _ask(self, command: Enter | Fade, at: At, asker: Asker, order: int) -> None:
        """Have a command wait as a game's request would. It keeps its `order` on any frame."""
        if self.transport.queue.count > _MOST_ASKED:
            self._faults.report(FLOOD)
            return
        slot = self.inbox.slots.new(Request(command, at, NONE), asker)
        slot.order = order
        self.inbox.queue(slot)
        if not (asker == Asker.SCENE and self.scenes.is_looping):
            self._ending.wait_for(INBOX)

    def pass_on(self, frame: int, cue: NestedCue) -> None:
        """Take a cue from the preset that is playing this one."""
        queue = self.transport.queue
        if isinstance(cue, NestedParam):
            param = PassedOn(Set(cue.control, cue.value, cue.fade))
            queue.add(frame, Rank.COMMAND, param, OUTER_PRESET, -1)
        elif isinstance(cue, NestedFollow):
            queue.add(frame, Rank.COMMAND, FollowOuter(cue.tempo, cue.key), OUTER_PRESET, -1)
        elif isinstance(cue, NestedRequest):
            ask = Ask(NO_VOICE, cue.command, cue.at)
            queue.add(frame, Rank.COMMAND, PassedOn(ask), OUTER_PRESET, AFTER_ANY_TIMELINE)
        else:
            self._release(frame)

    def snapshot(self) -> Snapshot:
        """Return where the piece is, once the commands for this frame have taken effect."""
        while self.step(self.transport.frame + 1, Rank.COMMAND):
            pass
        return self.locator.snapshot()

    def _jump(self, command: Seek | Restore, asker: Asker) -> None:
        if isinstance(command, Restore):
            self._go_to(command.parcel.snapshot, asker, False)
            command.parcel.is_spent = 1
            return
        scout = self._scout
        if scout and asker == Asker.GAME:
            self._scout = None
        else:
            scout = self._new_scout(command)
        scout.advance(NEVER)
        self._go_to(scout.snapshot(self), asker, True)
        scout.region.free()

    def _go_to(self, snapshot: Snapshot, asker: Asker, is_seek: bool) -> None:
        transport, opening = self.transport, self.transport.opening
        if asker != Asker.GAME:
            self._next_jump = transport.after(_SHORTEST_LOOP)
            # A timeline that goes back would never end, unless something else ends it.
            is_held = (opening.gate or 0.0) == math.inf
            can_end = opening.is_endless or is_held or isinstance(self.stop, int)
            if not can_end and snapshot.position < transport.clock.position(transport.frame + 1):
                self._end(False)
                return
        self.locator.go_to(snapshot, is_seek)
        if self.inbox.slots.waiting:
            self._ending.wait_for(INBOX)
        else:
            self._ending.finish(INBOX)

    def _new_scout(self, seek: Seek) -> "Scout":
        with self._region:
            region = Region()
        with region:
            return Scout(self, seek, region)

    @property
    def last_entry_frame(self) -> int:
        """Return where the timelines that are playing will end, if the tempo holds."""
        written = max(self._timeline.last_frame, self.scenes.timeline.last_frame)
        return max(written, self._requests.last_frame)

    def expected_frames(self) -> float:
        """Return the length before the tail, if the tempo holds. Ask before it has begun."""
        if self.stop is not None:
            return self.transport.clock.frame_of(self.stop)
        frames = float(self.last_entry_frame)
        for track in self._tracks:
            frames = max(frames, track.expected_frames())
        return frames

    @property
    def remembered(self) -> int:
        """Count the voices that it knows of, some of which may have finished."""
        return len(self.plays.named.keys) + len(self.transport.gates.open.keys)

    def forget(self, sounding: Table[bool]) -> None:
        """Let go of the voices that have finished, so that memory stays flat."""
        self.plays.forget(sounding)
        self.transport.gates.forget_held(sounding)

    def _play_lone_note(self) -> None:
        """A lone instrument is held for the length that is asked for."""
        transport, play = self.transport, self.transport.score.lone_play
        assert play
        is_oneshot = transport.score.sounds[play.sound].oneshot
        if self.stop is not None and self.plays.gate is None and not is_oneshot:
            frames = transport.clock.frame_of(self.stop) - transport.opening.origin
            play = play._replace(gate=frames / transport.clock.rate)
        self.plays.play(play, is_written=True)

    def _release(self, frame: int) -> None:
        """End at that frame, and close every gate."""
        self.transport.queue.add(frame, Rank.END, End(closes_all_gates=True), OUTER_PRESET)

    def _end(self, closes_all_gates: bool) -> None:
        """What has begun rings out. Held notes are let go, unless the outer preset holds them."""
        transport = self.transport
        transport.queue.cancel_all_but(OUTER_PRESET)
        if closes_all_gates or (self.plays.gate or 0.0) != math.inf:
            transport.gates.release_all(transport.frame, only_held=not closes_all_gates)
            for playing in self.plays.nested.values:
                if closes_all_gates or playing.is_held:
                    self.plays.release(playing)
            self.ended = min(self.ended, transport.frame)

    def _give_up(self) -> None:
        """Stop music that is too dense to play: the tracks, and the scene's timeline."""
        transport = self.transport
        self._faults.report(TOO_DENSE, transport.second)
        transport.density = 0
        transport.queue.cancel(SCENE_TIMELINE)
        for number in range(len(self._tracks)):
            transport.queue.cancel(number)
        if not transport.opening.is_endless:
            self._release(transport.frame)


class Scout:
    """A scout goes through a piece without sound, to learn how things stand where a seek leads.

    It plays as if the game had made its settings before the first frame, and nothing undid them.
    """

    serial: int  # of the request that it serves
    region: Region
    _sequencer: Sequencer
    _goal: Moment

    def __init__(self, real: Sequencer, seek: Seek, region: Region) -> None:
        transport, wishes, to = real.transport, real.locator.wishes, seek.to
        self.serial, self.region = NONE, region
        if isinstance(to, BarBeat):
            self._goal = to
        else:
            self._goal = transport.clock.frames(transport.params.read(to))
        ramps = [Ramp(ramp.to) for ramp in real.first_ramps]
        for control in range(FIRST_PARAM, len(ramps)):
            if wishes.flags[wishes.of_param(control)]:
                ramps[control] = Ramp(transport.params.ramps[control].to)
        scene = real.scenes.present if wishes.flags[SCENE] else transport.opening.scene
        opening = transport.opening._replace(origin=0, scene=scene, is_endless=True, is_scout=True)
        cues: list[Cue] = []
        faults = Faults(transport.clock.rate)
        self._sequencer = own = Sequencer(transport.score, opening, ramps, cues, faults, region)
        own.locator.wishes.adopt(wishes.flags)
        if wishes.flags[TEMPO]:
            own.tempo.usual = real.tempo.usual
            if not own.tempo.is_borrowed or scene == real.scenes.present:
                own.tempo.ramp(real.tempo.goal if own.tempo.is_borrowed else own.tempo.usual, 0.0)

    def advance(self, actions: int) -> bool:
        """Go on by so many actions at most, and say whether it has arrived."""
        own, transport = self._sequencer, self._sequencer.transport
        for _ in range(actions):
            frame = transport.clock.frame_of(self._goal)
            transport.cues.clear()
            transport.gates.open.clear()
            own.plays.forget_all()
            if not own.step(frame, Rank.NOTE):
                own.advance(max(frame, transport.frame))
                return True
        return False

    def snapshot(self, real: Sequencer) -> Snapshot:
        snapshot = self._sequencer.locator.snapshot()
        for layer, ramp in enumerate(real.scenes.faders):
            if snapshot.wishes[FIRST_FADER + layer]:
                snapshot.faders[layer] = ramp.to
        return snapshot._replace(volumes=real.desk.volumes)


def _stop_of(transport: Transport) -> Moment | None:
    """Return the end of a performance that has a set length."""
    score, opening, params = transport.score, transport.opening, transport.params
    duration, bars = params.optional(opening.length.duration), params.optional(opening.length.bars)
    if opening.gate is not None and (score.tracks or score.lone_play):
        duration, bars = opening.gate if opening.gate < math.inf else None, None
    if bars is not None:
        whole, part = divmod(exact(bars), ONE)
        return BarBeat(1 + int(whole), share_of(score.meter.beats * QUARTER, part))
    return None if duration is None else opening.origin + max(1, transport.clock.frames(duration))
