"""Effects as they run, on blocks shaped (2, frames). `None` stands for a silent block."""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from synthaudio.dsp.effects.convolution import Convolver
from synthaudio.dsp.effects.gain_pan import WET
from synthaudio.dsp.graph.maths import Samples
from synthaudio.engine.bank import Bank, Blame
from synthaudio.engine.cues import Glide, Note, Route
from synthaudio.engine.lines import Line
from synthaudio.engine.plan import Chain, Fused, Room

Block = Samples | None


def silence(frames: int, channels: int = 2) -> Samples:
    return np.zeros((channels, frames), np.float32)


def interleaved(block: Samples) -> Samples:
    """From (channels, frames) to (frames, channels). numpy's own transposing copy is far slower."""
    out = np.empty(block.shape[::-1], block.dtype)
    for channel in range(len(block)):
        out[:, channel] = block[channel]
    return out


class Start(NamedTuple):
    """The moment at which a part of the mix comes into being."""

    frame: int
    lines: Mapping[str, Line]
    key: int
    fail: Callable[[Blame], None]


class Bus:
    def __init__(self, chain: Chain, start: Start) -> None:
        self._stages, self._start, self._frame = [*enumerate(chain.stages)], start, start.frame
        self._banks: dict[int, Bank] = {}
        self._convolvers: dict[int, Convolver] = {}
        for index, stage in self._stages:
            if isinstance(stage, Fused):
                self._banks[index] = Bank(stage.voicing, start.frame, start.fail)
                self._switch_on(self._banks[index])
            elif isinstance(stage, Room):
                self._convolvers[index] = Convolver(stage.response)

    def _switch_on(self, bank: Bank) -> None:
        """A run of effects is one everlasting note."""
        _, lines, key, _ = self._start
        bank.cues.appendleft(Note(bank.frame, math.inf, 0, Route("", ""), key, key, {}, lines))

    def take(self, cue: Glide) -> None:
        if self._banks:
            settled = {name: Line(value) for name, value in cue.values.items()}
            self._start = self._start._replace(lines={**self._start.lines, **settled})
        for bank in self._banks.values():
            bank.take(cue)

    def process(
        self, block: Block, frames: int, layers: Mapping[str, Block], heard: bool = True
    ) -> Block:
        """`block` is left as it is. A compressor may duck under one of `layers`."""
        for index, stage in self._stages:
            if isinstance(stage, Fused):
                block = self._fused(
                    self._banks[index], [block, *map(layers.get, stage.sidechains)], frames
                )
            elif isinstance(stage, Room):
                source = silence(frames) if block is None else block
                wet = self._convolvers[index].process(
                    self._frame - self._start.frame, source, heard or not stage.last
                )
                if stage.gains:
                    block = _blended(block, wet, *stage.gains)
                else:
                    layers = {**layers, WET: wet}
            elif block is not None:
                block = block * stage
        self._frame += frames
        return block

    def _fused(self, bank: Bank, blocks: list[Block], frames: int) -> Samples:
        streams = [silence(frames) if block is None else block for block in blocks]
        out = silence(frames)
        bank.add_to(out, streams[0] if len(streams) == 1 else np.concatenate(streams))
        if not bank.sounding:  # it has failed; start afresh, so that the bus does not stay silent
            self._switch_on(bank)
        return out


def _blended(dry: Block, wet: Block, dry_gain: float, wet_gain: float) -> Block:
    if dry is not None and dry_gain != 1:
        dry = dry * np.float32(dry_gain) if dry_gain else None
    if wet is None:
        return dry
    if wet_gain != 1:
        wet *= wet_gain
    if dry is not None:
        wet += dry
    return wet


class Fading:
    """A fader: lines, each in force from its frame."""

    def __init__(self) -> None:
        self._lines = [(0, Line(1.0))]

    @property
    def line(self) -> Line:
        """The latest."""
        return self._lines[-1][1]

    def move(self, frame: int, line: Line) -> None:
        self._lines.append((frame, line))

    def gain(self, now: int, frames: int) -> float | Samples:
        """For each of the next frames, or one number if it rests."""
        lines, last = self._lines, self._lines[-1][1]
        if len(lines) == 1 and last.until <= now:
            return float(last.to)
        self._lines = [(now + frames, last)]
        gains = np.empty(frames, np.float32)
        for (start, line), (end, _) in pairwise([*lines, *self._lines]):
            start = max(start, now)
            left = np.maximum(line.until - np.arange(start, max(start, end)), 0)
            gains[start - now : start - now + len(left)] = line.to - line.slope * left
        return gains
