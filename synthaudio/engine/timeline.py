"""A timeline as it plays."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from synthaudio.dsp.graph.node import current
from synthaudio.engine.agenda import Moment, Rank
from synthaudio.engine.desk import Desk
from synthaudio.music.clock import BarBeat
from synthaudio.preset.commands import Command

_Entry = tuple[float, int, Moment, Command]  # its time as a number to sort by, and its index


class Timeline:
    """Counts from now. `through` is called with it as its last entry is reached.

    Entries wait in queues whose order no change of tempo or meter can upset: one for seconds, and
    one for each beat of the bar. Only the head of each is on the agenda, so such changes are cheap.
    """

    def __init__(
        self,
        commands: Sequence[Command],
        desk: Desk,
        rank: Rank,
        obey: Callable[[Command], None],
        through: Callable[["Timeline"], None],
    ) -> None:
        self._desk, self._rank, self._obey, self._through = desk, rank, obey, through
        self.left = len(commands)
        desk.tally(self.left // 100)
        queues = _queues(commands, desk)
        self.last_moments = [queue[0][2] for queue in queues]
        for queue in queues:
            self._offer(queue)

    def _offer(self, queue: list[_Entry]) -> None:
        _, index, moment, _ = queue[-1]
        self._desk.agenda.add(moment, self._rank, partial(self._take, queue), self, index)

    def _take(self, queue: list[_Entry]) -> None:
        self._desk.tally()
        command = queue.pop()[3]
        self.left -= 1
        if queue:  # first, so that a change of scene can cancel it
            self._offer(queue)
        elif not self.left:
            self._through(self)
        self._obey(command)


def _queues(commands: Sequence[Command], desk: Desk) -> list[list[_Entry]]:
    """Each with its latest entry first."""
    now, params = desk.agenda.frame, desk.params()
    bar, beat = desk.clock.bar_beat(desk.agenda.position)
    bars, beats = bar - 1, beat - 1
    shifted = bool(bars or beats)
    queues = defaultdict[int, list[_Entry]](list)
    for index, command in enumerate(commands):
        if isinstance(at := current(command, "at", params), BarBeat):
            at = BarBeat(at.bar + bars, at.beat + beats) if shifted else at
            top, bottom = at.beat.as_integer_ratio()
            queues[top // bottom].append((at.bar + top / bottom, index, at, command))
        else:
            frame = now + desk.frames(at)
            queues[0].append((frame, index, frame, command))
    return [sorted(queue, reverse=True) for queue in queues.values()]
