"""A style says how a patch will be played, which decides how it is compiled."""

from collections.abc import Callable
from typing import Any, NamedTuple

from synthaudio.compiler.kernels.kernel import compiled_kernel
from synthaudio.plan.voicings import KernelMaker
from synthaudio.runtime.mixer.patch import Reverb

LIVE_BLOCK, OFFLINE_BLOCK = 4096, 32768  # the most frames that the runtime makes at a time


class Style(NamedTuple):
    """A style's defaults are those of rendering a file."""

    rate: int
    is_live: bool = False  # whether blocks are short, and each has a deadline
    kernel: KernelMaker = compiled_kernel
    reverb: Callable[[Any, Any, Any], Reverb] | None = None  # an export has its own way
    is_stepwise: bool = False  # whether blocks are cut short, even though none has a deadline
    resumes: bool = False  # whether voices may begin partway through their notes

    @property
    def longest_block(self) -> int:
        return LIVE_BLOCK if self.is_live else OFFLINE_BLOCK
