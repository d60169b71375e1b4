"""An offline rendering plays a preset from its start to the end of its tail."""

import warnings
from collections.abc import Iterator, Mapping

import numpy as np

from synthaudio.api.cut_voices import warn_of_cut_voices
from synthaudio.api.piece import Piece, too_long
from synthaudio.api.sender import Source
from synthaudio.compiler.kernels.kernel import compiled_kernel
from synthaudio.dsp.graph.maths import Samples
from synthaudio.plan import streams
from synthaudio.plan.style import OFFLINE_BLOCK, Style
from synthaudio.plan.voicings import KernelMaker
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.options import LONGEST_RENDER, Export
from synthaudio.runtime.core.faults import FIRST_KERNEL
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.mixer.blocks import Block
from synthaudio.runtime.mixer.tail import LONGEST_TAIL
from synthaudio.runtime.sequencer.score import Length
from synthaudio.schema.errors import PresetError

MAX_IN_MEMORY = 2**27  # frames: 46 minutes at 48 kHz
_TRIM = 1e-5  # of the peak, or of full scale if that is lower: -100 dB
_CAP_FADE = 0.05


def samples_of(block: Block) -> Samples:
    """Return a view of a runtime's block, shaped (2, frames), which lasts until the next block."""
    frames = block.end - block.start
    if block.is_silent:
        return np.zeros((2, frames), np.float32)
    return block.samples.reshape(2, -1)[:, :frames]


class Rendering(Piece):
    """A rendering is a compiled piece. Iterating over it yields blocks shaped (2, frames).

    Each block lasts until the next. After the last, `frames` says how many frames to keep.
    """

    def __init__(
        self,
        preset: Preset,
        options: Export,
        kernel: KernelMaker = compiled_kernel,
        block: int = OFFLINE_BLOCK,
    ) -> None:
        super().__init__(preset, options)
        self._kernel = kernel
        self.plan.compile(self.opening.seed, Style(self.rate, kernel=kernel))
        self.engine = self.start()
        self.block = min(block, streams.LONGEST_BLOCK) if streams.is_fed(self.engine) else block
        self.channels = options.channels or (2 if self.plan.is_stereo else 1)
        self.frames, self.peak = 0, 0.0

    def restart(self, gate: float) -> None:
        """Begin again, and hold for that many seconds each note that names no gate."""
        self.opening = self.opening._replace(gate=gate, length=Length(None, None))
        self.engine, self.frames, self.peak = self.start(), 0, 0.0

    def __iter__(self) -> Iterator[Samples]:
        sequencer, tail = self.engine.performance.sequencer, self.engine.performance.tail
        last_loud: tuple[int, Samples] | None = None
        while not tail.is_over:
            start = self.engine.frame
            if (
                start > LONGEST_RENDER * self.rate + OFFLINE_BLOCK
                and sequencer.ending.frame == NEVER
            ):
                raise self.preset.source.locate(too_long())
            block = self.next_block(self.engine, max(1, int(min(self.block, tail.cap - start + 1))))
            peak = float(max(block.max(), -block.min()))
            if tail.is_capped:
                fade = min(block.shape[1], round(_CAP_FADE * self.rate))
                block = block * np.minimum(
                    np.arange(block.shape[1], dtype=np.float32)[::-1] / fade, 1
                )
            self.peak = max(self.peak, peak)
            if peak > _TRIM * min(self.peak, 1):
                last_loud = start, block.copy()
            yield block
        if last_loud:
            loud = np.flatnonzero(abs(last_loud[1]).max(axis=0) > _TRIM * min(self.peak, 1))
            self.frames = last_loud[0] + int(loud[-1]) + 1
        if sequencer.ending.stop is not None or not last_loud:
            self.frames = max(self.frames, sequencer.ending.frame, 1)
        if tail.is_cut_short:
            name = self.preset.source.label or "the preset"
            warnings.warn(
                f"{name} still sounds {LONGEST_TAIL} s after its last note, and is faded out there",
                stacklevel=2,
            )

    def next_block(self, engine: Engine, frames: int) -> Samples:
        """Render a block of one of this plan's engines, and raise `PresetError` at any fault."""
        streams.keep_up(engine)
        block = engine.render_block(frames)
        if fault := engine.next_fault():
            is_a_kernel = (
                fault.name >= FIRST_KERNEL and fault.name not in self.plan.troubles.streams
            )
            if is_a_kernel and self._kernel is compiled_kernel:
                from synthaudio.plan.diagnosis import watched_kernel

                # This raises the same error, but names the node.
                for _ in Rendering(self.preset, self.options, watched_kernel, self.block):
                    pass
            raise self.preset.source.locate(self.plan.troubles.error(fault))
        return samples_of(block)

    def folded(self, block: Samples) -> Samples:
        """Return a block in the channels that were asked for."""
        if self.channels == 2:
            return block
        return (block[:1] + block[1:]) * np.float32(0.5) if self.plan.is_stereo else block[:1]


def gathered(rendering: Rendering) -> Samples:
    """Return all of a rendering in one array, shaped (frames, channels)."""
    audio, start = np.empty((0, rendering.channels), np.float32), 0
    for block in rendering:
        end = start + block.shape[1]
        if end > len(audio):
            if (needed := max(rendering.expected, end)) > MAX_IN_MEMORY:
                raise PresetError(f"over {MAX_IN_MEMORY:,} frames is too long to hold; use save()")
            # Room that is never written costs nothing.
            audio, made = np.empty((2 * needed, rendering.channels), np.float32), audio
            audio[:start] = made[:start]
        for channel, samples in enumerate(rendering.folded(block)):
            audio[start:end, channel] = samples
        start = end
    audio.resize((rendering.frames, rendering.channels), refcheck=False)
    return audio


def render(
    preset: Source,
    *,
    seed: int | None = None,
    params: Mapping[str, float] | None = None,
    note: float | str | None = None,
    scene: str | None = None,
    duration: float | None = None,
    bars: float | None = None,
    rate: int = 48_000,
    channels: int | None = None,
) -> Samples:
    """Return the whole sound, tail and all: float32, shaped (frames, channels).

    The preset's `[export]` table is not read.
    """
    options = Export(
        set=params,
        seed=seed,
        note=note,
        scene=scene,
        duration=duration,
        bars=bars,
        rate=rate,
        channels=channels,
    )
    preset = load(preset)
    audio = gathered(Rendering(preset, options))
    warn_of_cut_voices(preset, options.set)
    return audio
