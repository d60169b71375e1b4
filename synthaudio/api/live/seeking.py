"""An engine is brought here to a time in its piece, or to the place that another has reached."""

from collections.abc import Callable

from synthaudio.plan.streams import keep_up
from synthaudio.preset.options import LONGEST_RENDER
from synthaudio.runtime.commands import Mark, Request
from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.core.time import BarBeat
from synthaudio.runtime.cues import EventKind
from synthaudio.runtime.engine import Engine
from synthaudio.schema.errors import PresetError

RUN_UP = 0.75  # seconds that are rendered unheard, so that notes and reverbs are under way
LONG_RUN_UP = 20  # the same, when nothing is playing on meanwhile
_STRIDE = 5  # seconds that are skipped at a time, between which the tempo is looked at again
_BLOCK = 1024  # frames
_ARRIVAL = 2**40  # a number that none of a preset's own marks has


def frame_at(scout: Engine, rate: int, time: BarBeat) -> int:
    """Return the frame of a bar and beat, by running a spare engine there without sound.

    Only the sequencer knows how tempo and meter change on the way, so it is asked for a mark.
    """
    scout.submit(Request(Mark(_ARRIVAL), time, 0), False)
    while scout.frame <= LONGEST_RENDER * rate:
        scout.skip(scout.frame + _STRIDE * rate, NEVER + 1)
        for event in iter(scout.next_event, None):
            if event.kind == EventKind.MARK and event.name == _ARRIVAL:
                return event.frame
        if scout.performance.sequencer.ending.frame != NEVER:  # so the tempo holds from here
            if (frame := scout.frame_of(time)) <= LONGEST_RENDER * rate:
                return frame
            break
    raise PresetError(f"that is more than {LONGEST_RENDER // 3600} hours into the piece")


def seek(engine: Engine, rate: int, frame: int) -> None:
    """Bring a new engine to exactly this frame. Raises `PresetError` if its sound ends sooner."""
    heard_from = frame - LONG_RUN_UP * rate
    while engine.frame < heard_from:
        engine.skip(min(engine.frame + _STRIDE * rate, heard_from), heard_from)
    while engine.frame < frame:
        keep_up(engine)
        engine.render_block(min(_BLOCK, frame - engine.frame))
        if engine.performance.tail.is_over:
            raise PresetError("the sound has ended by then")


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
        keep_up(new)
        new.render_block(_BLOCK)
