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


def buses_of(rendering: Rendering, engine: Engine, block: Samples, layers: list[str]) -> Samples:
    """Stack an engine's latest block with its layers' stems, shaped (bus, channel, frame)."""
    stems, numbers = engine.performance.stems, rendering.plan.names.layers
    buses = (block, *(samples_of(stems[numbers[layer]]) for layer in layers))
    return np.array([rendering.folded(bus) for bus in buses])


def spool_for(
    rendering: Rendering, layers: list[str], folder: Path, frames: int, loop: bool = False
) -> Spool:
    """Return an empty spool for about so many frames of a mix and of these layers' stems."""
    return Spool(folder, 1 + len(layers), rendering.channels, frames, loop)


@contextmanager
def capture_once(
    rendering: Rendering, layers: list[str], folder: Path, progress: Progress
) -> Iterator[Capture]:
    """Render from the start to the end of the tail."""
    with closing(spool_for(rendering, layers, folder, rendering.expected)) as spool:
        for _, block in with_progress(rendering, rendering.expected, "rendering", progress):
            spool.append(buses_of(rendering, rendering.engine, block, layers))
        spool.frames = rendering.frames
        yield Capture(spool, [])
