"""This module renders a preset into a spool."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from synthaudio.api.offline import Rendering
from synthaudio.dsp.graph.maths import Samples
from synthaudio.engine.buses import silence
from synthaudio.engine.mix import Mix
from synthaudio.io.sound_files.progress import Progress, with_progress
from synthaudio.io.sound_files.spool import Spool


def parts_of(rendering: Rendering, mix: Mix, block: Samples, layers: list[str]) -> Samples:
    """Stack a block of the mix with its layers' stems, shaped (part, channel, frame)."""
    parts = (block, *(mix.stems[layer] for layer in layers))
    return np.array([rendering.folded(silence(block.shape[1]) if p is None else p) for p in parts])


@contextmanager
def capture_once(
    rendering: Rendering, layers: list[str], folder: Path, progress: Progress
) -> Iterator[Spool]:
    """Render from the start to the end of the tail."""
    spool = Spool(folder, 1 + len(layers), rendering.channels, rendering.expected, loop=False)
    with closing(spool):
        for _, block in with_progress(rendering, rendering.expected, "rendering", progress):
            spool.append(parts_of(rendering, rendering.mix, block, layers))
        spool.frames = rendering.frames
        yield spool
