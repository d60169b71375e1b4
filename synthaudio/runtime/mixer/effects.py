"""An effect chain runs a bus through fused kernels, reverbs and gains."""

import numpy as np

from synthaudio.compiler.subset.library import Floats
from synthaudio.runtime.cues import SharedCue
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.convolver import Convolver
from synthaudio.runtime.mixer.delay import Delay
from synthaudio.runtime.mixer.patch import WET, FusedEffects, Gain, Reverb, Sidechain, Stage
from synthaudio.runtime.mixer.voice_pool import VoicePool


class _FusedStage:
    """A fused stage runs one kernel of effects, as a voice pool with one everlasting note."""

    pool: VoicePool
    _sidechains: list[Sidechain]
    _delays: list[Delay]
    _streams: Floats  # the bus and its sidechains, side by side
    _workspace: Workspace

    def __init__(self, effects: FusedEffects, context: Context, frame: int) -> None:
        self.pool, self._workspace = VoicePool(effects.voicing, context), context.workspace
        self._sidechains = sidechains = effects.sidechains
        self._delays = [Delay(sidechain.wait, context.workspace) for sidechain in sidechains]
        pairs = 1 + len(sidechains) if sidechains else 0
        self._streams = np.empty(2 * pairs * context.workspace.stride, np.float32)
        self.pool.switch_on(frame)

    def process(self, bus: Block, wet: Block, layers: list[Block]) -> None:
        out = self._workspace.silence()
        bus.wake()
        self.pool.add_to(out, self._gathered(bus, wet, layers) if self._sidechains else bus.samples)
        bus.exchange(out)
        if not self.pool.is_sounding:  # it has failed; start afresh, so that the bus is heard again
            self.pool.switch_on(bus.end)

    def _gathered(self, bus: Block, wet: Block, layers: list[Block]) -> Floats:
        self._copy(bus, 0)
        for index, (source, _) in enumerate(self._sidechains):
            if source >= 0:
                key = layers[source]
            else:
                key = wet if source == WET else self._workspace.silence()
            self._copy(self._delays[index].delayed(key), 1 + index)
        return self._streams

    def _copy(self, block: Block, pair: int) -> None:
        for channel in range(2):
            first = (2 * pair + channel) * block.stride
            if block.is_silent:
                self._streams[first : first + block.frames] = 0
            else:
                self._streams[first : first + block.frames] = block.side(channel)


class EffectChain:
    """An effect chain applies its stages in turn."""

    _stages: list[_FusedStage | Convolver | Gain]
    _workspace: Workspace

    def __init__(self, stages: list[Stage], context: Context, frame: int) -> None:
        self._workspace = context.workspace
        self._stages = []
        for stage in stages:
            match stage:
                case FusedEffects():
                    self._stages.append(_FusedStage(stage, context, frame))
                case Reverb():
                    self._stages.append(Convolver(stage))
                case Gain():
                    self._stages.append(stage)

    def receive(self, cue: SharedCue) -> None:
        for stage in self._stages:
            if isinstance(stage, _FusedStage):
                stage.pool.receive(cue)

    def process(self, bus: Block, layers: list[Block]) -> None:
        """Change the block in place. A compressor may duck under one of `layers`."""
        lent, wet = self._workspace.lent, bus
        for stage in self._stages:
            match stage:
                case _FusedStage():
                    stage.process(bus, wet, layers)
                case Convolver():
                    stage.process(bus, wet := self._workspace.silence())
                    if gains := stage.reverb.gains:
                        bus.scale(gains[0], gains[0])
                        bus.add(wet, gains[1])
                case Gain():
                    bus.scale(stage.left, stage.right)
        self._workspace.lent = lent
