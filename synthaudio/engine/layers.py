"""A layer as it runs: what feeds it, its effects, and its fader."""

from collections.abc import Mapping
from itertools import chain
from typing import Protocol

from synthaudio.dsp.graph.maths import Samples
from synthaudio.engine.bank import Bank
from synthaudio.engine.buses import Block, Bus, Fading, Start, silence
from synthaudio.engine.cues import Glide, VoiceCue
from synthaudio.engine.lines import Line
from synthaudio.engine.plan import Plan
from synthaudio.plan.latency import Delays


class Source(Protocol):
    """Something that feeds a layer from the frame `begins` on."""

    begins: int
    bank: Bank

    @property
    def busy(self) -> bool: ...

    def last_end(self, horizon: int) -> float:
        """When its last voice ends, of those that do so before `horizon`."""

    def take(self, cue: VoiceCue) -> None: ...

    def follow_fader(self, frame: int, line: Line) -> None: ...

    def add_to(self, now: int, out: Samples, layers: Mapping[str, Block], heard: bool) -> bool:
        """Add the next frames, and say if there were any."""


class Strip:
    def __init__(self, name: str, plan: Plan, start: Start) -> None:
        layer, latency = plan.layers[name], plan.latency
        self.bare, self.latency = not layer.chain.effects, latency.inputs[name]
        self.sends = {target: Bus(send, start) for target, send in layer.sends.items()}
        self._bus, self._fader, self._delays = Bus(layer.chain, start), Fading(), Delays()
        self._sources: dict[int, list[Source]] = {}  # by the frames for which they must wait
        self._keys = {key: self.latency - latency.outputs[key] for key in layer.keys}

    def add(self, source: Source, latency: int) -> None:
        source.follow_fader(source.begins, self._fader.line)
        self._sources.setdefault(self.latency - latency, []).append(source)

    def remove(self, source: Source, latency: int) -> None:
        self._sources[self.latency - latency].remove(source)

    def take(self, cue: Glide) -> None:
        for bus in (self._bus, *self.sends.values()):
            bus.take(cue)

    def move_fader(self, frame: int, line: Line) -> None:
        self._fader.move(frame, line)
        for source in chain.from_iterable(self._sources.values()):
            source.follow_fader(frame, line)

    def render(self, now: int, frames: int, sent: Block, layers: Mapping[str, Block]) -> Block:
        """`sent` comes from other layers, and is used up. `layers` are their outputs."""
        gain, block = self._fader.gain(now, frames), sent
        heard = not isinstance(gain, float) or gain != 0
        for wait, sources in self._sources.items():
            total = silence(frames) if block is None or wait else block
            sounded = _add_sources(sources, now, total, layers, heard)
            late = self._delays.late(wait, wait, total if sounded else None, frames)
            if late is not None:
                block = late if block is None or not wait else block + late
        keys = {k: self._delays.late(k, wait, layers[k], frames) for k, wait in self._keys.items()}
        block = self._bus.process(block, frames, keys, heard)
        if block is None or not heard:
            return None
        return block if isinstance(gain, float) and gain == 1 else block * gain


def _add_sources(
    sources: list[Source], now: int, out: Samples, layers: Mapping[str, Block], heard: bool
) -> bool:
    """Add their next frames, and say if there were any."""
    sounded = False
    for source in sources:
        if (late := source.begins - now) > 0:
            keys = {name: b if b is None else b[:, late:] for name, b in layers.items()}
            sounded |= source.add_to(source.begins, out[:, late:], keys, heard)
        else:
            sounded |= source.add_to(now, out, layers, heard)
    return sounded
