"""A preset, compiled: kernels, responses and routing. It can be pickled, and runs without nodes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from synthaudio.compiler.kernels.kernel import CompiledKernel, Kernel
from synthaudio.compiler.llvm import host
from synthaudio.dsp.effects.convolution import Response
from synthaudio.dsp.effects.effect import Effect
from synthaudio.dsp.effects.gain_pan import WET, DryWet, GainPan
from synthaudio.dsp.effects.reverb import Reverb
from synthaudio.dsp.graph.maths import Samples
from synthaudio.dsp.graph.node import Processor, resolved
from synthaudio.dsp.graph.signal import Number, Signal
from synthaudio.dsp.nodes.delay import Delay
from synthaudio.engine.bank import Blame, Voicing, most_lanes
from synthaudio.engine.lines import within
from synthaudio.engine.oversampling import Clock
from synthaudio.engine.score import Part, Score
from synthaudio.plan import memory
from synthaudio.plan.latency import Latencies
from synthaudio.plan.programs import BusProgram, Lined, PlaceProgram, PostProgram, VoiceProgram
from synthaudio.preset.checks.references import layer_order, sidechain_keys
from synthaudio.preset.commands import Command, Move, Play
from synthaudio.preset.contents import Contents
from synthaudio.preset.names import ResolvedName, instruments
from synthaudio.schema.errors import KeyPath, at_key

Effects = Sequence[Effect | Processor]


class Fused(NamedTuple):
    """Effects in one kernel, with the names of the sidechains that follow the bus in its input."""

    voicing: Voicing
    sidechains: list[str]


class Room(NamedTuple):
    """A reverb. Without constant gains, it leaves the mixing to the stage after it."""

    response: Response
    gains: tuple[float, float] | None  # dry and wet
    last: bool  # nothing after it remembers, so what nobody hears need not be made


Stage = Fused | Room | float | Samples  # the last two are a gain, and one for each side


class Chain(NamedTuple):
    stages: list[Stage]
    effects: int  # how many the preset lists


class PartPlan(NamedTuple):
    voices: Voicing
    chain: Chain
    post: Voicing | None


class LayerPlan(NamedTuple):
    chain: Chain
    sends: dict[str, Chain]
    keys: set[str]  # the layers under which it ducks


class Style(NamedTuple):
    rate: int
    live: bool = False  # short blocks, each with a deadline
    kernel: Callable[..., Kernel] = CompiledKernel


class Plan:
    """With `everything`, all that a command could play; else only what the preset plays itself."""

    def __init__(
        self,
        preset: Contents,
        score: Score,
        params: Mapping[str, float],
        seed: int,
        style: Style,
        everything: bool = False,
    ) -> None:
        with preset.locating_errors():
            frames = memory.reverb_seconds(preset, params) * style.rate
            memory.check_bytes(frames * memory.REVERB_BYTES)
        build = _Builder(preset, params, seed, style)
        self.score, self.rate = score, style.rate
        plays = [command for _, command in preset.commands() if isinstance(command, Play)]
        played = {play.play for play in plays} | ({score.lone} if score.lone else set())
        playable = {name: p for name, p in score.playable.items() if everything or name in played}
        needed = {s.part.name for s in score.staves} | {
            p.name for p in playable.values() if isinstance(p, Part)
        }
        moves = any(isinstance(c, Move) or "position" in c.given for _, c in preset.commands())
        moves |= any(
            isinstance(t.pan, Signal) or t.controls & {"level", "pan"} for t in preset.tracks
        )
        bent = {staff.part.name for staff in score.staves if "bend" in staff.track.controls}
        notes = {} if everything else _notes_at_most(score)
        self.parts = {
            found.name: build.part(
                found, everything or moves, found.name in bent, notes.get(found.name)
            )
            for found in instruments(preset)
            if found.name in needed
        }
        self.wholes = {
            alias: Plan(preset.use[alias], inner, within(f"{alias}.", params), seed, style)
            for alias, inner in playable.items()
            if isinstance(inner, Score)
        }
        self.placer = (
            build.voicing(PlaceProgram(style.rate), Blame(preset.source, ("use",)))
            if self.wholes
            else None
        )
        self.layers = {name: build.layer(name) for name in layer_order(preset)}
        with preset.locating_errors("master"):
            self.master = build.chain(preset.master.effects, ("master",), preset.master.gain)
            self.latency = Latencies(preset, params, style.rate)
        # The longest silent gap, in seconds, after which it can still sound.
        self.memory: float = build.memory + self.latency.master / style.rate
        sizes = {alias: plan.bytes for alias, plan in self.wholes.items()}
        played_bytes = sum(  # a scene may be entered again and again
            sizes.get(command.play, 0) * (1 if path[0] == "timeline" else memory.MAX_WHOLES)
            for path, command in preset.commands()
            if isinstance(command, Play)
        )
        copies = min(max(0, played_bytes - sum(sizes.values())), 2 * memory.WHOLES_MEMORY)
        self.bytes: int = memory.MIX_BYTES + build.bytes + sum(sizes.values()) + copies
        with preset.locating_errors():
            memory.check_bytes(self.bytes)
        panned = any(play.pan != 0 for play in plays) or any(t.pan != 0 for t in preset.tracks)
        self.stereo: bool = (
            build.stereo or moves or panned or any(p.stereo for p in self.wholes.values())
        )


def _notes_at_most(score: Score) -> dict[str, int]:
    """For the instruments that only a lone note or the preset's own timeline plays."""

    def played(timeline: Sequence[Command]) -> list[str]:
        sounds = (score.playable[c.play] for c in timeline if isinstance(c, Play))
        return [sound.name for sound in sounds if isinstance(sound, Part)]

    counts = Counter([score.lone] if score.lone else played(score.timeline))
    endless = {name for scene in score.scenes.values() for name in played(scene.timeline)}
    endless |= {staff.part.name for staff in score.staves}
    return {name: count for name, count in counts.items() if name not in endless}


@lru_cache(maxsize=128)
def kernel_for(program: Lined, lanes: int, kind: Callable[..., Kernel], _cpu: object) -> Kernel:
    """No kernel depends on the seed, so variations share theirs."""
    return kind(program, program.inputs, lanes)


class _Builder:
    def __init__(
        self, preset: Contents, params: Mapping[str, float], seed: int, style: Style
    ) -> None:
        self.preset, self.params, self.seed, self.style = preset, params, seed, style
        self.memory, self.bytes, self.stereo = 0.0, 0, False
        self.layers_fed = memory.layers_fed(preset)

    def _spend(self, size: int) -> None:
        self.bytes += size
        memory.check_bytes(self.bytes)

    def voicing(
        self,
        program: Lined,
        blame: Blame,
        voices: int = 0,
        glide: int | None = None,
        notes: int | None = None,
    ) -> Voicing:
        lanes = max(1, 2 * voices)
        # A narrower kernel is quicker for few voices; more than it holds just take more groups.
        likely = min(lanes, notes or lanes, lanes if glide is None else 4)
        kernel = kernel_for(program, likely, self.style.kernel, host())
        layout = kernel.layout
        self._spend(4 * (layout.line_rows + layout.cell_rows) * most_lanes(voices))
        return Voicing(
            kernel,
            program.still,
            program.lines,
            self.style.rate,
            blame._replace(steps=tuple(program.graph.paths[n] for n in program.graph.order)),
            voices,
            program.clock,
            glide,
        )

    def part(self, found: ResolvedName, movable: bool, bends: bool, notes: int | None) -> PartPlan:
        instrument, rate, scope = found.instrument, self.style.rate, found.scope
        params, path = within(scope, self.params), ("instruments", found.instrument_name)
        self.stereo |= len(instrument.outputs) == 2 or instrument.pan != 0
        with found.preset.locating_errors(*path):
            voices, oversample, seconds = (
                resolved(instrument, n, params) for n in ("voices", "oversample", "glide")
            )
            glide = round(seconds * rate) if instrument.legato else None
            blame, post, before = Blame(found.preset.source, path), None, self.bytes
            clock = Clock.of(rate, oversample, instrument.native_rate(params))
            program = VoiceProgram(instrument, params, scope, rate, clock, movable, bends)
            if instrument.post is not None:
                post = self.voicing(
                    PostProgram(instrument, params, scope, rate, bends=bends), blame, 0, glide
                )
            chain = self.chain(instrument.effects, path, owner=found)
            plan = PartPlan(self.voicing(program, blame, voices, glide, notes), chain, post)
            self._spend((self.bytes - before) * max(0, self.layers_fed[found.name] - 1))
            return plan

    def layer(self, name: str) -> LayerPlan:
        layer, path = self.preset.all_layers[name], ("layers", name)
        self.stereo |= layer.pan != 0
        with self.preset.locating_errors(*path):
            sends = {to: self.chain([], path, gain) for to, gain in layer.sends.items()}
            keys = {key for _, key in sidechain_keys(layer.effects)}
            return LayerPlan(self.chain(layer.effects, path, layer.gain, layer.pan), sends, keys)

    def chain(
        self,
        effects: Effects,
        path: KeyPath,
        gain: Number = 1.0,
        pan: Number = 0.0,
        owner: ResolvedName | None = None,
    ) -> Chain:
        """Each run of effects between reverbs becomes one kernel."""
        owner = owner or ResolvedName("", self.preset)
        params, level = within(owner.scope, self.params), GainPan(gain=gain, pan=pan)
        steps: list[tuple[int, Effect | Processor | Room]] = []
        for index, effect in enumerate(effects):
            with at_key("effects", index):
                self._account(effect, params)
                if isinstance(effect, Reverb):
                    room = self._room(effect, params, last=index == len(effects) - 1)
                    steps.append((index, room))
                    steps += (
                        []
                        if room.gains
                        else [(index, DryWet(dry=effect.dry, wet=effect.wet, key=WET))]
                    )
                else:
                    steps.append((index, effect))
        fuses = steps and not isinstance(steps[-1][1], Room)
        steps += [(len(effects), level)] if fuses or level.constant is None else []
        stages: list[Stage] = []
        for are_rooms, run in groupby(steps, lambda step: isinstance(step[1], Room)):
            members = dict(run)
            if are_rooms:
                stages += [room for room in members.values() if isinstance(room, Room)]
            else:
                fused = {n: effect for n, effect in members.items() if not isinstance(effect, Room)}
                program = BusProgram(fused, params, owner.scope, self.style.rate)
                voicing = self.voicing(program, Blame(owner.preset.source, path))
                stages.append(Fused(voicing, list(program.sidechains.values())))
        if not fuses and (gains := level.constant) and gains != (1, 1):
            stages.append(gains[0] if gains[0] == gains[1] else np.array([gains], np.float32).T)
        return Chain(stages, len(effects))

    def _account(self, effect: Effect | Processor, params: Mapping[str, float]) -> None:
        if isinstance(effect, Effect):
            self.stereo |= effect.widens
            self.memory += effect.memory(params)
        elif isinstance(effect, Delay):
            self.memory += resolved(effect, "max_time", params)

    def _room(self, reverb: Reverb, params: Mapping[str, float], last: bool) -> Room:
        samples = reverb.response(params, self.seed, self.style.rate)
        self._spend(memory.REVERB_BYTES * samples.shape[1])
        self.memory += samples.shape[1] / self.style.rate
        dry, wet = reverb.dry, reverb.wet
        gains = (dry, wet) if isinstance(dry, float) and isinstance(wet, float) else None
        return Room(Response.cut(samples, self.style.live), gains, last)
