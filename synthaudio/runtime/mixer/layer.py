"""A layer sums its channels, and passes them through its effects and fader to its sends."""

from typing import NamedTuple

from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import SharedCue
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.channel import Channel
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.delay import Delay
from synthaudio.runtime.mixer.effects import EffectChain
from synthaudio.runtime.mixer.fader import Fader
from synthaudio.runtime.mixer.patch import LayerPatch


class _Send(NamedTuple):
    layer: int
    effects: EffectChain
    delay: Delay


class Layer:
    patch: LayerPatch
    channels: Table[Channel]  # by instrument
    fader: Fader
    to_master: Delay
    _effects: EffectChain
    _sends: list[_Send]
    _workspace: Workspace

    def __init__(self, patch: LayerPatch, context: Context, frame: int) -> None:
        self.patch, self._workspace = patch, context.workspace
        self.channels, self.fader = Table[Channel](), Fader(1.0)
        self.to_master = Delay(patch.wait, context.workspace)
        self._effects = EffectChain(patch.effects, context, frame)
        self._sends = []
        for send in patch.sends:
            effects = EffectChain(send.effects, context, frame)
            self._sends.append(_Send(send.layer, effects, Delay(send.wait, context.workspace)))

    def take(self, cue: SharedCue) -> None:
        self._effects.take(cue)
        for channel in self.channels.values:
            channel.take(cue)
        for send in self._sends:
            send.effects.take(cue)

    def render(self, bus: Block, outputs: list[Block]) -> None:
        """Turn the layer's input into its output, in place."""
        for channel in self.channels.values:
            channel.add_to(bus, outputs)
        self._effects.process(bus, outputs)
        self.fader.apply(bus)

    def send(self, output: Block, inputs: list[Block]) -> None:
        for layer, effects, delay in self._sends:
            lent, copy = self._workspace.lent, self._workspace.silence()
            copy.add(output)
            effects.process(copy, inputs)
            inputs[layer].add(delay.delayed(copy))
            self._workspace.lent = lent

    def can_be_heard(self, channel: Channel, frame: int) -> bool:
        """Tell whether a channel has voices that will be heard, if the fader stays where it is."""
        is_muted = self.fader.is_shut(frame) and channel.is_plain and not self.patch.has_effects
        return channel.voices.is_busy and not is_muted
