"""A layer as it runs: what feeds it, its effects, and its fader."""

from collections.abc import Mapping
from typing import Protocol

from synthaudio.engine.bank import Bank
from synthaudio.engine.buses import Block, Bus, Fading, Start, silence
from synthaudio.engine.cues import Gate, Glide, Note
from synthaudio.engine.lines import Line
from synthaudio.engine.plan import LayerPlan
from synthaudio.graph.maths import Samples


class Source(Protocol):
    """Something that feeds a layer from the frame `begins` on."""

    begins: int
    bank: Bank

    @property
    def busy(self) -> bool: ...

    def last_end(self, horizon: int) -> float:
        """When its last voice ends, of those that do so before `horizon`."""

    def take(self, cue: Note | Gate | Glide) -> None: ...

    def follow_fader(self, frame: int, line: Line) -> None: ...

    def add_to(self, now: int, out: Samples, layers: Mapping[str, Block], heard: bool) -> bool:
        """Add the next frames, and say if there were any."""


class Strip:
    def __init__(self, plan: LayerPlan, start: Start) -> None:
        self.bare, self.sources = not plan.chain.effects, list[Source]()
        self.sends = {name: Bus(chain, start) for name, chain in plan.sends.items()}
        self._bus = Bus(plan.chain, start)
        self._fader = Fading()

    def add(self, source: Source) -> None:
        source.follow_fader(source.begins, self._fader.line)
        self.sources.append(source)

    def take(self, cue: Glide) -> None:
        for bus in (self._bus, *self.sends.values()):
            bus.take(cue)

    def move_fader(self, frame: int, line: Line) -> None:
        self._fader.move(frame, line)
        for source in self.sources:
            source.follow_fader(frame, line)

    def render(self, now: int, frames: int, sent: Block, layers: Mapping[str, Block]) -> Block:
        """`sent` comes from other layers, and is used up. `layers` are their outputs."""
        gain, block = self._fader.gain(now, frames), sent
        heard = not isinstance(gain, float) or gain != 0
        if self.sources:
            total, sounded = silence(frames) if sent is None else sent, sent is not None
            for source in self.sources:
                if (late := source.begins - now) > 0:
                    keys = {name: b if b is None else b[:, late:] for name, b in layers.items()}
                    sounded |= source.add_to(source.begins, total[:, late:], keys, heard)
                else:
                    sounded |= source.add_to(now, total, layers, heard)
            block = total if sounded else None
        block = self._bus.process(block, frames, layers, heard)
        if block is None or not heard:
            return None
        return block if isinstance(gain, float) and gain == 1 else block * gain
