"""A trial plays the preset with one setting of its params, on kernels that all trials share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from synthaudio.api.offline import Rendering
from synthaudio.compiler.kernels.kernel import Kernel, compiled_kernel
from synthaudio.dsp.graph.maths import Samples
from synthaudio.io.matching.target import RATE
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import Export

_BLOCK = 8192
_LONGEST_WAIT = 30 * RATE  # frames of silence before a preset's first sound
_SHORTEST = 3 * RATE // 2  # frames, in which a faint beginning may grow loud
_LOUD = 0.3  # of the peak: the onset comes no later than this


class _WatchedParams(dict[str, float]):
    """These params note which of their values are read."""

    def __init__(self, params: Mapping[str, float]) -> None:
        super().__init__(params)
        self.read: dict[str, float] = {}

    def __getitem__(self, name: str) -> float:
        return self.read.setdefault(name, super().__getitem__(name))


class SharedKernels:
    """This compiles a program again only if a param that was built into its code has changed.

    Most params are inputs of a kernel. One in a key that is read at the start is a constant in it.
    """

    def __init__(self) -> None:
        self._kernels: dict[object, tuple[dict[str, float], Kernel]] = {}

    def __call__(self, program: Any, inputs: Sequence[str], lanes: int, _: bytes | None) -> Kernel:
        key, params = (program.recipe, lanes), program.params
        if (kept := self._kernels.get(key)) and kept[0].items() <= params.items():
            return kept[1]
        program.params = watched = _WatchedParams(params)
        kernel = compiled_kernel(program, inputs, lanes)  # with no recipe, nothing fills the disk
        self._kernels[key] = watched.read, kernel
        return kernel


def play(preset: Preset, options: Export, frames: int, kernels: SharedKernels) -> Samples:
    """Return a preset in mono, for at least so many frames from its onset if it lasts that long."""
    blocks, peaks, waited = list[Samples](), list[float](), 0
    for block in Rendering(preset, options, kernels, _BLOCK):
        if not blocks and not block.any():
            if (waited := waited + block.shape[1]) > _LONGEST_WAIT:
                break
            continue
        blocks.append(block[0] + block[1])
        peaks.append(abs(blocks[-1]).max())
        loud = 1 + int(np.argmax(np.array(peaks) >= _LOUD * max(peaks)))
        if (len(blocks) - loud) * _BLOCK > frames and len(blocks) * _BLOCK > _SHORTEST:
            break
    return np.concatenate([np.zeros(0, np.float32), *blocks])
