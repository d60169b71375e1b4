"""This module decides when a performance ends, and lets go of its notes when it does."""

import math

from synthaudio.runtime.core.ramp import NEVER
from synthaudio.runtime.core.table import Table
from synthaudio.runtime.core.time import ONE, QUARTER, BarBeat, Moment, exact, is_held, share_of
from synthaudio.runtime.sequencer.event_queue import NOBODY, OUTER_PRESET, End, Finished, Rank
from synthaudio.runtime.sequencer.plays import Plays
from synthaudio.runtime.sequencer.transport import Transport


class Ending:
    """An ending stops a piece at its set length, or else once each part has been through once.

    The parts are tracks, timelines and fades. An endless or held piece ends only when released.
    """

    stop: Moment | None  # the end of a set length
    frame: int  # from which nothing new begins, or NEVER until that has come
    _plays_once: bool
    _awaited: Table[bool]  # by owner
    _fades: int
    _transport: Transport
    _plays: Plays

    def __init__(self, transport: Transport, plays: Plays) -> None:
        self._transport, self._plays, opening = transport, plays, transport.opening
        self.frame, self._awaited, self._fades = NEVER, Table[bool](), 0
        self.stop = None if opening.is_endless else _stop_of(transport)
        if self.stop is not None:
            transport.queue.add(self.stop, Rank.STOP, End())
        is_held_music = len(transport.score.tracks) > 0 and is_held(opening.gate)
        self._plays_once = not opening.is_endless and not is_held_music and self.stop is None
        self._queue_end_if_due()

    @property
    def is_due(self) -> bool:
        return self._plays_once and not self._awaited.keys and not self._fades

    @property
    def allows_loops(self) -> bool:
        """Tell whether a timeline may jump back, which it may if something else ends the piece."""
        opening = self._transport.opening
        return opening.is_endless or is_held(opening.gate) or isinstance(self.stop, int)

    def wait_for(self, owner: int) -> None:
        self._awaited.put(owner, True)

    def wait_for_fade(self, until: int) -> None:
        if self._plays_once:
            self._fades += 1
            self._transport.queue.add(until, Rank.STOP, Finished(NOBODY))

    def finish(self, owner: int) -> None:
        """Stop waiting for a track or a timeline, or for one fade if the owner is `NOBODY`."""
        self._fades -= owner == NOBODY
        self._awaited.pop(owner)
        self._queue_end_if_due()

    def _queue_end_if_due(self) -> None:
        # It does not end at once, as a command on this same frame may yet put that off.
        if self.is_due:
            self._transport.queue.add(self._transport.frame, Rank.END, End(only_if_due=True))

    def release_at(self, frame: int) -> None:
        """End the piece at that frame, and close every gate."""
        self._transport.queue.add(frame, Rank.END, End(closes_all_gates=True), OUTER_PRESET)

    def end_now(self, closes_all_gates: bool) -> None:
        """Begin nothing more, and release held notes unless the outer preset is holding them."""
        transport, plays = self._transport, self._plays
        transport.queue.cancel_all_but(OUTER_PRESET)
        if closes_all_gates or not is_held(plays.gate):
            transport.gates.release_all(transport.frame, only_held=not closes_all_gates)
            for playing in plays.nested.values:
                if closes_all_gates or playing.is_held:
                    plays.release(playing)
            self.frame = min(self.frame, transport.frame)


def _stop_of(transport: Transport) -> Moment | None:
    """Return the end of a performance that has a set length."""
    score, opening, params = transport.score, transport.opening, transport.params
    duration, bars = params.optional(opening.length.duration), params.optional(opening.length.bars)
    if opening.gate is not None and (score.tracks or score.lone_play):
        duration, bars = opening.gate if opening.gate < math.inf else None, None
    if bars is not None:
        whole, part = divmod(exact(bars), ONE)
        return BarBeat(1 + int(whole), share_of(score.meter.beats * QUARTER, part))
    return None if duration is None else opening.origin + max(1, transport.clock.frames(duration))
