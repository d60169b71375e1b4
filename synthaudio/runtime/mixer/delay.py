"""Where paths meet, the early ones wait in a delay for the one with the most lookahead."""

import numpy as np

from synthaudio.compiler.subset.library import Floats, peak
from synthaudio.runtime.mixer.blocks import Block, Workspace


class Delay:
    """A delay holds a stereo signal back by a fixed number of frames."""

    is_holding: bool
    frames: int
    _waiting: Floats  # the left side, and then the right
    _workspace: Workspace

    def __init__(self, frames: int, workspace: Workspace) -> None:
        self.frames, self._workspace, self.is_holding = frames, workspace, False
        self._waiting = np.zeros(2 * frames, np.float32)

    def delayed(self, block: Block) -> Block:
        """Return the block itself if nothing needs to wait, and otherwise a newly lent one."""
        if not self.frames or (block.is_silent and not self.is_holding):
            return block
        out, moved = self._workspace.silence(), min(self.frames, block.frames)
        out.is_silent = False
        block.wake()
        for channel in range(2):
            waiting = self._waiting[channel * self.frames : (channel + 1) * self.frames]
            source, target, passed = block.side(channel), out.side(channel), block.frames - moved
            target[:moved] = waiting[:moved]
            target[moved:] = source[:passed]
            waiting[: self.frames - moved] = waiting[moved:]
            waiting[self.frames - moved :] = source[passed:]
        self.is_holding = peak(self._waiting) != 0
        return out
