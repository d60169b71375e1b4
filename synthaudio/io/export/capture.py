"""This module renders a preset into a spool."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthaudio.api.offline import Rendering, samples_of
from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.sound_files.progress import Progress, with_progress
from synthaudio.io.sound_files.spool import Spool
from synthaudio.runtime.engine import Engine


class Capture(NamedTuple):
    """A capture is rendered sound. With `parts`, `loop` says between which frames the loop lies."""

    spool: Spool
    warnings: list[str]
    loop: tuple[int, int] | None = None


def parts_of(rendering: Rendering, engine: Engine, block: Samples, layers: list[str]) -> Samples:
    """Stack an engine's latest block with its layers' stems, shaped (part, channel, frame)."""
    stems, numbers = engine.performance.stems, rendering.plan.names.layers
    parts = (block, *(samples_of(stems[numbers[layer]]) for layer in layers))
    return np.array([rendering.folded(part) for part in parts])


@contextmanager
def capture_once(
    rendering: Rendering, layers: list[str], folder: Path, progress: Progress
) -> Iterator[Capture]:
    """Render from the start to the end of the tail."""
    spool = Spool(folder, 1 + len(layers), rendering.channels, rendering.expected, loop=False)
    with closing(spool):
        for _, block in with_progress(rendering, rendering.expected, "rendering", progress):
            spool.append(parts_of(rendering, rendering.engine, block, layers))
        spool.frames = rendering.frames
        yield Capture(spool, [])
