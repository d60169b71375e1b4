"""A performance is one playing of a preset: a sequencer, a mixer, and the presets nested in it."""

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
    FaderMove,
    Glide,
    NestedParam,
    NestedRelease,
    NestedStart,
    Note,
    Route,
    SharedCue,
    VoiceCue,
    VoiceMove,
)
from synthaudio.runtime.journal import Journal
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.delay import Delay
from synthaudio.runtime.mixer.mixer import Mixer, apply_shared
from synthaudio.runtime.mixer.patch import Patch
from synthaudio.runtime.mixer.tail import Tail
from synthaudio.runtime.mixer.voice_pool import VoicePool
from synthaudio.runtime.sequencer.event_queue import ParamPassedOn
from synthaudio.runtime.sequencer.score import Opening, Score
from synthaudio.runtime.sequencer.sequencer import Sequencer

MAX_NESTED = 64  # presets that one preset plays at once; past it the oldest fades out
NESTED_WEIGHT = 2**28  # and likewise past this. Those that are fading may weigh as much again
LONGEST_VOICE = 24 * 3600  # seconds; a voice that lasts longer is not waited for
_LEAST_TO_FORGET = 256
_BUS = zlib.crc32(b"bus")
_ForNested = NestedParam | NestedRelease | Glide | VoiceMove


class Stage(NamedTuple):
    """This is what a performance shares with all that are nested in it."""

    workspace: Workspace
    journal: Journal


class Performance:
    sequencer: Sequencer
    mixer: Mixer
    nested: "Table[Nested]"  # by id
    tail: Tail
    cues: list[Cue]
    left_out: Table[bool]  # the ids of sounds that are not to be started
    _own: list[Own]  # the controls of the note or preset whose cue comes next
    _context: Context
    _stage: Stage
    _number: int
    _forget_at: int
    _sounding: Table[bool]

    def __init__(
        self,
        score: Score,
        patch: Patch,
        opening: Opening,
        ramps: list[Ramp],
        stage: Stage,
        region: Region,
    ) -> None:
        self._stage, self._number = stage, stage.journal.last_performance
        self._context = Context(
            stage.workspace, region, ramps, hashed(opening.seed).with_name(_BUS).key
        )
        self.cues = []
        self._own = []
        self.sequencer = Sequencer(score, opening, ramps, self.cues, stage.workspace.faults, region)
        self.mixer = Mixer(patch, self._context, opening.origin)
        self.tail = Tail(score.rate, patch.longest_gap)
        self.nested, self.left_out, self._sounding = Table[Nested](), Table[bool](), Table[bool]()
        self._forget_at = _LEAST_TO_FORGET

    def render(self, until: int) -> Block:
        """Return the workspace's present block, which ends at `until`."""
        self.sequencer.advance(until)
        self._dispatch_cues(0)
        self.mixer.begin_block()
        for nested in self.nested.values:
            nested.add_to(self.mixer.inputs[nested.layer])
        block = self.mixer.render()
        self._free_finished()
        if self.sequencer.ended != NEVER:
            self._watch_tail(block)
        return block

    def skip(self, until: int, heard_from: int) -> None:
        """Sequence up to a frame without any sound. Notes that last to `heard_from` stay cued."""
        self.sequencer.advance(until)
        self._dispatch_cues(heard_from)
        for index in range(len(self.nested.keys) - 1, -1, -1):
            inner = self.nested.values[index].performance
            inner.skip(until, heard_from)
            if inner.has_played_out(until):
                self._close(index)

    def has_played_out(self, frame: int) -> bool:
        """Tell whether no cue is left to come, and every gate has closed."""
        is_open = any(gate.off > frame for gate in self.sequencer.transport.gates.open.values)
        return self.sequencer.ended != NEVER and not is_open and not self.nested.keys

    def _dispatch_cues(self, heard_from: int) -> None:
        for cue in self.cues:
            self._stage.journal.note(self._number, cue)
            if isinstance(cue, Own):
                self._own.append(cue)
                continue
            if isinstance(cue, Note | NestedStart) and self.left_out.has(cue.id):
                self.sequencer.plays.nested.pop(cue.id)
            elif not isinstance(cue, Note) or cue.off >= heard_from:
                self._dispatch(cue)
            self._own.clear()
        self.cues.clear()

    def _dispatch(self, cue: Cue) -> None:
        if isinstance(cue, Note):
            self.mixer.play(cue, self._own)
        elif isinstance(cue, VoiceCue) and cue.route.instrument != NONE:
            self.mixer.take(cue)
        elif isinstance(cue, SharedCue):
            apply_shared(cue, self._context.shared)
            self.mixer.share(cue)
            for each in self.nested.values:
                each.placer.take(cue)
        elif isinstance(cue, FaderMove):
            self.mixer.layers[cue.layer].fader.move(cue.frame, cue.ramp)
        elif isinstance(cue, NestedStart):
            self._open(cue)
        elif isinstance(cue, _ForNested) and (nested := self.nested.get(cue.id)):
            nested.take(cue)

    def _open(self, cue: NestedStart) -> None:
        patch = self.mixer.patch.nested[cue.sound]
        assert patch
        self._evict_for(patch, cue.frame)
        if not self._context.region.has_room(patch.size):
            self._stage.workspace.faults.report(NO_MEMORY)
            self.sequencer.plays.nested.pop(cue.id)
            return
        with self._context.region:  # so it comes from this engine's pool, whoever is calling
            region = Region()
        with region:
            context = self._context._replace(region=region)
            self.nested.put(cue.id, Nested(cue, self, self._own, context, self._stage))

    def _evict_for(self, patch: Patch, frame: int) -> None:
        """Fade out the oldest nested presets if they are too many, and cut them if twice that."""
        count, weight = 1, patch.weight
        for nested in reversed(self.nested.values):
            if nested.cut_at == NEVER:
                count, weight = count + 1, weight + nested.weight
                if count > 2 and (count > MAX_NESTED or weight > NESTED_WEIGHT):
                    nested.cut_at = frame
        weight = patch.weight + sum(nested.weight for nested in self.nested.values)
        while len(self.nested.keys) > 1:
            if len(self.nested.keys) < 2 * MAX_NESTED and weight <= 2 * NESTED_WEIGHT:
                return
            weight -= self.nested.values[0].weight
            self._close(0)

    def _close(self, index: int) -> None:
        self.sequencer.plays.nested.pop(self.nested.keys[index])
        nested = self.nested.pop_at(index)
        self.tail.is_cut_short |= nested.performance.tail.is_cut_short
        nested.free()

    def _free_finished(self) -> None:
        """Free finished nested presets and voice handles, so that memory stays flat."""
        for index in range(len(self.nested.keys) - 1, -1, -1):
            if not self.nested.values[index].is_busy:
                self._close(index)
        if self.sequencer.remembered > self._forget_at:
            self._sounding.clear()
            self.mixer.list_notes(self._sounding)
            for id in self.nested.keys:
                self._sounding.put(id, True)
            self.sequencer.forget(self._sounding)
            self._forget_at = _LEAST_TO_FORGET + 2 * self.sequencer.remembered

    def _watch_tail(self, block: Block) -> None:
        transport = self.sequencer.transport
        horizon = transport.opening.origin + LONGEST_VOICE * transport.clock.rate
        # A nested preset watches its own tail.
        last_voice = math.inf if self.nested.keys else self.mixer.last_end(block.end, horizon)
        peak = block.peak()
        for stem in self.mixer.stems:
            peak = max(peak, stem.peak())
        last = max(last_voice or 0.0, self.sequencer.ended)
        self.tail.listen(block.end, last, last_voice is not None, peak)


class Nested:
    """This is a used preset that plays whole into a layer. It has a region of its own."""

    performance: Performance
    placer: VoicePool
    layer: int
    weight: int
    cut_at: int
    _is_own: list[bool]  # for each control, whether the play has a value of its own
    _delay: Delay
    _context: Context

    def __init__(
        self, cue: NestedStart, outer: Performance, own: list[Own], context: Context, stage: Stage
    ) -> None:
        sound, patches = outer.sequencer.transport.score.sounds[cue.sound], outer.mixer.patch
        score, patch = sound.nested, patches.nested[cue.sound]
        assert score and patch and patches.placer
        ramps = [at_rest(control) for control in range(FIRST_PARAM)]
        for index in range(len(sound.scope.controls)):
            ramps.append(context.shared[sound.scope.controls.item(index)])
        self._is_own = [False for _ in ramps]
        for control, ramp in own:
            if (index := sound.scope.index_of_control(control)) != NONE:
                ramps[FIRST_PARAM + index], self._is_own[FIRST_PARAM + index] = ramp, True
        opening = Opening(
            cue.seed, score.length, cue.frame, NONE, False, cue.transpose, cue.velocity, cue.gate
        )
        self.performance = Performance(score, patch, opening, ramps, stage, context.region)
        self.layer, self.weight, self.cut_at, self._context = (
            cue.layer,
            patch.weight,
            NEVER,
            context,
        )
        self._delay = Delay(patches.layers[cue.layer].latency - patch.latency, context.workspace)
        self.placer = VoicePool(patches.placer, context)
        note = Note(cue.frame, NEVER, cue.id, Route(NONE, cue.layer), 0, 0, pan=Ramp(cue.pan))
        self.placer.play(note, own)

    @property
    def is_busy(self) -> bool:
        tail = self.performance.tail
        return self._delay.is_holding or (
            self.placer.is_busy and (tail.is_capped or not tail.is_over)
        )

    def take(self, cue: _ForNested) -> None:
        if isinstance(cue, NestedRelease):
            self.performance.sequencer.release(cue.frame)
        elif not isinstance(cue, NestedParam):
            self.placer.take(cue)
        elif cue.is_own or not self._is_own[cue.control]:
            self._is_own[cue.control] = cue.is_own
            param = ParamPassedOn(cue.control, cue.value, cue.fade)
            self.performance.sequencer.pass_on(cue.frame, param)

    def add_to(self, out: Block) -> None:
        if self.cut_at == NEVER and self.performance.tail.is_over:
            self.cut_at = out.start
        if self.cut_at != NEVER:
            self.placer.cut(max(self.cut_at, out.start))
        workspace = self._context.workspace
        lent, placed = workspace.lent, workspace.silence()
        mix = self.performance.render(out.end)
        mix.wake()
        self.placer.add_to(placed, mix.samples)
        out.add(self._delay.delayed(placed))
        workspace.lent = lent

    def free(self) -> None:
        for nested in self.performance.nested.values:
            nested.free()
        self._context.region.free()
