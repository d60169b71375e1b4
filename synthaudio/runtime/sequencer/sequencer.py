"""The sequencer carries out what its event queue holds, and leaves cues for the mixer."""

import math

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.commands import (
    Ask,
    Command,
    Enter,
    Fade,
    Mark,
    MixCommand,
    Play,
    Request,
    Restore,
    Seek,
    SetMeter,
    SetTempo,
    VoiceCommand,
)
from synthaudio.runtime.core.faults import TOO_DENSE, Faults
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
    ParamPassedOn,
    Rank,
    RequestDue,
    TrackEntry,
)
from synthaudio.runtime.sequencer.inbox import Inbox
from synthaudio.runtime.sequencer.locator import Locator
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.scenes import Scenes
from synthaudio.runtime.sequencer.score import Opening, Score
from synthaudio.runtime.sequencer.tempo import Tempo
from synthaudio.runtime.sequencer.timeline import TimelinePlayer
from synthaudio.runtime.sequencer.tracks import TrackPlayer
from synthaudio.runtime.sequencer.transport import MAX_DENSITY, Transport
from synthaudio.runtime.sequencer.wishes import Wishes
from synthaudio.runtime.snapshot import Snapshot

_SCOUTING = 500  # actions of a seek for each block, if that has a deadline
_SCOUTS_PAUSE = 256  # frames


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
    _locator: Locator
    _wishes: Wishes
    _scout: "Sequencer | None"  # it goes through the piece without sound, for a seek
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
        self.tempo, self._wishes = Tempo(transport, self.plays), Wishes(ramps)
        self._scout, self._region = None, region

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
        self._requests.begin(score.requests)
        if score.timeline.entries:
            ending.wait_for(MAIN_TIMELINE)
        if score.requests.entries:
            ending.wait_for(REQUESTS)
        self.scenes = Scenes(transport, self._tracks, self.tempo, self.plays, ending)
        self.desk = Desk(transport, self.plays, self.scenes, self._tracks)
        self.inbox = Inbox(transport, self.plays, self.scenes, region)
        self._locator = Locator(self.desk, self.tempo, self._timeline, self.inbox)
        if (scene := score.first_scene if opening.scene == NONE else opening.scene) != NONE:
            self.scenes.enter(scene)

    def advance(self, until: int) -> None:
        """Carry out all that falls before that frame."""
        while self._step(until, Rank.NOTE):
            pass
        self.transport.queue.move_to(until)
        self.transport.params.frame = until

    def _step(self, until: int, last_rank: Rank) -> bool:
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
                self._obey(self._timeline.take(action), MAIN_TIMELINE)
            case NextEntry() if action.timeline == REQUESTS:
                self._obey(self._requests.take(action), INBOX)
            case NextEntry():
                self._obey(self.scenes.timeline.take(action), SCENE_TIMELINE)
            case RequestDue():
                self._take_request(action)
            case NextBeat() | NextTempo() | MeterChange():
                self.tempo.carry_out(action)
            case ParamPassedOn():
                self.desk.set_param(action.control, action.value, action.fade)
            case FollowOuter():
                self.transport.outer_key = action.key
                self.tempo.follow(action.tempo)
            case Finished():
                self._ending.finish(action.owner)
            case End() if self._ending.is_due or not action.only_if_due:
                self._end(action.closes_all_gates)

    def _take_request(self, due: RequestDue) -> None:
        seek = self.inbox.seek_in(due)
        if seek and self.transport.opening.has_deadline and not self._scout_for(seek, _SCOUTING):
            self.inbox.put_off(due, self.transport.frame + _SCOUTS_PAUSE)
        elif (command := self.inbox.take(due)) is not None:
            self._obey(command, INBOX)
        if not self.inbox.waiting:
            self._ending.finish(INBOX)

    def _obey(self, command: Command, source: int) -> None:
        """Carry out a command now. It comes from one of the timelines, or from the inbox."""
        transport, fade, is_chained = self.transport, 0.0, source == SCENE_TIMELINE
        if source == INBOX:
            self._wishes.note(command, transport, self.scenes)
        if isinstance(command, VoiceCommand):
            self.plays.reach(command)
        elif isinstance(command, MixCommand):
            fade = self.desk.obey(command)
        match command:
            case Play():
                self.plays.play(command, is_written=source != INBOX)
            case Enter():
                self.scenes.enter(command.scene, command.fade, is_chained)
            case Ask() if command.voice:
                self.plays.ask(command)
            case Ask():
                self._ask(command.command, command)
            case SetTempo():
                fade = self.tempo.ramp(transport.params.read(command.tempo), command.fade)
            case SetMeter():
                self.tempo.set_meter(command.meter)
            case Mark():
                transport.announce(EventKind.MARK, command.name)
            case Seek() | Restore():
                self._jump(command, source)
        if fade and not (is_chained and self.scenes.is_looping):
            self._ending.wait_for_fade(transport.fade_end(fade))

    def _ask(self, command: Enter | Fade, ask: Ask | NestedRequest) -> None:
        self.inbox.submit(Request(command, ask.at, NONE), False)
        self._ending.wait_for(INBOX)

    def pass_on(self, frame: int, cue: NestedCue) -> None:
        """Take a cue from the preset that is playing this one."""
        queue = self.transport.queue
        if isinstance(cue, NestedParam):
            param = ParamPassedOn(cue.control, cue.value, cue.fade)
            queue.add(frame, Rank.COMMAND, param, OUTER_PRESET, -1)
        elif isinstance(cue, NestedFollow):
            queue.add(frame, Rank.COMMAND, FollowOuter(cue.tempo, cue.key), OUTER_PRESET, -1)
        elif isinstance(cue, NestedRequest):
            self._ask(cue.command, cue)
        else:
            self._release(frame)

    def snapshot(self) -> Snapshot:
        """Return where the piece is, once the commands for this frame have taken effect."""
        while self._step(self.transport.frame + 1, Rank.COMMAND):
            pass
        return self._locator.snapshot()

    def _jump(self, command: Seek | Restore, source: int) -> None:
        transport, before = self.transport, self.transport.position
        if transport.opening.is_scout or (source != INBOX and self._locator.has_just_jumped):
            return
        if isinstance(command, Restore):
            self._wishes.restore(command.parcel.snapshot)
            self._locator.go_to(command.parcel.snapshot)
            command.parcel.is_spent = 1
        elif self._scout_for(command, NEVER) and self._scout:
            self._locator.go_to(self._scout._locator.snapshot()._replace(volumes=self.desk.volumes))
            self._scout._region.free()
            self._scout = None
        # A timeline that goes back would never end, so a file does unless it has a duration.
        has_end = transport.opening.is_endless or isinstance(self.stop, int)
        if source != INBOX and transport.position <= before and not has_end:
            self._end(False)

    def _scout_for(self, seek: Seek, actions: int) -> bool:
        """Take the scout so many actions further, and say whether it has reached the place."""
        scout, clock = self._scout or self._new_scout(), self.transport.clock
        to = seek.to
        goal: Moment = (
            to if isinstance(to, BarBeat) else clock.frames(self.transport.params.read(to))
        )
        if scout.transport.frame > scout.transport.clock.frame_of(goal):  # it went for another seek
            scout._region.free()
            scout = self._new_scout()
        for _ in range(actions):
            frame = scout.transport.clock.frame_of(goal)
            scout.transport.cues.clear()
            scout.plays.forget_all()
            if not scout._step(frame, Rank.NOTE):
                scout.advance(max(frame, scout.transport.frame))
                return True
        return False

    def _new_scout(self) -> "Sequencer":
        """Start the piece afresh, as if the game had made its settings before the first frame."""
        transport, wishes = self.transport, self._wishes
        scene = transport.opening.scene if wishes.scene == NONE else wishes.scene
        opening = transport.opening._replace(origin=0, scene=scene, is_endless=True, is_scout=True)
        with self._region:
            region = Region()
        with region:
            cues: list[Cue] = []
            score, faults = transport.score, Faults(transport.clock.rate)
            self._scout = scout = Sequencer(score, opening, wishes.ramps, cues, faults, region)
        scout.transport.queue.cancel(REQUESTS)
        for index, layer in enumerate(wishes.faders.keys):
            scout.scenes.fade(layer, wishes.faders.values[index], 0)
        if wishes.tempo:
            scout.tempo.ramp(wishes.tempo, 0.0)
        return scout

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
