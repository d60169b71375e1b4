"""Swing delays the offbeats of a grid, and leaves other notes where they are written."""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Wide
from synthaudio.runtime.core.time import share_of
from synthaudio.runtime.sequencer.clock import Clock


class Swing(NamedTuple):
    """Swing makes every second `step` late by `share` of a step.

    Steps count from each bar line, or from `origin` for a track that was begun between two steps.
    """

    clock: Clock
    origin: Wide | None
    step: Wide
    share: Wide

    def moved(self, position: Wide, after: Wide) -> Wide:
        """Return where something written at `position` sounds, which is never before `after`."""
        if self.origin is None:
            offset = self.clock.in_bar(position)
            left = self.clock.meter.bar - offset  # an odd bar cuts its last pair of steps short
        else:
            offset, left = position - self.origin, self.step
        past = offset % (2 * self.step) - self.step
        # What a late offbeat has overtaken is squeezed into the time that is left of its pair.
        if past == 0 or (past > 0 and position <= after):
            position += share_of(min(self.step - past, left), self.share)
        return max(position, after)
