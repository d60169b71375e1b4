"""The mixer hands each cue to the channel or layer that it concerns, and sums them all."""

from typing import NamedTuple

from synthaudio.runtime.commands import Dial
from synthaudio.runtime.core.controls import LISTENER_X, Own
from synthaudio.runtime.core.faults import NO_MEMORY
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.cues import (
    NONE,
    LayerDial,
    Note,
    ParamChange,
    Route,
    SharedCue,
    VoiceCue,
    bank_of,
    index_in_bank,
)
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.channel import Channel
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.effects import EffectChain
from synthaudio.runtime.mixer.layer import Layer
from synthaudio.runtime.mixer.patch import Patch


class Bank(NamedTuple):
    """A bank is the preset's own patch or a level's, with the memory in which it plays."""

    patch: Patch
    context: Context


class Mixer:
    """A mixer renders a preset's layers in order, and then its master effects."""

    patch: Patch
    banks: Table[Bank]
    layers: list[Layer]
    inputs: list[Block]  # what each layer has been given in this block
    stems: list[Block]  # each layer's part of this block
    _keys: list[Block]  # each layer's output, and then each before its fader, once it is rendered
    _master: EffectChain
    _context: Context

    def __init__(self, patch: Patch, context: Context, frame: int) -> None:
        self.patch, self.banks, self._context = patch, Table[Bank](), context
        self.banks.put(0, Bank(patch, context))
        self.layers = [Layer(layer, context, frame) for layer in patch.layers]
        for layer in self.layers:
            if layer.patch.output != NONE:
                layer.gearing.follow(self.layers[layer.patch.output].gearing)
        self._master = EffectChain(patch.master, context, frame)
        self.inputs = []
        self.stems = []
        self._keys = []

    def bank_for(self, number: int) -> Bank:
        """Return the bank that holds a sound or an instrument."""
        bank = self.banks.get(bank_of(number))
        assert bank
        return bank

    def channel(self, route: Route) -> Channel | None:
        return self.layers[route.layer].channels.get(route.instrument)

    def play(self, note: Note, own: list[Own], is_virtual: bool) -> None:
        layer = self.layers[note.route.layer]
        if note.track != NONE and layer.gearing.stands_still():  # the beat goes on without it
            return
        if not layer.channels.has(note.route.instrument):
            self._add_channel(layer, note.route.instrument, note.frame)
        if channel := self.channel(note.route):
            channel.play(note, own, is_virtual)

    def _add_channel(self, layer: Layer, instrument: int, frame: int) -> None:
        patches, context = self.bank_for(instrument)
        patch = patches.instruments[index_in_bank(instrument)]
        assert patch
        if not context.region.has_room(patch.size):
            context.workspace.faults.report(NO_MEMORY)
            return
        with context.region:
            wait = max(layer.patch.latency - patch.latency, 0)
            layer.channels.put(instrument, Channel(patch, layer.gearing, context, frame, wait))

    def receive(self, cue: VoiceCue) -> None:
        if channel := self.channel(cue.route):
            channel.receive(cue)

    def share(self, cue: SharedCue) -> None:
        self._master.receive(cue)
        for layer in self.layers:
            layer.receive(cue)

    def turn(self, cue: LayerDial) -> None:
        layer = self.layers[cue.layer]
        if cue.dial == Dial.VOLUME:
            layer.volume.fade(cue.value, cue.frame, cue.until)
        elif cue.dial == Dial.SPEED:
            layer.gearing.set_speed(cue.value, cue.frame, cue.until)
        else:
            layer.gearing.set_paused(cue.value != 0)

    def is_muted(self, number: int, frame: int) -> bool:
        """Tell whether a volume of 0 keeps a layer out of the master and out of every sidechain."""
        layer = self.layers[number]
        if layer.patch.is_tapped or layer.volume.is_shut(frame):
            return not layer.patch.is_tapped
        leaks = layer.patch.output == NONE or len(layer.patch.sends) > 0
        return not leaks and self.is_muted(layer.patch.output, frame)

    def last_loud(self, bank: int) -> int:
        """Return the latest frame at which the effects of a bank's instruments sounded."""
        last = 0
        for layer in self.layers:
            for index, instrument in enumerate(layer.channels.keys):
                if bank_of(instrument) == bank:
                    last = max(last, layer.channels.values[index].last_loud)
        return last

    def remove(self, bank: int) -> None:
        self.banks.pop(bank)
        for layer in self.layers:
            for index in range(len(layer.channels.keys) - 1, -1, -1):
                if bank_of(layer.channels.keys[index]) == bank:
                    layer.channels.pop_at(index)

    def begin_block(self) -> None:
        """Give each layer an empty input, to which nested presets may add before `render`."""
        workspace = self._context.workspace
        silence = workspace.silence()
        self.inputs.clear()
        self.stems.clear()
        self._keys.clear()
        for _ in self.layers:
            self.inputs.append(workspace.silence())
            self._keys.append(silence)
            self._keys.append(silence)

    def render(self) -> Block:
        workspace = self._context.workspace
        total = workspace.silence()
        for index, layer in enumerate(self.layers):
            bus = self.inputs[index]
            layer.render(bus, self._keys)
            if layer.patch.is_tapped:
                self._keys[len(self.layers) + index] = before = workspace.silence()
                before.add(bus)
            layer.fade_and_send(bus, self.inputs)
            self._keys[index] = bus
            self.stems.append(layer.to_output.delayed(bus))
            output = total if layer.patch.output == NONE else self.inputs[layer.patch.output]
            output.add(self.stems[index])
        self._master.process(total, self._keys)
        return total

    def list_notes(self, ids: Table[bool]) -> None:
        for layer in self.layers:
            for channel in layer.channels.values:
                channel.list_notes(ids)

    def last_end(self, frame: int, horizon: int) -> float | None:
        """Return when the last voice ends before `horizon`, or None if no voice can be heard."""
        last: float | None = None
        for layer in self.layers:
            for channel in layer.channels.values:
                if layer.can_be_heard(channel, frame):
                    last = max(last or 0.0, channel.last_end(frame, horizon))
        return last


def apply_shared(cue: SharedCue, shared: list[Ramp]) -> None:
    """Bring the controls that new voices start from up to date."""
    if isinstance(cue, ParamChange):
        shared[cue.control] = cue.ramp
    else:
        for index, value in enumerate(cue.listener):
            shared[LISTENER_X + index] = Ramp(value)
