"""The sequencer carries out what its event queue holds, and leaves cues for the mixer."""

import math

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.commands import (
    Command,
    Enter,
    Fade,
    Listen,
    Mark,
    Play,
    Set,
    SetMeter,
    SetTempo,
    VoiceCommand,
)
from synthaudio.runtime.core.controls import LISTENER_X, Listener, listener_at
from synthaudio.runtime.core.faults import TOO_DENSE, Faults
from synthaudio.runtime.core.ramp import NEVER, SHORTEST_FADE, SHORTEST_MOVE, Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import ONE, QUARTER, BarBeat, Moment, Ticks, exact, share_of
from synthaudio.runtime.cues import NONE, Cue, EventKind, ListenerMove, ParamChange, TempoChange
from synthaudio.runtime.sequencer.ending import Ending
from synthaudio.runtime.sequencer.event_queue import (
    MAIN_TIMELINE,
    OUTER_PRESET,
    SCENE_TIMELINE,
    Action,
    End,
    Finished,
    MeterChange,
    NextBeat,
    NextEntry,
    NextStep,
    ParamPassedOn,
    Rank,
    RequestDue,
)
from synthaudio.runtime.sequencer.inbox import Inbox
from synthaudio.runtime.sequencer.plays import Plays, limited, point_of
from synthaudio.runtime.sequencer.scenes import Scenes
from synthaudio.runtime.sequencer.score import Opening, Score
from synthaudio.runtime.sequencer.timeline import TimelinePlayer
from synthaudio.runtime.sequencer.tracks import TrackPlayer
from synthaudio.runtime.sequencer.transport import MAX_DENSITY, Transport


class Sequencer:
    """A sequencer plays a score once through, for a set length, or for ever."""

    transport: Transport
    plays: Plays
    scenes: Scenes
    inbox: Inbox
    stop: Moment | None  # the end of a set length
    ended: int  # the frame from which nothing new begins, or NEVER until that has come
    _tracks: list[TrackPlayer]
    _timeline: TimelinePlayer
    _ending: Ending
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
        self.plays, self._faults, self.ended = Plays(transport), faults, NEVER
        self.inbox = Inbox(transport, self.plays, region)
        self._set_tempo(transport.params.read(score.tempo))

        self.stop = None if opening.is_endless else _stop_of(transport)
        if self.stop is not None:
            transport.queue.add(self.stop, Rank.STOP, End())
        is_held = len(score.tracks) > 0 and (opening.gate or 0.0) == math.inf
        plays_once = not opening.is_endless and not is_held and self.stop is None
        self._ending = ending = Ending(transport.queue, plays_once)
        if opening.is_endless:
            transport.queue.add(opening.origin, Rank.NOTE, NextBeat(0))

        self._tracks = [TrackPlayer(n, transport, region) for n in range(len(score.tracks))]
        for number in range(len(score.tracks)):
            ending.wait_for(number)
        self._timeline = TimelinePlayer(MAIN_TIMELINE, transport, ending)
        if score.lone_play and not opening.is_endless:
            transport.queue.add(opening.origin, Rank.COMMAND, NextEntry(MAIN_TIMELINE, NONE, 0))
        else:
            self._timeline.begin(score.timeline)
            if score.timeline.entries:
                ending.wait_for(MAIN_TIMELINE)
        self.scenes = Scenes(transport, self._tracks, ending)
        if (scene := score.first_scene if opening.scene == NONE else opening.scene) != NONE:
            self.scenes.enter(scene)

    def advance(self, until: int) -> None:
        """Carry out all that falls before that frame."""
        transport = self.transport
        while (action := transport.queue.next_before(until)) is not None:
            transport.params.frame = transport.frame
            self._carry_out(action)
            if transport.density > MAX_DENSITY:
                self._give_up()
        transport.params.frame = until

    def _carry_out(self, action: Action) -> None:
        transport = self.transport
        match action:
            case NextStep():
                self._tracks[action.track].play_step()
            case NextEntry() if action.queue == NONE:
                self._play_lone_note()
            case NextEntry() if action.timeline == MAIN_TIMELINE:
                self.obey(self._timeline.take(action))
            case NextEntry():
                self.obey(self.scenes.timeline.take(action), is_chained=True)
            case RequestDue():
                if (command := self.inbox.take(action)) is not None:
                    self.obey(command)
            case NextBeat():
                transport.announce(EventKind.BEAT, 0)
                following = action.position + transport.clock.meter.beat
                transport.queue.add(Ticks(following), Rank.NOTE, NextBeat(following))
            case ParamPassedOn():
                self._set(action.control, action.value, action.fade)
            case MeterChange():
                self._set_meter(action)
            case Finished():
                self._ending.finish(action.owner)
            case End() if self._ending.is_due or not action.only_if_due:
                self._end(action.closes_all_gates)

    def obey(self, command: Command, is_chained: bool = False) -> None:
        """Carry out a command now. `is_chained` says that it comes from a scene's timeline."""
        transport, params, fade = self.transport, self.transport.params, 0.0
        if isinstance(command, VoiceCommand):
            self.plays.reach(command)
        match command:
            case Play():
                self.plays.play(command)
            case Enter():
                self.scenes.enter(command.scene, params.read(command.fade), is_chained)
            case Set():
                fade = params.read(command.fade)
                self._set(command.control, limited(transport, command.control, command.value), fade)
            case Fade():
                fade = params.read(command.fade)
                self.scenes.fade(
                    command.layer, params.read(command.value), transport.fade_end(fade)
                )
            case Listen():
                position = point_of(transport, command.position)
                self._listen(listener_at(position, point_of(transport, command.forward)))
            case SetTempo():
                self._set_tempo(params.read(command.tempo))
            case SetMeter():
                line = transport.clock.next_line(transport.frame, transport.clock.meter.bar)
                change = MeterChange(line, command.meter)
                transport.queue.add(Ticks(line), Rank.COMMAND, change, order=-1)
            case Mark():
                transport.announce(EventKind.MARK, command.name)
        if fade and not (is_chained and self.scenes.is_looping):
            self._ending.wait_for_fade(transport.fade_end(fade))

    def pass_on(self, frame: int, param: ParamPassedOn) -> None:
        """Take a param's new value from the preset that is playing this one."""
        self.transport.queue.add(frame, Rank.COMMAND, param, OUTER_PRESET, -1)

    def release(self, frame: int) -> None:
        """End at that frame, and close every gate."""
        self.transport.queue.add(frame, Rank.END, End(closes_all_gates=True), OUTER_PRESET)

    @property
    def last_entry_frame(self) -> int:
        """Return where the timelines that are playing will end, if the tempo holds."""
        return max(self._timeline.last_frame, self.scenes.timeline.last_frame)

    def expected_frames(self) -> float:
        """Return the length before the tail, if the tempo holds. Ask before it has begun."""
        clock = self.transport.clock
        if self.stop is not None:
            return clock.frame_of(self.stop)
        frames = float(self.last_entry_frame)
        for track in self._tracks:
            frames = max(frames, track.expected_quarters() * 60 * clock.rate / clock.tempo)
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
        transport, clock, play = (
            self.transport,
            self.transport.clock,
            self.transport.score.lone_play,
        )
        assert play
        is_oneshot = transport.score.sounds[play.sound].oneshot
        if self.stop is not None and self.plays.gate is None and not is_oneshot:
            frames = clock.frame_of(self.stop) - transport.opening.origin
            play = play._replace(gate=frames / clock.rate)
        self.plays.play(play)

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
            self.release(transport.frame)

    def _set(self, control: int, value: float, fade: float) -> None:
        transport, ramps = self.transport, self.transport.params.ramps
        frame, until = transport.frame, transport.fade_end(fade)
        # Only what already sounds needs the shortest fade: a new note has the new value.
        ramps[control] = ramps[control].toward(
            value, frame, until if fade > SHORTEST_FADE else frame
        )
        transport.cues.append(ParamChange(frame, until, control, ramps[control]))
        self.plays.follow(control, value, fade)
        for track in self._tracks:
            track.follow(control, until)

    def _listen(self, listener: Listener) -> None:
        transport = self.transport
        for index, value in enumerate(listener):
            transport.params.ramps[LISTENER_X + index] = Ramp(value)
        transport.cues.append(
            ListenerMove(transport.frame, transport.after(SHORTEST_MOVE), listener)
        )

    def _set_tempo(self, tempo: float) -> None:
        transport, clock, position = self.transport, self.transport.clock, self.transport.position
        clock.set_tempo(position, tempo)
        transport.queue.retime()
        transport.gates.retime(clock, transport.frame)
        transport.cues.append(TempoChange(transport.frame, position, tempo, clock.meter))

    def _set_meter(self, change: MeterChange) -> None:
        transport, clock = self.transport, self.transport.clock
        clock.set_meter(change.bar_line, change.meter)
        transport.queue.retime()
        transport.cues.append(
            TempoChange(transport.frame, change.bar_line, clock.tempo, clock.meter)
        )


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
