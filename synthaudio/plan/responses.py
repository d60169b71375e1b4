"""An impulse response is cut into sections here, and transformed for the runtime's convolver."""

import numpy as np

from synthaudio.compiler import llvm
from synthaudio.compiler.kernels.fourier import LARGEST, Workspace, roots, transform_code
from synthaudio.compiler.kernels.kernel import aligned
from synthaudio.compiler.subset.library import address
from synthaudio.dsp.graph.maths import Samples
from synthaudio.runtime.mixer.patch import ResponseSection, Reverb, Transform

_LIVE = {256: 0, 2048: 2048, LARGEST: 2 * LARGEST}  # each size, and the frame at which it starts
_OFFLINE = {LARGEST: 0}


def reverb_for(response: Samples, gains: tuple[float, float] | None, is_live: bool) -> Reverb:
    """Make a reverb from a response shaped (2, frames). A live one spreads its work evenly."""
    code, frames = transform_code(llvm.host()), response.shape[1]
    forward, accumulate, inverse = (
        llvm.link(code, n) for n in ("forward", "accumulate", "inverse")
    )
    transform = Transform(forward, accumulate, inverse, roots(llvm.host().lanes))
    sections = [
        ResponseSection(size, start // size, _spectra(response[:, start:end], size, transform))
        for size, start, end in sections_of(frames, is_live)
    ]
    return Reverb(transform, sections, frames, gains)


def sections_of(frames: int, is_live: bool) -> list[tuple[int, int, int]]:
    """Return the size of each section's partitions, and the frames at which it starts and ends."""
    starts = _LIVE if is_live else _OFFLINE
    ends = [min(end, frames) for end in (*starts.values(), frames)][1:]
    return [
        (n, start, end) for (n, start), end in zip(starts.items(), ends, strict=True) if start < end
    ]


def _spectra(part: Samples, size: int, transform: Transform) -> Samples:
    """Return the spectrum of each partition, padded with as much silence, the last one first."""
    count = -(-part.shape[1] // size)
    blocks, work = aligned((2, 2, size), np.float32), aligned((8 * size,), np.float32)
    spectra: Samples = aligned((count * 4 * size,), np.float32)
    arrays = map(address, (blocks, spectra, spectra, work, transform.roots))
    arguments = np.array(Workspace(size, count, *arrays), np.int64)
    for number in range(count):
        partition = part[:, number * size : (number + 1) * size]
        blocks[:, 0] = 0
        blocks[:, 0, : partition.shape[1]] = partition / size
        transform.forward(address(arguments), 1, count - 1 - number, 2)
    return spectra
