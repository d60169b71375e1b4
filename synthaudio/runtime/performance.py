"""A performance is one playing of a preset, with the presets and streams that are nested in it.

sequencer ─▶ cues ─▶ dispatcher ─▶ mixer ─▶ block
                         └─▶ nested ─┘
"""

import math
import zlib
from typing import NamedTuple

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.core.controls import FIRST_PARAM, Own, at_rest
from synthaudio.runtime.core.faults import NO_MEMORY
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.core.rng import hashed
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import (
    NONE,
    Cue,
    Cut,
    Handover,
    NestedCue,
    NestedParam,
    NestedRelease,
    NestedStart,
    SharedCue,
    Step,
    VoiceCue,
    index_in_bank,
)
from synthaudio.runtime.journal import Journal
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.context import Context, Loss
from synthaudio.runtime.mixer.mixer import Mixer
from synthaudio.runtime.mixer.patch import Patch
from synthaudio.runtime.mixer.placement import Placement
from synthaudio.runtime.mixer.reel import Reel
from synthaudio.runtime.mixer.tail import Tail
from synthaudio.runtime.roster.dispatcher import NOT_SKIPPING, Dispatcher
from synthaudio.runtime.roster.limits import MAX_NESTED, NESTED_WEIGHT
from synthaudio.runtime.sequencer.score import Opening, Score, Sound
from synthaudio.runtime.sequencer.sequencer import Sequencer

LONGEST_VOICE = 24 * 3600  # seconds; a voice that lasts longer is not waited for
_RINGING = 10  # seconds: a preset that is woken still sounds notes that were let go so long ago
_LEAST_TO_FORGET = 256
_BUS = zlib.crc32(b"bus")


class Stage(NamedTuple):
    """This is what a performance shares with all that are nested in it."""

    workspace: Workspace
    journal: Journal


class Performance:
    sequencer: Sequencer
    dispatcher: Dispatcher
    mixer: Mixer
    nested: "Table[Nested]"  # by id
    stems: list[Block]  # each layer's part of the latest block
    tail: Tail
    cues: list[Cue]
    context: Context
    stage: Stage
    _own: list[Own]  # the controls of the nested preset whose cue comes next
    _joined_stems: list[Block]
    _forget_at: int

    def __init__(
        self,
        score: Score,
        patch: Patch,
        opening: Opening,
        ramps: list[Ramp],
        stage: Stage,
        region: Region,
    ) -> None:
        key = hashed(opening.seed).with_name(_BUS).key
        losses: list[Loss] = []
        self.stage, self.context = stage, Context(stage.workspace, region, ramps, key, losses)
        self.cues = []
        self._own = []
        self._joined_stems = []
        self.sequencer = Sequencer(score, opening, ramps, self.cues, stage.workspace.faults, region)
        self.mixer = mixer = Mixer(patch, self.context, opening.origin)
        self.dispatcher = Dispatcher(self.sequencer.transport, mixer, self.context, stage.journal)
        self.stems, self.tail = mixer.stems, Tail(score.rate, patch.longest_gap)
        self.nested, self._forget_at = Table[Nested](), _LEAST_TO_FORGET

    def render(self, until: int) -> Block:
        """Return the workspace's present block, which ends at `until`."""
        self.stems, end = self.mixer.stems, self._sequence(self.stage.workspace.start, until)
        block = self._mix() if end == until else self._mix_in_pieces(end, until)
        if self.sequencer.ended != NEVER:
            self._watch_tail(block)
        return block

    def _sequence(self, start: int, until: int) -> int:
        """Deal with the cues from `start` on, and return how far the mixer may then go.

        If it must keep step with the sequencer, that is only to the next thing that happens.
        """
        if self.sequencer.transport.is_stepwise:
            self.sequencer.advance(start + 1)
            self._dispatch()
            until = min(until, self.dispatcher.keep_step(start))
            until = min(until, self.sequencer.transport.queue.next_frame)
        self.sequencer.advance(until)
        self._dispatch()
        return until

    def _mix(self) -> Block:
        self.mixer.begin_block()
        for nested in self.nested.values:
            nested.add_to(self.mixer.inputs[nested.layer])
        block = self.mixer.render()
        self.dispatcher.report_losses(block.start)
        for index in range(len(self.nested.keys) - 1, -1, -1):
            if not self.nested.values[index].is_busy:
                self._close(index)
        if self._remembered > self._forget_at:
            self.forget_finished()
        return block

    def _mix_in_pieces(self, end: int, until: int) -> Block:
        workspace, self.stems = self.stage.workspace, self._joined_stems
        whole, start = workspace.silence(), workspace.start
        self.stems.clear()
        for _ in self.mixer.layers:
            self.stems.append(workspace.silence())
        while start < until:
            lent = workspace.lent
            workspace.look_at(start, end)
            whole.add_part(self._mix())
            for index, stem in enumerate(self.mixer.stems):
                self.stems[index].add_part(stem)
            workspace.lent, start = lent, end
            end = self._sequence(start, until) if start < until else until
        workspace.look_at(whole.start, whole.end)
        return whole

    def skip(self, until: int, heard_from: int) -> None:
        """Sequence up to a frame without any sound. Notes that last to `heard_from` stay cued."""
        self.sequencer.advance(until)
        self.dispatcher.heard_from = heard_from
        self._dispatch()
        self.dispatcher.keep_step(until)
        self.dispatcher.count_voices(until)
        self.dispatcher.heard_from = NOT_SKIPPING
        self._dispatch()
        for index in range(len(self.nested.keys) - 1, -1, -1):
            if not self.nested.values[index].skip(until, heard_from):
                self._close(index)

    def has_played_out(self, frame: int) -> bool:
        """Tell whether no cue is left to come, and every gate has closed."""
        is_open = any(gate.off > frame for gate in self.sequencer.transport.gates.open.values)
        return self.sequencer.ended != NEVER and not is_open and not self.nested.keys

    @property
    def _remembered(self) -> int:
        return self.sequencer.remembered + len(self.dispatcher.roster.played.keys)

    def forget_finished(self) -> None:
        """Let go of the voices that have finished, so that memory stays flat."""
        dispatcher = self.dispatcher
        dispatcher.count_voices(NEVER)
        for id in dispatcher.roster.played.keys:
            dispatcher.sounding.put(id, True)
        self.sequencer.forget(dispatcher.sounding)
        self._forget_at = _LEAST_TO_FORGET + 2 * self._remembered

    def _watch_tail(self, block: Block) -> None:
        transport = self.sequencer.transport
        horizon = transport.opening.origin + LONGEST_VOICE * transport.clock.rate
        # A nested preset watches its own tail.
        is_nesting = any(not each.placement.gearing.stands_still() for each in self.nested.values)
        last_voice = math.inf if is_nesting else self.mixer.last_end(block.end, horizon)
        peak = block.peak()
        for stem in self.stems:
            peak = max(peak, stem.peak())
        last = max(last_voice or 0.0, self.sequencer.ended)
        self.tail.listen(block.end, last, last_voice is not None, peak)

    def _dispatch(self) -> None:
        self._tell_nested()
        for cue in self.cues:
            self.dispatcher.take(cue)
            self._tell_nested()
        self.cues.clear()

    def _tell_nested(self) -> None:
        for cue in self.dispatcher.for_nested:
            if isinstance(cue, Own):
                self._own.append(cue)
            elif isinstance(cue, NestedStart):
                self._open(cue)
                self._own.clear()
            elif isinstance(cue, SharedCue):
                for each in self.nested.values:
                    each.placement.placer.take(cue)
            elif isinstance(cue, Handover):
                nested, played = self.nested.get(cue.id), self.dispatcher.roster.played.get(cue.id)
                if nested and played and cue.step == Step.SINGLE_OUT:
                    nested.placement.follow(played.emitter, cue.frame)
            elif isinstance(cue, VoiceCue | NestedCue):
                if nested := self.nested.get(cue.id):
                    nested.take(cue)
                elif isinstance(cue, Cut):
                    self._forget_nested(cue.id)
        self.dispatcher.for_nested.clear()

    def _open(self, cue: NestedStart) -> None:
        bank, sound = self.mixer.bank_for(cue.sound), self.sequencer.transport.cued_sound(cue.sound)
        patch = bank.patch.nested[index_in_bank(cue.sound)]
        assert patch
        self._cut_short_for(cue.id, sound.weight)
        if not bank.context.region.has_room(patch.size):
            self.stage.workspace.faults.report(NO_MEMORY)
            self._forget_nested(cue.id)
            return
        with bank.context.region:  # so it comes from the bank's pool, whoever is calling
            region = Region()
        with region:
            context = bank.context._replace(region=region)
            self.nested.put(cue.id, Nested(cue, sound, self._own, self, context))

    def _cut_short_for(self, id: int, weight: int) -> None:
        """Those that are fading out may be as many again as those that play, but no more."""
        weight += sum(nested.weight for nested in self.nested.values)
        index = 0
        while index < len(self.nested.keys):
            nested = self.nested.values[index]
            is_full = len(self.nested.keys) >= 2 * MAX_NESTED or weight > 2 * NESTED_WEIGHT
            if self.nested.keys[index] == id:  # it is waking, and has not quite gone
                self.nested.pop_at(index).free()
            elif is_full and nested.cut_at != NEVER:
                weight -= nested.weight
                self._close(index)
            else:
                index += 1

    def _close(self, index: int) -> None:
        self._forget_nested(self.nested.keys[index])
        nested = self.nested.pop_at(index)
        if isinstance(nested.source, Performance):
            self.tail.is_cut_short |= nested.source.tail.is_cut_short
        nested.free()

    def _forget_nested(self, id: int) -> None:
        played = self.dispatcher.roster.played.get(id)
        if not (played and played.is_virtual):
            self.sequencer.plays.nested.pop(id)
            self.dispatcher.roster.remove(id)


class Nested:
    """This is a used preset or a stream that plays whole into a layer, in a region of its own."""

    source: Performance | Reel
    placement: Placement
    layer: int
    weight: int
    cut_at: int
    _is_own: list[bool]  # for each control, whether the play has a value of its own
    _now: int
    _context: Context

    def __init__(
        self, cue: NestedStart, sound: Sound, own: list[Own], outer: Performance, context: Context
    ) -> None:
        patches, layer = outer.mixer.bank_for(cue.sound).patch, outer.mixer.layers[cue.layer]
        score, patch = sound.nested, patches.nested[index_in_bank(cue.sound)]
        assert score and patch and patches.placer
        self.layer, self.weight, self.cut_at = cue.layer, sound.weight, NEVER
        self._now, self._context = cue.frame, context
        wait = max(layer.patch.latency - patch.latency, 0)
        self.placement = Placement(cue, own, patches.placer, wait, layer.gearing, context)
        ramps = [at_rest(control) for control in range(FIRST_PARAM)]
        for index in range(len(sound.scope.controls)):
            ramps.append(context.shared[sound.scope.controls.item(index)])
        self._is_own = [False for _ in ramps]
        for control, ramp in own:
            if (index := sound.scope.index_of_control(control)) != NONE:
                ramps[FIRST_PARAM + index], self._is_own[FIRST_PARAM + index] = ramp, True
        if recording := patch.recording:
            self.source = reel = Reel(recording, cue.frame, cue.velocity, context.workspace)
            self.placement.thread(cue.frame, recording.rate / score.rate)
            if cue.gate is not None and cue.gate < math.inf:
                reel.release(cue.frame + round(cue.gate * recording.rate))
            return
        opening = _opening_of(cue, score)
        self.source = inner = Performance(score, patch, opening, ramps, outer.stage, context.region)
        if cue.passed:
            inner.skip(cue.frame, cue.frame - _RINGING * score.rate)

    @property
    def is_busy(self) -> bool:
        source, placement = self.source, self.placement
        is_done = source.is_over if isinstance(source, Reel) else source.tail.has_died_away
        return placement.delay.is_holding or (placement.placer.is_busy and not is_done)

    def take(self, cue: VoiceCue | NestedCue) -> None:
        source, frame = self.source, self.placement.local(cue.frame)
        if isinstance(cue, Cut):
            self.cut_at = min(self.cut_at, cue.frame)
        elif isinstance(cue, VoiceCue):
            self.placement.placer.take(cue)
        elif isinstance(source, Reel):
            if isinstance(cue, NestedRelease):
                source.release(frame)
        elif not isinstance(cue, NestedParam):
            source.sequencer.pass_on(frame, cue)
        elif cue.is_own or not self._is_own[cue.control]:
            self._is_own[cue.control] = cue.is_own
            source.sequencer.pass_on(frame, cue)

    def add_to(self, out: Block) -> None:
        source, workspace, self._now = self.source, self._context.workspace, out.end
        if self.cut_at == NEVER and isinstance(source, Performance) and source.tail.is_over:
            self.cut_at = out.start
        if self.cut_at != NEVER:
            self.placement.placer.catch_up(out.start)  # it may be cut as it begins
            self.placement.placer.cut(max(self.cut_at, out.start))
        lent, now = workspace.lent, out.start
        if tape := self.placement.tape(out.start):
            sound = workspace.silence()
            while now < out.end:
                part = tape.cue_up(now, out.end)
                now = tape.play(source.render(part.end) if part.frames else part, sound)
        else:
            sound = source.render(out.end)
        self.placement.add_to(out, sound)
        workspace.lent = lent

    def skip(self, until: int, heard_from: int) -> bool:
        """Move on without sound, and say whether there is more to come."""
        source, local = self.source, until
        if tape := self.placement.tape(self._now):
            tape.frame += 0 if tape.is_held else round((until - self._now) * tape.pace(until))
            local = tape.frame
        self._now = until
        if isinstance(source, Reel):
            source.wind_to(local)
            return self.cut_at == NEVER and not source.is_over
        source.skip(local, heard_from + local - until)
        return self.cut_at == NEVER and not source.has_played_out(local)

    def free(self) -> None:
        source = self.source
        if isinstance(source, Reel):
            source.free()
        else:
            for nested in source.nested.values:
                nested.free()
        self._context.region.free()


def _opening_of(cue: NestedStart, score: Score) -> Opening:
    return Opening(
        cue.seed,
        score.length,
        cue.frame - cue.passed,
        transpose=cue.transpose,
        velocity=cue.velocity,
        gate=cue.gate,
        tempo=cue.tempo,
        key=cue.key,
        turn=cue.turn,
    )
