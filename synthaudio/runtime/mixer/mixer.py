"""The mixer hands each cue to the channel or layer that it concerns, and sums them all."""

from synthaudio.runtime.core.controls import LISTENER_X, Own
from synthaudio.runtime.core.faults import NO_MEMORY
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import Note, ParamChange, SharedCue, VoiceCue
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.channel import Channel
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.effects import EffectChain
from synthaudio.runtime.mixer.layer import Layer
from synthaudio.runtime.mixer.patch import Patch


class Mixer:
    patch: Patch
    layers: list[Layer]
    inputs: list[Block]  # what each layer has been given in this block
    stems: list[Block]  # each layer's part of this block
    _outputs: list[Block]  # silent for the layers that are still to be rendered
    _master: EffectChain
    _context: Context

    def __init__(self, patch: Patch, context: Context, frame: int) -> None:
        self.patch, self._context = patch, context
        self.layers = [Layer(layer, context, frame) for layer in patch.layers]
        self._master = EffectChain(patch.master, context, frame)
        self.inputs = []
        self.stems = []
        self._outputs = []

    def play(self, note: Note, own: list[Own]) -> None:
        instrument, layer = note.route.instrument, self.layers[note.route.layer]
        if not layer.channels.has(instrument):
            patch = self.patch.instruments[instrument]
            assert patch
            if not self._context.region.has_room(patch.size):
                self._context.workspace.faults.report(NO_MEMORY)
                return
            with self._context.region:
                wait = layer.patch.latency - patch.latency
                layer.channels.put(instrument, Channel(patch, self._context, note.frame, wait))
        if channel := layer.channels.get(instrument):
            channel.play(note, own)

    def take(self, cue: VoiceCue) -> None:
        if channel := self.layers[cue.route.layer].channels.get(cue.route.instrument):
            channel.take(cue)

    def share(self, cue: SharedCue) -> None:
        self._master.take(cue)
        for layer in self.layers:
            layer.take(cue)

    def begin_block(self) -> None:
        """Give each layer an empty input, to which nested presets may add before `render`."""
        workspace = self._context.workspace
        silence = workspace.silence()
        self.inputs.clear()
        self.stems.clear()
        self._outputs.clear()
        for _ in self.layers:
            self.inputs.append(workspace.silence())
            self._outputs.append(silence)

    def render(self) -> Block:
        total = self._context.workspace.silence()
        for index, layer in enumerate(self.layers):
            bus = self.inputs[index]
            layer.render(bus, self._outputs)
            layer.send(bus, self.inputs)
            self._outputs[index] = bus
            self.stems.append(layer.to_master.delayed(bus))
            total.add(self.stems[index])
        self._master.process(total, self.stems)
        return total

    def list_notes(self, ids: Table[bool]) -> None:
        for layer in self.layers:
            for channel in layer.channels.values:
                channel.voices.list_notes(ids)

    def last_end(self, frame: int, horizon: int) -> float | None:
        """Return when the last voice ends before `horizon`, or None if no voice can be heard."""
        last: float | None = None
        for layer in self.layers:
            for channel in layer.channels.values:
                if layer.can_be_heard(channel, frame):
                    last = max(last or 0.0, channel.voices.last_end(horizon))
        return last


def apply_shared(cue: SharedCue, shared: list[Ramp]) -> None:
    """Bring the controls that new voices start from up to date."""
    if isinstance(cue, ParamChange):
        shared[cue.control] = cue.ramp
    else:
        for index, value in enumerate(cue.listener):
            shared[LISTENER_X + index] = Ramp(value)
