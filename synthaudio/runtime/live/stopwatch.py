"""The audio thread and the game tell the time by the same clock of the system."""

from dataclasses import dataclass

import numpy as np

from synthaudio.compiler.subset.library import Foreign, Words, address


@dataclass(eq=False)
class SystemClock:
    """This describes the system's monotonic clock.

    `read` is a C function that writes one or two counts to an address. If there is a `clock_id`,
    that is its first argument.
    """

    read: Foreign
    clock_id: int | None
    seconds_per_count: tuple[float, float]


class Stopwatch:
    """A stopwatch reads the system's clock in seconds. Each thread needs one of its own."""

    _clock: SystemClock
    _counts: Words

    def __init__(self, clock: SystemClock) -> None:
        self._clock, self._counts = clock, np.zeros(2, np.int64)

    def seconds(self) -> float:
        clock, counts = self._clock, self._counts
        if clock.clock_id is None:
            clock.read(address(counts))
        else:
            clock.read(clock.clock_id, address(counts))
        first, second = clock.seconds_per_count
        return counts.item(0) * first + counts.item(1) * second
