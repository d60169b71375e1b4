"""Swing delays the offbeats of a grid, and leaves other notes where they are written."""

from fractions import Fraction
from typing import NamedTuple

from synthaudio.music.clock import Clock


class Swing(NamedTuple):
    """Swing makes every second `step` late by `share` of a step. Positions are quarter notes.

    Steps count from each bar line, or from `origin` for a track that was begun between two steps.
    """

    clock: Clock
    origin: Fraction | None
    step: Fraction
    share: Fraction

    def moved(self, position: Fraction, after: Fraction) -> Fraction:
        """Return where something written at `position` sounds, which is never before `after`."""
        if self.origin is None:
            offset = self.clock.in_bar(position)
            left = self.clock.meter.bar - offset  # an odd bar cuts its last pair of steps short
        else:
            offset, left = position - self.origin, self.step
        past = offset % (2 * self.step) - self.step
        # What a late offbeat has overtaken is squeezed into the time that is left of its pair.
        if past == 0 or (past > 0 and position <= after):
            position += min(self.step - past, left) * self.share
        return max(position, after)

    def is_tuplet(self, length: Fraction) -> bool:
        """Tell whether notes of this length cut across the grid, as triplets do."""
        return (length / self.step).denominator.bit_count() > 1
