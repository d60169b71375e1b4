"""Judging what a virtual device recorded. Underflow flags miss gaps; the samples do not."""

from typing import NamedTuple

import numpy as np
from scipy.signal import correlate
from support import RATE, difference_db

SHORTEST_GAP = 8  # frames. A device that runs dry plays exact zeros, which a reverb never does


def stretches(recording):
    """The unbroken runs of sound, as (first frame, end). There is a gap between each two."""
    sounding = np.flatnonzero(recording.any(axis=1))
    breaks = np.flatnonzero(np.diff(sounding) > SHORTEST_GAP)
    starts, ends = sounding[np.r_[0, breaks + 1]], sounding[np.r_[breaks, -1]] + 1
    return list(zip(starts.tolist(), ends.tolist(), strict=True))


class Match(NamedTuple):
    difference_db: float
    seconds: float


def match(recording, render):
    """The worst difference between a render and each stretch of a recording, once aligned.

    The last 20 ms of each are left out: at a close they hold its fade.
    """
    worst, frames = -np.inf, 0
    for start, end in stretches(recording):
        stretch = recording[start : max(start, end - RATE // 50)]
        if len(stretch) >= RATE // 10:
            at = _find(stretch[: 2 * RATE, 0].astype(float), render[:, 0].astype(float))
            worst = max(worst, difference_db(stretch, render[at : at + len(stretch)]))
            frames += len(stretch)
    return Match(worst, frames / RATE)


def _find(part, whole):
    """The offset with the least squared error."""
    energy = np.r_[0, np.cumsum(whole**2)]
    under = energy[len(part) :] - energy[: -len(part)]
    return int(np.argmin(under - 2 * correlate(whole, part, "valid", "fft")))
