"""This module compiles a preset's instruments and effects into the patch that the mixer plays."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from synthaudio.dsp.effects import reverb
from synthaudio.dsp.effects.bus_graph import bus_graph, is_graph, step_for
from synthaudio.dsp.effects.dynamics import Compressor
from synthaudio.dsp.effects.effect import Effect
from synthaudio.dsp.effects.gain_pan import WET, DryWet, GainPan
from synthaudio.dsp.graph.node import Node, Processor, resolved
from synthaudio.dsp.graph.signal import Number
from synthaudio.dsp.nodes.delay import Delay, longest_time
from synthaudio.dsp.nodes.resonators import Waveguide
from synthaudio.plan import memory, usage
from synthaudio.plan.bus_programs import BusProgram, PlaceProgram
from synthaudio.plan.catalogue import Catalogue, within
from synthaudio.plan.latency import Latencies
from synthaudio.plan.programs import (
    Clock,
    KernelProgram,
    Movement,
    PostProgram,
    VoiceProgram,
)
from synthaudio.plan.responses import reverb_for
from synthaudio.plan.streams import StreamedFile
from synthaudio.plan.style import Style
from synthaudio.plan.troubles import SourceLocation, Troubles
from synthaudio.plan.voicings import voicing_for
from synthaudio.preset.instrument import MAX_VOICES
from synthaudio.preset.names import ResolvedName
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.mixer import patch
from synthaudio.runtime.mixer.patch import (
    FusedEffects,
    Gain,
    InstrumentPatch,
    LayerPatch,
    Patch,
    Reverb,
    Send,
    Sidechain,
    Stage,
    Voicing,
)
from synthaudio.runtime.sequencer.score import Score, Sound
from synthaudio.schema.errors import KeyPath, PresetError, at_key

Effects = Sequence[Effect | Processor]
_MANY_COPIES = 128


class PatchBuilder:
    """A patch builder compiles a preset's patch as it is made.

    `patch` then holds the result, and `room` the most bytes of memory that playing it needs.
    """

    def __init__(
        self,
        names: Catalogue,
        score: Score,
        params: Mapping[str, float],
        seed: int,
        style: Style,
        troubles: Troubles,
    ) -> None:
        self._names, self._preset = names, (preset := names.preset)
        style = style._replace(resumes=style.resumes or style.is_live or preset.virtual)
        self._params, self._seed, self._style, self._troubles = params, seed, style, troubles
        self._longest_gap, self._weight, self.is_stereo = 0.0, 0, False
        self._tapped = set[str]()
        self._layers_fed = memory.layers_fed(preset)
        with preset.locating_errors():
            memory.check_bytes(
                memory.reverb_seconds(preset, params) * style.rate * memory.REVERB_BYTES
            )
            self._latency = Latencies(preset, params, style.rate)
        instruments = self._instruments()
        sounds = dict(zip(names.sounds, score.sounds, strict=True))
        nested = {name: self._nested(name, sounds[name]) for name in names.nested}
        location = SourceLocation(preset.source, ("use",))
        placer = self._voicing(PlaceProgram(style.rate), location) if nested else None
        layers = [self._layer(name) for name in names.layers]
        with preset.locating_errors("master"):
            master = self._chain(preset.master.effects, ("master",), preset.master.gain)
        for name in self._tapped:
            layers[names.layers[name]].is_tapped = True
        weights = {name: builder.weight for name, builder in nested.items()}
        self.weight: int = memory.weight_of(preset, self._weight, weights)
        with preset.locating_errors():
            memory.check_bytes(self.weight)
        self.patch: Patch = Patch(
            instruments=instruments,
            nested=[nested[name].patch if name in nested else None for name in names.sounds],
            placer=placer,
            layers=layers,
            master=master,
            latency=self._latency.total,
            longest_gap=self._longest_gap + self._latency.master / style.rate,
            size=memory.size_of_performance(preset, layers, master, style.longest_block),
        )
        rooms = {name: (builder.room, builder.weight) for name, builder in nested.items()}
        self.room: int = memory.room_for(
            names, self.patch, rooms, style.longest_block, names.everything or score.is_stepwise
        )
        panned = any(play.pan != 0 for play in names.plays) or any(
            t.pan != 0 for t in preset.tracks
        )
        self.is_stereo |= (
            panned
            or usage.is_spatial(preset)
            or any(map(usage.moves, preset.tracks))
            or any(b.is_stereo for b in nested.values())
        )

    def _nested(self, name: str, sound: Sound) -> "PatchBuilder":
        assert sound.nested
        names, params = self._names.nested[name], within(f"{name}.", self._params)
        built = PatchBuilder(names, sound.nested, params, self._seed, self._style, self._troubles)
        sound.weight, entry = built.weight, self._preset.all_uses[name].rules
        if entry.file:
            cause = f"cannot go on reading {entry.file}, so it has stopped"
            trouble = self._troubles.add(PresetError(cause).under("use", name))
            with self._preset.locating_errors("use", name):
                file = self._troubles.streams[trouble] = StreamedFile(entry.file, entry.loop)
                built.patch.recording, built.is_stereo = file.recording(trouble), file.is_stereo
        return built

    def _instruments(self) -> list[InstrumentPatch | None]:
        names, tracks = self._names, self._preset.tracks
        played = (names.instrument_of(found) for found in names.playable.values())
        needed = {found.name for found in (*map(names.instrument_for, tracks), *played) if found}
        bent = {names.instrument_for(track).name for track in tracks if "bend" in track.controls}
        movement, notes = usage.movement_of(names), usage.notes_at_once(names)
        return [
            self._instrument(found, movement, name in bent, notes.get(name))
            if name in needed
            else None
            for name, found in names.instruments.items()
        ]

    def _spend(self, weight: int) -> None:
        self._weight += weight
        memory.check_bytes(self._weight)

    def _voicing(
        self,
        program: KernelProgram,
        location: SourceLocation,
        voices: int = 0,
        glide: int | None = None,
        notes: int | None = None,
    ) -> Voicing:
        steps = tuple(program.graph.paths[name] for name in program.graph.order)
        trouble, controls = self._troubles.add(location._replace(steps=steps)), self._names.controls
        voicing = voicing_for(program, self._style.kernel, controls, trouble, voices, glide, notes)
        with at_key(*program.graph.most_copied(program.params)):
            self._spend(4 * (voicing.kernel.line_rows + voicing.kernel.cell_rows) * voicing.lanes)
        return voicing

    def _instrument(
        self, found: ResolvedName, movement: Movement, bends: bool, notes: int | None
    ) -> InstrumentPatch:
        instrument, rate, scope = found.instrument, self._style.rate, found.scope
        params, path = within(scope, self._params), ("instruments", found.instrument_name)
        with found.preset.locating_errors(*path):
            settings = ("voices", "oversample", "glide")
            limit, oversample, seconds = (resolved(instrument, name, params) for name in settings)
            if found.alias:  # its entry in `use` may allow more
                limit = max(
                    limit, min(self._preset.all_uses[found.alias].rules.voices or 0, MAX_VOICES)
                )
            glide = round(seconds * rate) if instrument.legato else None
            location, post, before = SourceLocation(found.preset.source, path), None, self._weight
            clock = Clock.of(rate, oversample, instrument.native_rate(params))
            program = VoiceProgram(
                instrument, params, scope, rate, clock, movement, bends, self._style.resumes
            )
            self.is_stereo |= len(program.outputs) == 2 or instrument.pan != 0
            if instrument.post is not None:
                post_program = PostProgram(instrument, params, scope, rate, bends=bends)
                post = self._voicing(post_program, location, 0, glide)
            effects = self._chain(instrument.effects, path, owner=found)
            # So many copies fill the lanes by themselves, and then no idle lane costs anything.
            if any(c and c.number >= _MANY_COPIES for c in program.graph.copies(params).values()):
                notes = 1
            voices = self._voicing(program, location, limit, glide, notes)
            self._spend((self._weight - before) * max(0, self._layers_fed[found.name] - 1))
        size = memory.size_of([voices, post, *effects], self._style.longest_block)
        latency = self._latency.parts[found.name]
        return InstrumentPatch(
            voices, effects, post, latency, size + memory.TAPE_BYTES, memory.solo_size(voices)
        )

    def _layer(self, name: str) -> LayerPatch:
        layer, path, latency = self._preset.all_layers[name], ("layers", name), self._latency
        self.is_stereo |= layer.pan != 0
        with self._preset.locating_errors(*path):
            sends = [
                Send(
                    self._names.layers[to],
                    self._chain([], path, gain),
                    latency.inputs[to] - latency.outputs[name],
                )
                for to, gain in layer.sends.items()
            ]
            effects = self._chain(layer.effects, path, layer.gain, layer.pan)
        due = latency.inputs[layer.output] if layer.output else latency.master
        wait = due - latency.outputs[name]
        output = self._names.layers[layer.output] if layer.output else NONE
        return LayerPatch(
            effects, bool(layer.effects), sends, latency.inputs[name], output, wait, False
        )

    def _chain(
        self,
        effects: Effects,
        path: KeyPath,
        gain: Number = 1.0,
        pan: Number = 0.0,
        owner: ResolvedName | None = None,
    ) -> list[Stage]:
        """Compile a list of effects. Each run of them between reverbs becomes one kernel."""
        owner = owner or ResolvedName("", self._preset)
        params, level = within(owner.scope, self._params), GainPan(gain=gain, pan=pan)
        steps: list[tuple[int, Effect | Processor | Reverb]] = []
        for index, effect in enumerate(effects):
            with at_key("effects", index):
                self._account_for(effect, params)
                if not isinstance(effect, reverb.Reverb):
                    steps.append((index, effect))
                    continue
                steps.append((index, convolution := self._reverb(effect, params)))
                if not convolution.gains:
                    steps.append((index, DryWet(dry=effect.dry, wet=effect.wet, key=WET)))
        fuses = steps and not isinstance(steps[-1][1], Reverb)
        steps += [(len(effects), level)] if fuses or level.constant is None else []
        stages: list[Stage] = []
        for are_reverbs, run in groupby(steps, lambda step: isinstance(step[1], Reverb)):
            members = dict(run)
            if are_reverbs:
                stages += [member for member in members.values() if isinstance(member, Reverb)]
            else:
                fused = {
                    n: effect for n, effect in members.items() if not isinstance(effect, Reverb)
                }
                program = BusProgram(fused, params, owner.scope, self._style.rate)
                voicing = self._voicing(program, SourceLocation(owner.preset.source, path))
                sidechains = [
                    self._sidechain(fused[n], key, path) for n, key in program.sidechains.items()
                ]
                stages.append(FusedEffects(voicing, sidechains))
        if not fuses and (gains := level.constant) and gains != (1, 1):
            stages.append(Gain(*gains))
        return stages

    def _sidechain(self, effect: Effect | Processor, key: str, path: KeyPath) -> Sidechain:
        layers, latency = self._names.layers, self._latency
        if key == WET or key not in layers:
            return Sidechain(patch.WET if key == WET else patch.NO_LAYER, 0)
        wait = 0
        if path[0] != "instruments":
            here = latency.inputs[str(path[1])] if path[0] == "layers" else latency.master
            wait = here - latency.outputs[key]
        if isinstance(effect, Compressor) and effect.pre_fader:
            self._tapped.add(key)
            return Sidechain(len(layers) + layers[key], wait)
        return Sidechain(layers[key], wait)

    def _account_for(self, effect: Effect | Processor, params: Mapping[str, float]) -> None:
        if isinstance(effect, Effect):
            self.is_stereo |= effect.widens
            self._longest_gap += effect.memory(params)
            return
        nodes: list[Node] = [effect]
        if is_graph(effect):
            graph = bus_graph({0: effect}, params, is_stereo=False)
            self.is_stereo |= len(graph.sides(step_for(0))) == 2
            nodes = [node for _, node in graph.nodes()]
        for node in nodes:
            if isinstance(node, Delay):
                self._longest_gap += longest_time(node, resolved(node, "max_time", params))
            elif isinstance(node, Waveguide):
                self._longest_gap += 1 / resolved(node, "lowest", params)

    def _reverb(self, effect: reverb.Reverb, params: Mapping[str, float]) -> Reverb:
        response = effect.response(params, self._seed, self._style.rate)
        self._spend(memory.REVERB_BYTES * response.shape[1])
        self._longest_gap += response.shape[1] / self._style.rate
        dry, wet = effect.dry, effect.wet
        gains = (dry, wet) if isinstance(dry, float) and isinstance(wet, float) else None
        if self._style.reverb:
            return self._style.reverb(response, gains, effect.noise(params))
        return reverb_for(response, gains, self._style.is_live or self._style.is_stepwise)
