"""A fader is a gain that follows ramps, each in force from its own frame."""

from collections import deque

from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.mixer.blocks import Block


class Fader:
    """A fader scales blocks by a gain that may be moving."""

    _ramp: Ramp
    _moves: deque[tuple[int, Ramp]]

    def __init__(self, value: float) -> None:
        self._ramp = Ramp(value)
        self._moves = deque()

    def move(self, frame: int, ramp: Ramp) -> None:
        """Follow a ramp from that frame of the next block on."""
        self._moves.append((frame, ramp))

    def fade(self, value: float, frame: int, until: int) -> None:
        """Fade from the present gain to a value. Unlike `move`, this is only for between blocks."""
        self._ramp = self._ramp.toward(value, frame, until)

    def is_shut(self, frame: int) -> bool:
        return self._ramp.to == 0 and self._ramp.until <= frame

    def apply(self, block: Block) -> None:
        if not self._moves and self._ramp.until <= block.start:
            block.scale(self._ramp.to, self._ramp.to)
            return
        start = block.start
        while self._moves:
            frame, ramp = self._moves.popleft()
            self._apply_ramp(block, start, start := max(start, frame))
            self._ramp = ramp
        self._apply_ramp(block, start, block.end)

    def _apply_ramp(self, block: Block, start: int, end: int) -> None:
        if block.is_silent:
            return
        ramp, left, right = self._ramp, block.side(0), block.side(1)
        first, last = start - block.start, end - block.start
        rests = min(max(ramp.until - block.start, first), last)
        for index in range(first, rests):
            gain = ramp.at(block.start + index)
            left[index], right[index] = left.item(index) * gain, right.item(index) * gain
        left[rests:last] *= ramp.to
        right[rests:last] *= ramp.to
