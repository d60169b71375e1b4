"""When a performance is over: nothing new can begin, and what has begun has died away."""

import math
from collections.abc import Iterable

from synthaudio.engine.buses import Block

LONGEST_TAIL = 60  # seconds after the last voice
_SILENT = 1e-6
_STILLNESS = 0.05  # seconds: more than a cycle of anything audible


class Tail:
    """`memory` is the seconds for which silence may hide sound that effects have still to give."""

    def __init__(self, rate: int, memory: float) -> None:
        self._rate, self._memory = rate, memory
        self._last_voice = 0.0
        self.cap = math.inf  # the frame at which to give up
        self.capped = False  # whether it was still sounding then
        self.cut_short = False  # the same, of this or of any preset that it has played
        self.over = False
        self._quiet_since = -1

    def listen(self, frame: int, last_voice: float, voices: bool, blocks: Iterable[Block]) -> None:
        """Take the blocks that end at `frame`. A voice that never ends is not the last."""
        self._last_voice = max(self._last_voice, min(last_voice, frame))
        self.cap = self._last_voice + LONGEST_TAIL * self._rate
        if (
            voices
            or self._quiet_since < 0
            or any(b is not None and abs(b).max() > _SILENT for b in blocks)
        ):
            self._quiet_since = frame
        quiet = (frame - self._quiet_since) / self._rate
        self.capped |= frame >= self.cap and quiet < _STILLNESS
        self.cut_short |= self.capped
        self.over = frame >= self.cap or quiet >= self._memory + _STILLNESS
