"""A new version of a piece is brought here to the place that the old one has reached."""

from collections.abc import Callable

from synthaudio.runtime.core.time import BarBeat
from synthaudio.runtime.engine import Engine

RUN_UP = 0.75  # seconds that are rendered unheard, so that notes and reverbs are under way
_STRIDE = 5  # seconds that are skipped at a time, between which the tempo is looked at again
_BLOCK = 1024  # frames


def catch_up(new: Engine, rate: int, place: Callable[[], BarBeat]) -> None:
    """Bring an engine to within a block of a `place` that is moving on.

    Only the sequencer goes through what came before, and makes no sound until the run-up.
    """

    def behind() -> int:
        return new.frame_of(place()) - new.frame

    run_up = round(RUN_UP * rate)
    while (frames := behind() - run_up) > 0:
        new.skip(new.frame + min(frames, _STRIDE * rate), new.frame + frames)
        if frames <= _STRIDE * rate:
            break
    while _BLOCK < behind() < 4 * run_up:  # one that is too heavy to catch up loses its place
        new.render_block(_BLOCK)
