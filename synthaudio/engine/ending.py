"""Finding out, as it plays, when a piece has been through once."""

from functools import partial

from synthaudio.engine.agenda import Action, Agenda, Rank


class Ending:
    """Calls `end` once all that it waits for has arrived. Without one, it never ends anything."""

    def __init__(self, agenda: Agenda, end: Action | None) -> None:
        self._agenda, self._end = agenda, end
        self._awaited: set[object] = set()
        self._look()

    @property
    def due(self) -> bool:
        return self._end is not None and not self._awaited

    def wait_for(self, *things: object) -> None:
        self._awaited.update(things)

    def wait_until(self, frame: int) -> None:
        if self._end and frame not in self._awaited:
            self.wait_for(frame)
            self._agenda.add(frame, Rank.STOP, partial(self.arrive, frame))

    def arrive(self, *things: object) -> None:
        self._awaited.difference_update(things)
        self._look()

    def _look(self) -> None:
        """Not at once: a command on this same frame may yet give it more to wait for."""
        if self.due:
            self._agenda.add(self._agenda.frame, Rank.END, self._end_if_due)

    def _end_if_due(self) -> None:
        if self._end and self.due:
            self._end()
