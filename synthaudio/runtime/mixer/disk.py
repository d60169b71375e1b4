"""The runtime never reads a file. It orders chunks of one, which another thread fills."""

import numpy as np

from synthaudio.compiler.subset.library import Atomic, Floats, Region, exported
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.core.ring import Ring

CHUNK = 2**14  # frames
AHEAD = 6  # chunks that each stream keeps on order: two seconds at 48 kHz
MOST_CHUNKS = 80 * (AHEAD + 1)  # for as many streams as may play, and some that are fading out
ORDERED, READY, FAILED = 0, 1, 2


class Chunk:
    """A chunk is a stretch of a file. While it is `ORDERED`, the filling thread owns it."""

    file: int
    first: int  # as played, so it goes on counting through a loop
    samples: Floats  # the left side, and then the right
    status: Atomic

    def __init__(self) -> None:
        self.samples = np.empty(2 * CHUNK, np.float32)

    @exported
    def deliver(self, is_read: bool) -> None:
        self.status = READY if is_read else FAILED


class Disk:
    """The disk is a queue of orders for chunks, and a pool of chunks to fill them with."""

    lead: int  # the fewest frames that a stream has had in hand since `take_lead`
    _orders: Ring[Chunk]
    _spare: list[Chunk]
    _made: int
    _region: Region

    def __init__(self, region: Region) -> None:
        self._orders, self._region, self._made = Ring[Chunk](MOST_CHUNKS), region, 0
        self.lead = NEVER
        self._spare = []

    def order(self, file: int, first: int) -> Chunk | None:
        if chunk := self._idle_chunk():
            chunk.file, chunk.first, chunk.status = file, first, ORDERED
            self._orders.push(chunk)
        return chunk

    def _idle_chunk(self) -> Chunk | None:
        for index, chunk in enumerate(self._spare):
            if chunk.status != ORDERED:
                return self._spare.pop(index)
        if self._made == MOST_CHUNKS:
            return None
        self._made += 1
        with self._region:
            return Chunk()

    def give_back(self, chunk: Chunk) -> None:
        self._spare.append(chunk)

    @exported
    def next_order(self) -> Chunk | None:
        return self._orders.pop()

    @exported
    def take_lead(self) -> int:
        """Return the fewest frames that any stream has had in hand since the last call."""
        lead, self.lead = self.lead, NEVER
        return lead
