"""A performance is one playing of a preset, with the presets and streams that are nested in it.

sequencer ─▶ cues ─▶ dispatcher ─▶ mixer ─▶ block
                         └─▶ nested ─┘
"""

import math
import zlib

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.core.controls import Own
from synthaudio.runtime.core.faults import NO_MEMORY
from synthaudio.runtime.core.ramp import NEVER, Ramp
from synthaudio.runtime.core.rng import hashed
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import (
    Cue,
    Cut,
    Handover,
    HandoverKind,
    NestedCue,
    NestedParam,
    NestedRelease,
    NestedStart,
    SharedCue,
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
from synthaudio.runtime.nesting import NestedParams, opening_of
from synthaudio.runtime.roster.dispatcher import NOT_SKIPPING, Dispatcher
from synthaudio.runtime.roster.limits import MAX_NESTED, NESTED_WEIGHT
from synthaudio.runtime.sequencer.score import Opening, Score, Sound
from synthaudio.runtime.sequencer.sequencer import Sequencer

LONGEST_VOICE = 24 * 3600  # seconds; a voice that lasts longer is not waited for
_RINGING = 10  # seconds: a preset that is woken replays the notes released within this time
_LEAST_TO_FORGET = 256
_BUS = zlib.crc32(b"bus")


class Performance:
    """A performance joins a sequencer to a mixer, and renders them a block at a time.

    It shares this module with `Nested` because each of them holds the other.
    """

    sequencer: Sequencer
    dispatcher: Dispatcher
    mixer: Mixer
    nested: "Table[Nested]"  # by id
    stems: list[Block]  # each layer's part of the latest block
    tail: Tail
    cues: list[Cue]
    context: Context
    journal: Journal
    _own: list[Own]  # the controls of the nested preset whose cue comes next
    _joined_stems: list[Block]
    _forget_at: int

    def __init__(
        self,
        score: Score,
        patch: Patch,
        opening: Opening,
        ramps: list[Ramp],
        workspace: Workspace,
        journal: Journal,
        region: Region,
    ) -> None:
        key = hashed(opening.seed).with_name(_BUS).key
        losses: list[Loss] = []
        self.journal, self.context = journal, Context(workspace, region, ramps, key, losses)
        self.cues = []
        self._own = []
        self._joined_stems = []
        self.sequencer = Sequencer(score, opening, ramps, self.cues, workspace.faults, region)
        self.mixer = mixer = Mixer(patch, self.context, opening.origin)
        self.dispatcher = Dispatcher(self.sequencer.transport, mixer, self.context, journal)
        self.stems, self.tail = mixer.stems, Tail(score.rate, patch.longest_gap)
        self.nested, self._forget_at = Table[Nested](), _LEAST_TO_FORGET

    def render(self, until: int) -> Block:
        """Render the workspace's present block, which ends at `until`."""
        self.stems, end = self.mixer.stems, self._sequence(self.context.workspace.start, until)
        block = self._mix() if end == until else self._mix_in_pieces(end, until)
        if self.sequencer.ending.frame != NEVER:
            self._watch_tail(block)
        return block

    def _sequence(self, start: int, until: int) -> int:
        """Run the sequencer on from `start`, and return the frame to which the mixer may follow.

        That is `until`, unless the mixer must keep step. Then it is the next event's frame.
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
        """Mix a block one event at a time, and join the pieces. The first piece stops at `end`."""
        workspace, self.stems = self.context.workspace, self._joined_stems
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
        """Sequence up to a frame without sound. Notes that last until `heard_from` get voices."""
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
        return self.sequencer.ending.frame != NEVER and not is_open and not self.nested.keys

    @property
    def _remembered(self) -> int:
        return self.sequencer.remembered + len(self.dispatcher.roster.played.keys)

    def forget_finished(self) -> None:
        """Free the records of voices that have finished, so that memory stays flat."""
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
        last = max(last_voice or 0.0, self.sequencer.ending.frame)
        self.tail.listen(block.end, last, last_voice is not None, peak)

    def _dispatch(self) -> None:
        self._tell_nested()
        for cue in self.cues:
            self.dispatcher.receive(cue)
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
                    each.placement.placer.receive(cue)
            elif isinstance(cue, Handover):
                nested, played = self.nested.get(cue.id), self.dispatcher.roster.played.get(cue.id)
                if nested and played and cue.kind == HandoverKind.SINGLE_OUT:
                    nested.placement.follow(played.emitter, cue.frame)
            elif isinstance(cue, VoiceCue | NestedCue):
                if nested := self.nested.get(cue.id):
                    nested.receive(cue)
                elif isinstance(cue, Cut):
                    self._forget_nested(cue.id)
        self.dispatcher.for_nested.clear()

    def _open(self, cue: NestedStart) -> None:
        bank, sound = self.mixer.bank_for(cue.sound), self.sequencer.transport.cued_sound(cue.sound)
        patch = bank.patch.nested[index_in_bank(cue.sound)]
        assert patch
        self._cut_short_for(cue.id, sound.weight)
        if not bank.context.region.has_room(patch.size):
            self.context.workspace.faults.report(NO_MEMORY)
            self._forget_nested(cue.id)
            return
        with bank.context.region:  # so it comes from the bank's pool, whoever is calling
            region = Region()
        with region:
            context = bank.context._replace(region=region)
            self.nested.put(cue.id, Nested(cue, sound, self._own, self, context))

    def _cut_short_for(self, id: int, weight: int) -> None:
        """Make room for a new nested preset, by closing some that are fading out if need be.

        Counting those that are fading out, there may be twice as many as the roster allows.
        """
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
    """A nested sound is a used preset or a stream that plays whole into a layer.

    It lives in a region of its own, which is freed when it ends.
    """

    source: Performance | Reel
    placement: Placement
    layer: int
    weight: int
    cut_at: int
    _params: NestedParams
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
        self._params = NestedParams(sound.scope, context.shared, own)
        if recording := patch.recording:
            self.source = reel = Reel(recording, cue.frame, cue.velocity, context.workspace)
            self.placement.use_tape(cue.frame, recording.rate / score.rate)
            if cue.gate is not None and cue.gate < math.inf:
                reel.release(cue.frame + round(cue.gate * recording.rate))
            return
        opening, ramps = opening_of(cue, score), self._params.ramps
        inner = Performance(
            score, patch, opening, ramps, context.workspace, outer.journal, context.region
        )
        self.source = inner
        if cue.passed:
            inner.skip(cue.frame, cue.frame - _RINGING * score.rate)

    @property
    def is_busy(self) -> bool:
        source, placement = self.source, self.placement
        is_done = source.is_over if isinstance(source, Reel) else source.tail.has_died_away
        return placement.delay.is_holding or (placement.placer.is_busy and not is_done)

    def receive(self, cue: VoiceCue | NestedCue) -> None:
        source, frame = self.source, self.placement.local(cue.frame)
        if isinstance(cue, Cut):
            self.cut_at = min(self.cut_at, cue.frame)
        elif isinstance(cue, VoiceCue):
            self.placement.placer.receive(cue)
        elif isinstance(source, Reel):
            if isinstance(cue, NestedRelease):
                source.release(frame)
        elif not isinstance(cue, NestedParam) or self._params.accept(cue):
            source.sequencer.receive(frame, cue)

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
