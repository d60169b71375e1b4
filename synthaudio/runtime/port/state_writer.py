"""A snapshot is written here as the row that `saving.py` describes."""

from synthaudio.compiler.subset.library import Doubles, Wide
from synthaudio.runtime.core.time import BarBeat, Beats, Meter, Ticks
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.port import wire
from synthaudio.runtime.port.saving import MOST_CHANGES, MOST_COMING, Checksums
from synthaudio.runtime.snapshot import FIRST_FADER, Coming, Cursor, Due, Grid, Snapshot, Tempos


class StateWriter:
    """A state writer fills the same row afresh from each snapshot."""

    _names: Checksums
    _row: Doubles
    _at: int
    _changes: int

    def __init__(self, names: Checksums, row: Doubles) -> None:
        self._names, self._row, self._at, self._changes = names, row, 0, 0

    def write(self, snapshot: Snapshot, volume: float) -> None:
        names, self._at, self._changes = self._names, 1, 0
        self._put(volume)
        if self._flag(snapshot.scene != NONE):
            self._put(names.scenes.item(snapshot.scene))
        for progress in snapshot.timeline, snapshot.scene_timeline:
            self._put(progress.seconds)
            self._time(progress.first_beat)
            self._changed(progress.params, snapshot.params)
        self._put(count := min(len(snapshot.coming), MOST_COMING))
        for index in range(count):
            self._coming(snapshot.coming[index])
        self._ticks(snapshot.position)
        self._bars_and_tempos(snapshot.grid, snapshot.tempos)
        self._put(len(names.tracks))
        for index, cursor in enumerate(snapshot.cursors):
            self._put(names.tracks.item(index))
            self._cursor(cursor, snapshot.params)
        for _ in range(2):  # as `params` and as `levels`, each of which knows only its own names
            self._table(names.params, snapshot.params)
        self._table(names.layers, snapshot.faders)
        self._table(names.layers, snapshot.volumes)
        for index in range(FIRST_FADER):
            self._flag(snapshot.kept[index])
        self._kept(names.layers, snapshot.kept, FIRST_FADER)
        self._kept(names.params, snapshot.kept, FIRST_FADER + len(names.layers))
        self._row[0] = self._at

    def _coming(self, coming: Coming) -> None:
        self._put(self._names.scenes.item(coming.scene))
        if isinstance(fade := coming.fade, Beats):
            self._put_pair(wire.BARS if fade.are_bars else wire.BEATS, fade.number)
        else:
            self._put_pair(wire.SECONDS, fade)
        self._due(coming.due)
        self._put_pair(int(coming.wait), int(coming.asker))

    def _bars_and_tempos(self, grid: Grid, tempos: Tempos) -> None:
        self._meter(grid.meter)
        self._ticks(grid.bar_line)
        self._put_pair(grid.first_bar, grid.phrase_bar)
        self._meter(grid.old_meter)
        self._flag(tempos.next_meter is not None)
        if meter := tempos.next_meter:
            self._meter(meter)
        self._put(tempos.goal)
        if self._flag(tempos.end != 0):
            self._put(tempos.first)
            self._ticks(tempos.start)
            self._ticks(tempos.end)
        self._put(tempos.usual)

    def _cursor(self, cursor: Cursor, params: list[float]) -> None:
        for ticks in cursor.origin, cursor.start, cursor.next_step, cursor.next_start:
            self._ticks(ticks)
        self._put_pair(cursor.passes, cursor.notes)
        self._flag(cursor.is_off_grid)
        self._meter(cursor.meter)
        self._changed(cursor.params, params)
        self._flag(cursor.entry is not None)
        if (entry := cursor.entry) is not None:
            self._due(entry)

    def _changed(self, then: list[float], now: list[float]) -> None:
        """Write the params whose values differ from the present ones, after a count of them."""
        count_at = self._at
        self._put(0)
        for index in range(min(len(then), len(self._names.params))):
            if then[index] != now[index] and self._changes < MOST_CHANGES:
                self._put_pair(self._names.params.item(index), then[index])
                self._changes += 1
        self._row[count_at] = (self._at - count_at) // 2

    def _kept(self, names: Doubles, kept: list[bool], first: int) -> None:
        count_at = self._at
        self._put(0)
        for index in range(len(names)):
            if kept[first + index]:
                self._put(names.item(index))
        self._row[count_at] = self._at - count_at - 1

    def _table(self, names: Doubles, values: list[float]) -> None:
        self._put(len(names))
        for index in range(len(names)):
            self._put_pair(names.item(index), values[index])

    def _due(self, due: Due) -> None:
        self._flag(isinstance(due, BarBeat))
        if isinstance(due, BarBeat):
            self._time(due)
            self._put_pair(0, 0)
        elif isinstance(due, Ticks):
            self._put(1)
            self._ticks(due.position)
            self._put(0)
        else:
            self._put_pair(0, 1)
            self._put(due)

    def _time(self, time: BarBeat) -> None:
        self._put(max(time.bar, 1))
        self._ticks(time.beats)

    def _meter(self, meter: Meter) -> None:
        self._put_pair(meter.beats, meter.halvings)

    def _ticks(self, ticks: Wide) -> None:
        for shift in range(96, -1, -32):
            self._put(int(max(ticks, 0) >> shift & 0xFFFFFFFF))

    def _flag(self, is_set: bool) -> bool:
        self._put(float(is_set))
        return is_set

    def _put_pair(self, first: float, second: float) -> None:
        self._put(first)
        self._put(second)

    def _put(self, number: float) -> None:
        self._row[self._at] = number
        self._at += 1
