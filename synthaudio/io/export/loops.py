"""A seamless loop is made by playing a preset repeatedly and keeping a late pass.

Tails, legato and dynamics thus cross the seam as they do any other bar line. What never repeats,
such as held noise or a chorus, is joined by fading the end into what came just before the start.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from synthaudio.api.offline import BLOCK, Rendering
from synthaudio.dsp.graph.maths import Samples
from synthaudio.engine.mix import Mix
from synthaudio.io.export.capture import parts_of
from synthaudio.io.export.repeater import Repeater
from synthaudio.io.sound_files.progress import Progress, with_progress
from synthaudio.io.sound_files.spool import Spool
from synthaudio.preset.options import Export
from synthaudio.schema.errors import PresetError

SETTLE = 10  # seconds, beyond the tail, for attacks to finish and compressors to settle
SEAM, HELD_SEAM = 0.02, 1.0  # seconds of crossfade
_DIED_AWAY = 0.01  # of the power


@contextmanager
def capture_loop(
    rendering: Rendering, options: Export, layers: list[str], folder: Path, progress: Progress
) -> Iterator[Spool]:
    """Render one pass. An ambience is held; if it dies away, each pass starts it again."""
    conductor, rate = rendering.conductor, rendering.rate
    blocks = with_progress(rendering, rendering.expected, "timing", progress)
    energy = sum(_energy(rendering.folded(block)) for _, block in blocks)
    measured = conductor.stop is not None or conductor.score.staves
    length = (conductor.ended if measured else None) or rendering.frames
    late = length * -(-(max(rendering.frames - length, 0) + SETTLE * rate) // length)
    for hold in (True, False) if _is_ambience(rendering, options) else (False,):
        repeater = Repeater(conductor, options.scene, length, hold)
        spool = Spool(folder, 1 + len(layers), rendering.channels, length, loop=True)
        with closing(spool):
            power = _record(_LoopPlayer(rendering, repeater, layers), spool, late, length, progress)
            if not hold or (repeater.held and power > _DIED_AWAY * energy / length):
                yield spool
                return


def _is_ambience(rendering: Rendering, options: Export) -> bool:
    """Tell whether a preset has no bars or tracks, and starts all its sounds at once."""
    conductor = rendering.conductor
    timing = conductor.score.timing if options.duration is None and not options.bars else options
    later = any(map(conductor.agenda.frame_of, conductor.last_moments))
    return timing.bars is None and not conductor.score.staves and not later


class _LoopPlayer:
    """This renders the endless repetition of a preset, block by block."""

    def __init__(self, rendering: Rendering, repeater: Repeater, layers: list[str]) -> None:
        self.rendering, self.repeater, self.layers = rendering, repeater, layers
        self.mix = Mix(rendering.mix.plan, repeater, rendering.mix.fail)

    def until(self, frame: int) -> Iterator[Samples]:
        while self.mix.frame < frame:
            with self.rendering.preset.locating_errors(), np.errstate(all="ignore"):
                block = self.mix.render(min(BLOCK, frame - self.mix.frame))
                parts = parts_of(self.rendering, self.mix, block, self.layers)
                if not np.isfinite(parts).all():
                    raise PresetError("the mix runs away as it repeats; look for an enormous gain")
            yield parts


def _record(
    player: _LoopPlayer, spool: Spool, start: int, length: int, progress: Progress
) -> float:
    """Spool the pass that begins at `start`, and return the power of its second half."""
    rate = player.rendering.rate
    longest = max(1, min(round(HELD_SEAM * rate), length // 2))
    for _ in with_progress(player.until(start - longest), start, "settling", progress):
        pass
    before = np.concatenate(list(player.until(start)), axis=2)
    seam = longest if player.repeater.held else min(round(SEAM * rate), longest)
    energy, half = 0.0, length // 2
    for first, block in with_progress(
        player.until(start + length - seam), length, "looping", progress
    ):
        energy += _energy(block[0, :, max(half - first, 0) :])
        spool.append(block)
    end = np.concatenate(list(player.until(start + length)), axis=2)
    spool.append(_crossfaded(end, before[:, :, -seam:]))
    return (energy + _energy(end[0])) / (length - half)


def _crossfaded(leaving: Samples, arriving: Samples) -> Samples:
    """Crossfade at constant power for any correlation, so that equal signals pass unchanged."""
    total = _energy(leaving[0]) + _energy(arriving[0])
    correlation = max(1 - _energy(leaving[0] - arriving[0]) / total, -0.5) if total else 1
    share = np.sin(np.linspace(0, np.pi / 2, leaving.shape[2] + 1)[1:]) ** 2
    power = 1 - 2 * (1 - correlation) * share * (1 - share)
    joined: Samples = (leaving + share * (arriving - leaving)) / np.sqrt(power)
    return joined.astype(np.float32)


def _energy(block: Samples) -> float:
    return float(np.square(block, dtype=np.float64).sum())
