"""A performance, caught in a spool."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from synthaudio.engine.buses import silence
from synthaudio.engine.mix import Mix
from synthaudio.engine.offline import Rendering
from synthaudio.export.progress import Progress, followed
from synthaudio.export.spool import Spool
from synthaudio.graph.maths import Samples


def parts_of(rendering: Rendering, mix: Mix, block: Samples, layers: list[str]) -> Samples:
    """A mix's last block and those layers' shares of it, shaped (part, channel, frame)."""
    parts = (block, *(mix.stems[layer] for layer in layers))
    return np.array([rendering.folded(silence(block.shape[1]) if p is None else p) for p in parts])


@contextmanager
def once_through(
    rendering: Rendering, layers: list[str], folder: Path, progress: Progress
) -> Iterator[Spool]:
    """From the start to the end of the tail."""
    with closing(Spool(folder, 1 + len(layers), rendering.channels, rendering.expected)) as spool:
        for _, block in followed(rendering, rendering.expected, "rendering", progress):
            spool.append(parts_of(rendering, rendering.mix, block, layers))
        spool.frames = rendering.frames
        yield spool
