"""A piece that has no set length ends when each of its parts has been through once."""

from synthaudio.runtime.core.table import Table
from synthaudio.runtime.sequencer.event_queue import NOBODY, End, EventQueue, Finished, Rank


class Ending:
    """This waits for tracks, timelines and fades. Unless `is_wanted`, it never ends anything."""

    _queue: EventQueue
    _is_wanted: bool
    _awaited: Table[bool]  # by owner
    _fades: int

    def __init__(self, queue: EventQueue, is_wanted: bool) -> None:
        self._queue, self._is_wanted = queue, is_wanted
        self._awaited, self._fades = Table[bool](), 0
        self._look()

    @property
    def is_due(self) -> bool:
        return self._is_wanted and not self._awaited.keys and not self._fades

    def wait_for(self, owner: int) -> None:
        self._awaited.put(owner, True)

    def wait_for_fade(self, until: int) -> None:
        if self._is_wanted:
            self._fades += 1
            self._queue.add(until, Rank.STOP, Finished(NOBODY))

    def finish(self, owner: int) -> None:
        self._fades -= owner == NOBODY
        self._awaited.pop(owner)
        self._look()

    def _look(self) -> None:
        """The end does not come at once, as a command on this same frame may yet put it off."""
        if self.is_due:
            self._queue.add(self._queue.frame, Rank.END, End(only_if_due=True))
