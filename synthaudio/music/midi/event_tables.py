"""Event tables are numpy structured arrays, so that all of a large MIDI file is handled at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any]
EventTable = NDArray[np.void]


def table(**columns: Column) -> EventTable:
    types = [(name, column.dtype) for name, column in columns.items()]
    rows = np.empty(len(next(iter(columns.values()))), types)
    for name, column in columns.items():
        rows[name] = column
    return rows


def ordered(rows: EventTable, *columns: str) -> EventTable:
    """Return the rows sorted by the first column, then the next. Ties keep their order."""
    return rows.take(np.lexsort([rows[name] for name in reversed(columns)]))


class Runs:
    """A run is a group of consecutive rows in which the given columns do not change."""

    def __init__(self, *columns: Column) -> None:
        self._rows = np.arange(len(columns[0]))
        self._begins = self._rows == 0
        for column in columns:
            self._begins[1:] |= column[1:] != column[:-1]
        self.starts = np.flatnonzero(self._begins)
        self.stops = np.append(self.starts, len(self._rows))[1:]
        self.number = np.cumsum(self._begins) - 1  # each row's run

    def held(self, sets: Column, values: Column, initial: float | Column) -> Column:
        """Return, for each row, the value of the latest row in its run that `sets` one."""
        latest = np.maximum.accumulate(self._rows * (sets | self._begins))
        return np.where(sets, values, initial)[latest]

    def before(self, values: Column, initial: float) -> Column:
        """Return, for each row, the value of the row before it in its run."""
        return np.where(self._begins, initial, np.roll(values, 1))

    def following(self, wanted: Column) -> Column:
        """Return, for each row, the next wanted row in its run, or else the run's stop."""
        found = np.append(np.flatnonzero(wanted), len(wanted))
        rows: Column = np.minimum(found[np.cumsum(wanted)], self.stops[self.number])
        return rows

    def split(self, rows: EventTable) -> list[EventTable]:
        return [rows[start:stop] for start, stop in zip(self.starts, self.stops, strict=True)]
