"""Loops and held sounds are both made from passes: playings of a preset that follow end to end."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from synthaudio.api.offline import Rendering
from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.rendering import rhythm
from synthaudio.io.rendering.capture import buses_of
from synthaudio.io.sound_files.progress import Progress, with_progress
from synthaudio.io.sound_files.spool import Spool
from synthaudio.runtime.sequencer.score import Length

SETTLE = 10  # seconds, beyond the tail, for attacks to finish and compressors to settle
SEAM, _HELD_SEAM = 0.02, 1.0  # seconds of crossfade
DIED_AWAY = 0.01  # a held sound that falls to this share of its power has died away


def plain_pass(rendering: Rendering, progress: Progress) -> tuple[int, float]:
    """Render a preset once through, and return the frames in one pass of it, and its energy."""
    sequencer = rendering.engine.performance.sequencer
    blocks = with_progress(rendering, rendering.expected, "timing", progress)
    energy = sum(_energy(rendering.folded(block)) for _, block in blocks)
    is_measured = sequencer.ending.stop is not None or rendering.preset.tracks
    return (sequencer.ending.frame if is_measured else None) or rendering.frames, energy


def fitted_length(rendering: Rendering, length: int) -> tuple[int, list[str]]:
    """Fit an ambience's length to its own rhythm. If a length was asked for, warn instead."""
    rate, player = rendering.rate, LoopPlayer(rendering, length, True, [])
    step, found = round(rhythm.STEP * rate), [np.empty(0)]
    first = SETTLE * rate // step

    def powers(count: int) -> NDArray[np.float64]:
        while (done := sum(map(len, found))) < first + count:
            blocks = player.until(min(first + count, done + 10_000) * step)
            power = np.concatenate([np.square(block[0]).sum(axis=0) for block in blocks])
            found.append(power.reshape(-1, step).sum(axis=1, dtype=np.float64))
        return np.concatenate(found)[first : first + count]

    powers(1)
    if not player.holds_sound or (best := rhythm.fitting_length(powers, length / step)) is None:
        return length, []
    if rendering.opening.length.duration is None:
        return round(best * step), []
    cause = "has a rhythm of its own, which stumbles where it loops"
    return length, [f"{cause}; a duration of {best * step / rate:.3f} s would fit it"]


def is_ambience(rendering: Rendering) -> bool:
    """Tell whether a preset has no bars or tracks, and starts all its sounds at once."""
    has_bars = rendering.opening.length.bars is not None
    return not (has_bars or rendering.preset.tracks or rendering.engine.last_entry_frame())


class LoopPlayer:
    """This renders a preset that restarts every `length` frames, with the same seed.

    With `hold`, every play that names no gate is held.
    """

    def __init__(self, rendering: Rendering, length: int, hold: bool, layers: list[str]) -> None:
        self.rendering, self._length, self._layers = rendering, length, layers
        one_pass = Length(max(length / rendering.rate, 1e-3), None)
        opening = rendering.opening._replace(length=one_pass, gate=math.inf if hold else None)
        self._engine = rendering.plan.start(opening)

    @property
    def holds_sound(self) -> bool:
        return len(self._engine.loop.held.keys) > 0

    def until(self, frame: int) -> Iterator[Samples]:
        """Yield blocks of every bus, up to that frame."""
        engine, length = self._engine, self._length
        while (now := engine.frame) < frame:
            frames = min(self.rendering.block, frame - now, length - now % length)
            block = self.rendering.next_block(engine, frames)
            yield buses_of(self.rendering, engine, block, self._layers)
            if engine.frame % length == 0:
                engine.rewind()


def held_seam(length: int, rate: int) -> int:
    """Return the frames of crossfade that join a loop of a held sound."""
    return max(1, min(round(_HELD_SEAM * rate), length // 2))


def record_pass(
    player: LoopPlayer,
    spool: Spool,
    start: int,
    length: int,
    progress: Progress,
    *,
    with_start: bool = False,
) -> float:
    """Spool the pass that begins at `start`, and return the power of its second half.

    With `with_start`, all that comes before the pass is spooled too.
    """
    rate = player.rendering.rate
    longest = held_seam(length, rate)
    for _, block in with_progress(player.until(start - longest), start, "settling", progress):
        if with_start:
            spool.append(block)
    before = np.concatenate(list(player.until(start)), axis=2)
    if with_start:
        spool.append(before)
    seam = longest if player.holds_sound else min(round(SEAM * rate), longest)
    energy, half = 0.0, length // 2
    for first, block in with_progress(
        player.until(start + length - seam), length, "looping", progress
    ):
        energy += _energy(block[0, :, max(half - first, 0) :])
        spool.append(block)
    end = np.concatenate(list(player.until(start + length)), axis=2)
    spool.append(crossfaded(end, before[:, :, -seam:]))
    return (energy + _energy(end[0])) / (length - half)


def crossfaded(leaving: Samples, arriving: Samples) -> Samples:
    """Crossfade at constant power for any correlation, so that equal signals pass unchanged."""
    total = _energy(leaving[0]) + _energy(arriving[0])
    correlation = max(1 - _energy(leaving[0] - arriving[0]) / total, -0.5) if total else 1
    share = np.sin(np.linspace(0, np.pi / 2, leaving.shape[2] + 1)[1:]) ** 2
    power = 1 - 2 * (1 - correlation) * share * (1 - share)
    joined: Samples = (leaving + share * (arriving - leaving)) / np.sqrt(power)
    return joined.astype(np.float32)


def _energy(block: Samples) -> float:
    return float(np.square(block, dtype=np.float64).sum())
