"""A score player carries out the actions in its event queue, and leaves cues for the mixer."""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.commands import (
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
    SetMeter,
    SetTempo,
    VoiceCommand,
)
from synthaudio.runtime.core.faults import FLOOD, TOO_DENSE, Faults
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.cues import NONE, Cue, EventKind
from synthaudio.runtime.sequencer.desk import Desk
from synthaudio.runtime.sequencer.ending import Ending
from synthaudio.runtime.sequencer.event_queue import (
    INBOX,
    MAIN_TIMELINE,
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
from synthaudio.runtime.sequencer.timeline import TimelinePlayer
from synthaudio.runtime.sequencer.tracks import TrackPlayer
from synthaudio.runtime.sequencer.transport import MAX_DENSITY, Transport
from synthaudio.runtime.snapshot import Asker

_MOST_ASKED = 2**16  # actions in the queue, past which no more entries may wait


class Jump(NamedTuple):
    """A jump is a seek or a restore that has fallen due, which the sequencer must carry out."""

    command: Seek | Restore
    asker: Asker


class ScorePlayer:
    """A score player plays a score forwards: once through, for a set length, or for ever."""

    transport: Transport
    plays: Plays
    tempo: Tempo
    ending: Ending
    scenes: Scenes
    desk: Desk
    inbox: Inbox
    locator: Locator
    first_ramps: list[Ramp]  # every control, as it was at the start
    _tracks: list[TrackPlayer]
    _timeline: TimelinePlayer
    _requests: TimelinePlayer
    _faults: Faults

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
        self.plays, self._faults, self.first_ramps = Plays(transport), faults, list(ramps)
        self.tempo = Tempo(transport, self.plays)
        self.ending = ending = Ending(transport, self.plays)
        self.tempo.count_beats()
        self._tracks = [TrackPlayer(n, transport, region) for n in range(len(score.tracks))]
        for number in range(len(score.tracks)):
            ending.wait_for(number)
        self._timeline = TimelinePlayer(MAIN_TIMELINE, transport, ending)
        self._requests = TimelinePlayer(REQUESTS, transport, ending)
        self._begin_timelines(score, opening)
        self.scenes = Scenes(transport, self._tracks, self.tempo, self.plays, ending)
        self.desk = Desk(transport, self.plays, self.scenes, self._tracks)
        self.inbox = Inbox(transport, self.plays, self.scenes, region)
        self.locator = Locator(self.desk, self.tempo, self._timeline, self.inbox)
        if (scene := score.first_scene if opening.scene == NONE else opening.scene) != NONE:
            self.scenes.enter(scene)

    def _begin_timelines(self, score: Score, opening: Opening) -> None:
        queue = self.transport.queue
        if score.lone_play and not opening.is_endless:
            queue.add(opening.origin, Rank.COMMAND, NextEntry(MAIN_TIMELINE, NONE, 0))
        self._timeline.begin(score.timeline)
        if not opening.is_scout:
            self._requests.begin(score.requests)
            if self._requests.opens_with_jump():
                queue.cancel(MAIN_TIMELINE)
        if score.timeline.entries:
            self.ending.wait_for(MAIN_TIMELINE)
        if score.requests.entries:
            self.ending.wait_for(REQUESTS)

    def next_action(self, until: int, last_rank: Rank) -> Action | None:
        """Move on to the next action and return it, if it comes before that frame and rank."""
        transport = self.transport
        if transport.density > MAX_DENSITY:
            self._give_up()
        action = transport.queue.next_before(until, last_rank)
        if action is not None:
            transport.params.frame = transport.frame
        return action

    def carry_out(self, action: Action) -> Jump | None:
        """Carry out an action. If it asks for a jump, return that instead."""
        match action:
            case NextStep():
                self._tracks[action.track].play_step()
            case TrackEntry():
                self._tracks[action.track].enter()
            case NextEntry() if action.queue == NONE:
                self._play_lone_note()
            case NextEntry() if action.timeline == MAIN_TIMELINE:
                return self._obey(self._timeline.pop(action), Asker.TIMELINE)
            case NextEntry() if action.timeline == REQUESTS:
                return self._obey(self._requests.pop(action), Asker.GAME)
            case NextEntry():
                return self._obey(self.scenes.timeline.pop(action), Asker.SCENE)
            case RequestDue():
                return self._obey_request(self.inbox.slots.all[action.slot])
            case NextBeat() | NextTempo() | MeterChange():
                self.tempo.carry_out(action)
            case PassedOn():  # a fade from outside does not lengthen this piece
                return self._obey(action.command, Asker.GAME, awaits_fade=False)
            case FollowOuter():
                self.transport.outer_key = action.key
                self.tempo.follow(action.tempo)
            case Finished():
                self.ending.finish(action.owner)
            case End() if self.ending.is_due or not action.only_if_due:
                self.ending.end_now(action.closes_all_gates)
        return None

    def _obey_request(self, slot: Slot) -> Jump | None:
        command = self.inbox.pop(slot)
        if not self.inbox.slots.waiting or self.scenes.is_looping:
            self.ending.finish(INBOX)
        if command is None:
            return None
        return self._obey(command, slot.asker)

    def _obey(self, command: Command, asker: Asker, awaits_fade: bool = True) -> Jump | None:
        transport, fade, is_chained = self.transport, 0.0, asker == Asker.SCENE
        if not transport.opening.is_scout:
            self.locator.settings.note(command, asker, self.scenes.present)
        elif isinstance(command, Seek | Restore) or self.locator.settings.overrules(command, asker):
            return None
        if isinstance(command, VoiceCommand):
            self.plays.control_voice(command)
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
            case Seek() | Restore():
                return Jump(command, asker)
        if fade and awaits_fade and not (is_chained and self.scenes.is_looping):
            self.ending.wait_for_fade(transport.fade_end(fade))
        return None

    def _ask(self, command: Enter | Fade, at: At, asker: Asker, order: int) -> None:
        """Put a command in the inbox, to wait as a game's request would. It keeps its `order`."""
        if self.transport.queue.count > _MOST_ASKED:
            self._faults.report(FLOOD)
            return
        slot = self.inbox.slots.new(Request(command, at, NONE), asker)
        slot.order = order
        self.inbox.queue(slot)
        if not (asker == Asker.SCENE and self.scenes.is_looping):
            self.ending.wait_for(INBOX)

    def _play_lone_note(self) -> None:
        """Play a lone instrument's one note, and hold it for the piece's length if that is set."""
        transport, play, stop = self.transport, self.transport.score.lone_play, self.ending.stop
        assert play
        is_oneshot = transport.score.sounds[play.sound].oneshot
        if stop is not None and self.plays.gate is None and not is_oneshot:
            frames = transport.clock.frame_of(stop) - transport.opening.origin
            play = play._replace(gate=frames / transport.clock.rate)
        self.plays.play(play, is_written=True)

    def _give_up(self) -> None:
        """Stop music that is too dense to play: the tracks, and the scene's timeline."""
        transport = self.transport
        self._faults.report(TOO_DENSE, transport.second)
        transport.density = 0
        transport.queue.cancel(SCENE_TIMELINE)
        for number in range(len(self._tracks)):
            transport.queue.cancel(number)
        if not transport.opening.is_endless:
            self.ending.release_at(transport.frame)

    @property
    def last_entry_frame(self) -> int:
        """Return where the timelines that are playing will end, if the tempo holds."""
        written = max(self._timeline.last_frame, self.scenes.timeline.last_frame)
        return max(written, self._requests.last_frame)

    def expected_frames(self) -> float:
        """Return the length before the tail, if the tempo holds. Call it before playing begins."""
        if (stop := self.ending.stop) is not None:
            return self.transport.clock.frame_of(stop)
        frames = float(self.last_entry_frame)
        for track in self._tracks:
            frames = max(frames, track.expected_frames())
        return frames
