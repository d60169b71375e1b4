"""A preset from its start to the end of its tail."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import NoReturn

import numpy as np

from synthaudio.api.controls import Source
from synthaudio.api.cut_voices import warn_of_cut_voices
from synthaudio.compiler.kernels.kernel import CompiledKernel, Kernel
from synthaudio.dsp.graph.maths import Samples
from synthaudio.dsp.graph.node import current
from synthaudio.engine.bank import Blame
from synthaudio.engine.conductor import Conductor
from synthaudio.engine.lines import Line
from synthaudio.engine.mix import Mix
from synthaudio.engine.plan import Plan, Style
from synthaudio.engine.score import Score
from synthaudio.engine.tail import LONGEST_TAIL
from synthaudio.engine.tracks import setting_for
from synthaudio.music.pitch import mistaken_for_midi
from synthaudio.plan.diagnosis import watched_kernel
from synthaudio.preset.checks.references import check_name, phrase_extents
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.options import LONGEST_RENDER, Export
from synthaudio.preset.params import settings
from synthaudio.schema.errors import PresetError

BLOCK = 32768
MAX_IN_MEMORY = 2**27  # frames: 46 minutes at 48 kHz
_TRIM = 1e-5  # of the peak, or of full scale if that is lower: -100 dB
_CAP_FADE = 0.05


def conduct(preset: Preset, options: Export) -> Conductor:
    """The conductor of a preset's one performance, as `options` have it."""
    score = Score(preset)
    with preset.locating_errors():
        if score.playable and not (score.lone or score.staves or any(preset.commands())):
            raise PresetError(
                "nothing plays: add a track or a timeline, or keep just one instrument"
            )
        params = settings(preset.knobs, options.set)
        check_name("scene", options.scene, preset.scenes)
        timing = score.timing
        if options.duration is not None or options.bars is not None:
            timing = timing.replace(duration=options.duration, bars=options.bars)
        note = current(options, "note", params)
        if options.note != preset.export.note and (cause := mistaken_for_midi(options.note)):
            warnings.warn(f"note: {cause}", stacklevel=2)
        conductor = Conductor(
            score,
            options.rate,
            seed=preset.seed if options.seed is None else options.seed,
            lines={name: Line(value) for name, value in params.items()},
            scene=options.scene,
            timing=timing,
            transpose=0 if note is None else note - score.home(params),
        )
        if expected_frames(conductor) > LONGEST_RENDER * options.rate:
            raise _too_long()
    return conductor


def _too_long() -> PresetError:
    return PresetError(f"this would last more than {LONGEST_RENDER // 3600} hours; give a duration")


def expected_frames(conductor: Conductor) -> int:
    """The length before the tail, if the tempo holds. Ask before it has begun."""
    score, desk, moments = conductor.score, conductor.desk, conductor.last_moments
    if conductor.stop is not None:
        return conductor.agenda.frame_of(conductor.stop)
    phrases = phrase_extents(score.phrases)
    for staff in score.staves:
        if generator := staff.track.generate:
            length = generator.length(setting_for(score, staff, desk, 0, Fraction(0)))
        else:
            length = staff.track.pattern.extent(phrases).length
        repeat = current(staff.track, "repeat", desk.params())
        moments = [*moments, length * (1 if repeat is None else repeat)]
    return max(map(conductor.agenda.frame_of, moments), default=0)


class Rendering:
    """Iterate for blocks shaped (2, frames). After that, `frames` says how many of them to keep."""

    def __init__(
        self,
        preset: Preset,
        options: Export,
        kernel: Callable[..., Kernel] = CompiledKernel,
        block: int = BLOCK,
    ) -> None:
        self.preset, self.rate, self.block = preset, options.rate, block
        self._options, self._kernel = options, kernel
        self.conductor = conductor = conduct(preset, options)
        self.expected = expected_frames(conductor)
        params = {name: conductor.first_lines[name].to for name in preset.knobs}
        plan = Plan(
            preset, conductor.score, params, conductor.desk.seed, Style(self.rate, kernel=kernel)
        )
        self.mix = Mix(plan, conductor, self._refuse)
        self.channels = options.channels or (2 if plan.stereo else 1)
        self.frames, self.peak = 0, 0.0

    def __iter__(self) -> Iterator[Samples]:
        mix, conductor = self.mix, self.conductor
        last_loud: tuple[int, Samples] | None = None
        while not mix.over:
            start = mix.frame
            with self.preset.locating_errors():
                if start > LONGEST_RENDER * self.rate + BLOCK and conductor.ended is None:
                    raise _too_long()
                with np.errstate(all="ignore"):
                    block = mix.render(max(1, int(min(self.block, mix.tail.cap - start + 1))))
                peak = float(max(block.max(), -block.min()))
                if not peak < np.inf:
                    raise PresetError("the mix is no longer finite; look for an enormous gain")
            if mix.tail.capped:
                fade = min(block.shape[1], round(_CAP_FADE * self.rate))
                block = block * np.minimum(
                    np.arange(block.shape[1], dtype=np.float32)[::-1] / fade, 1
                )
            self.peak = max(self.peak, peak)
            if peak > _TRIM * min(self.peak, 1):
                last_loud = start, block
            yield block
        if last_loud:
            loud = np.flatnonzero(abs(last_loud[1]).max(axis=0) > _TRIM * min(self.peak, 1))
            self.frames = last_loud[0] + int(loud[-1]) + 1
        if conductor.stop is not None or not last_loud:
            self.frames = max(self.frames, conductor.ended or 0, 1)
        if mix.tail.cut_short:
            name = self.preset.source.label or "the preset"
            warnings.warn(
                f"{name} still sounds {LONGEST_TAIL} s after its last note, and is faded out there",
                stacklevel=2,
            )

    def folded(self, block: Samples) -> Samples:
        """A block in the channels that were asked for."""
        if self.channels == 2:
            return block
        return (block[:1] + block[1:]) * np.float32(0.5) if self.mix.plan.stereo else block[:1]

    def _refuse(self, blame: Blame) -> NoReturn:
        if self._kernel is CompiledKernel:  # this raises the same error, but names the node
            for _ in Rendering(self.preset, self._options, watched_kernel, self.block):
                pass
        raise blame.error()


def gathered(rendering: Rendering) -> Samples:
    """All of a rendering in one array, shaped (frames, channels)."""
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
    """The whole sound, tail and all: float32, shaped (frames, channels). `[export]` is not read."""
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
