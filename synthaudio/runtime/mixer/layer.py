"""A layer sums its channels, and passes them through its effects, fader and volume."""

from typing import NamedTuple

from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import SharedCue
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.channel import Channel
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.delay import Delay
from synthaudio.runtime.mixer.effects import EffectChain
from synthaudio.runtime.mixer.fader import Fader
from synthaudio.runtime.mixer.gearing import Gearing
from synthaudio.runtime.mixer.patch import LayerPatch


class _Send(NamedTuple):
    layer: int
    effects: EffectChain
    delay: Delay


class Layer:
    """A layer is one bus of the mixer, with a channel for each instrument that has played on it."""

    patch: LayerPatch
    channels: Table[Channel]  # by instrument
    fader: Fader
    volume: Fader
    gearing: Gearing
    to_output: Delay
    _effects: EffectChain
    _sends: list[_Send]
    _workspace: Workspace

    def __init__(self, patch: LayerPatch, context: Context, frame: int) -> None:
        self.patch, self._workspace = patch, context.workspace
        self.channels, self.gearing = Table[Channel](), Gearing()
        self.fader, self.volume = Fader(1.0), Fader(1.0)
        self.to_output = Delay(patch.wait, context.workspace)
        self._effects = EffectChain(patch.effects, context, frame)
        self._sends = []
        for send in patch.sends:
            effects = EffectChain(send.effects, context, frame)
            self._sends.append(_Send(send.layer, effects, Delay(send.wait, context.workspace)))

    def receive(self, cue: SharedCue) -> None:
        self._effects.receive(cue)
        for channel in self.channels.values:
            channel.receive(cue)
        for send in self._sends:
            send.effects.receive(cue)

    def render(self, bus: Block, keys: list[Block]) -> None:
        """Add the layer's channels to `bus` and apply its effects, in place."""
        for channel in self.channels.values:
            channel.add_to(bus, keys)
        self._effects.process(bus, keys)

    def fade_and_send(self, bus: Block, inputs: list[Block]) -> None:
        self.fader.apply(bus)
        self.volume.apply(bus)
        for layer, effects, delay in self._sends:
            lent, copy = self._workspace.lent, self._workspace.silence()
            copy.add(bus)
            effects.process(copy, inputs)
            inputs[layer].add(delay.delayed(copy))
            self._workspace.lent = lent

    def can_be_heard(self, channel: Channel, frame: int) -> bool:
        """Tell whether a channel has voices that will be heard, if the dials stay as they are."""
        is_muted = self.fader.is_shut(frame) and channel.is_plain and not self.patch.has_effects
        return channel.is_busy and not is_muted and not self.gearing.stands_still()
