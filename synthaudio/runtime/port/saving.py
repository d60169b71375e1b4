"""An exported player gives and takes a saved state as a row of float64s. This is version 1 of it.

The row's length comes first, and then what `targets/state_layout.py` describes. Names are
checksums, so that a state outlives changes to its preset.
"""

import math
from dataclasses import dataclass

from synthaudio.compiler.subset.library import Doubles, Wide
from synthaudio.runtime.core.time import BarBeat, Beats, Meter, Ticks
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.port import wire
from synthaudio.runtime.snapshot import (
    FIRST_FADER,
    Asker,
    Coming,
    Cursor,
    Due,
    Grid,
    Progress,
    Snapshot,
    Tempos,
    Wait,
)

SCENE = 2  # the slot of the flag that leads it
_MOST_COMING = 64
_MOST_CHANGES = 4096  # params that have moved since a track or a timeline read them


@dataclass(eq=False)
class Checksums:
    scenes: Doubles
    params: Doubles
    layers: Doubles
    tracks: Doubles

    def length(self) -> int:
        """Return the most slots that a state may take."""
        params, tracks = len(self.params), len(self.tracks)
        changes = min((tracks + 2) * params, _MOST_CHANGES)
        return 64 + 13 * _MOST_COMING + 5 * (params + len(self.layers)) + 32 * tracks + 2 * changes


class Writer:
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
        self._put(count := min(len(snapshot.coming), _MOST_COMING))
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
            self._flag(snapshot.wishes[index])
        self._kept(names.layers, snapshot.wishes, FIRST_FADER)
        self._kept(names.params, snapshot.wishes, FIRST_FADER + len(names.layers))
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
        count_at = self._at
        self._put(0)
        for index in range(min(len(then), len(self._names.params))):
            if then[index] != now[index] and self._changes < _MOST_CHANGES:
                self._put_pair(self._names.params.item(index), then[index])
                self._changes += 1
        self._row[count_at] = (self._at - count_at) // 2

    def _kept(self, names: Doubles, wishes: list[bool], first: int) -> None:
        count_at = self._at
        self._put(0)
        for index in range(len(names)):
            if wishes[first + index]:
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


class Reader:
    """A snapshot that it returns lasts until the next. What the preset lacks is passed over."""

    _names: Checksums
    _row: Doubles
    _at: int
    _coming: list[Coming]
    _cursors: list[Cursor]
    _readings: list[list[float]]  # the params of each track, the two timelines, and the present
    _faders: list[float]
    _volumes: list[float]
    _wishes: list[bool]

    def __init__(self, names: Checksums) -> None:
        self._names, params, layers = names, len(names.params), len(names.layers)
        self._coming = []
        self._cursors = []
        self._readings = [[0.0 for _ in range(params)] for _ in range(len(names.tracks) + 3)]
        self._faders = [0.0 for _ in range(layers)]
        self._volumes = [0.0 for _ in range(layers)]
        self._wishes = [False for _ in range(FIRST_FADER + layers + params)]

    def read(self, row: Doubles) -> Snapshot:
        self._row, self._at, names = row, SCENE, self._names
        scene, tracks = self._name(names.scenes) if self._next() else NONE, len(names.tracks)
        timeline, scene_timeline = self._progress(tracks), self._progress(tracks + 1)
        self._read_coming()
        position, meter, line = self._ticks(), self._meter(), self._ticks()
        grid = Grid(meter, line, self._whole(), self._whole(), self._meter())
        tempos = self._tempos()
        self._read_cursors(max(position - (position - line) % meter.bar, line), meter)
        params = self._table(names.params, self._readings[tracks + 2], math.nan)
        self._add(names.params, params)
        faders = self._table(names.layers, self._faders, 1.0)
        volumes = self._table(names.layers, self._volumes, 1.0)
        self._read_wishes()
        return Snapshot(
            position, timeline, grid, tempos, scene, scene_timeline, self._coming, self._cursors,
            params, faders, volumes, self._wishes,
        )  # fmt: skip

    def _progress(self, reading: int) -> Progress:
        seconds, began, params = self._next(), self._time(), self._readings[reading]
        return Progress(seconds, began, self._table(self._names.params, params, math.nan))

    def _read_coming(self) -> None:
        self._coming.clear()
        for _ in range(self._whole()):
            scene, fade = self._name(self._names.scenes), wire.length_in(self._row, self._at)
            self._at += 2
            coming = Coming(scene, fade, self._due(), Wait.TIME, Asker.GAME)
            wait, asker = self._whole(), self._whole()
            for each_wait in Wait.QUANTUM, Wait.TRANSITION, Wait.BRIDGE:
                coming = coming._replace(wait=each_wait) if each_wait == wait else coming
            for each_asker in Asker.TIMELINE, Asker.SCENE:
                coming = coming._replace(asker=each_asker) if each_asker == asker else coming
            if scene != NONE:
                self._coming.append(coming)

    def _tempos(self) -> Tempos:
        next_meter = self._meter() if self._next() else None
        goal = self._next()
        if self._next():
            return Tempos(
                self._next(), goal, self._ticks(), self._ticks(), self._next(), next_meter
            )
        return Tempos(goal, goal, 0, 0, self._next(), next_meter)

    def _read_cursors(self, bar_line: Wide, present: Meter) -> None:
        names, none = self._names, self._readings[len(self._names.tracks) + 2]
        self._cursors.clear()
        for index in range(len(names.tracks)):
            params = _filled(self._readings[index], math.nan)
            self._cursors.append(Cursor(bar_line, bar_line, 0, 0, False, present, params, None))
        for _ in range(self._whole()):
            index, origin, start = self._name(names.tracks), self._ticks(), self._ticks()
            step, swung, passes, notes = self._ticks(), self._ticks(), self._whole(), self._whole()
            is_off_grid, meter = self._next() != 0, self._meter()
            params = self._add(names.params, none if index == NONE else self._readings[index])
            entry: Due | None = None
            if self._next():
                entry = self._due()
            if index != NONE:
                self._cursors[index] = Cursor(
                    origin, start, passes, notes, is_off_grid, meter, params, entry, step, swung
                )

    def _read_wishes(self) -> None:
        for index in range(len(self._wishes)):
            self._wishes[index] = index < FIRST_FADER and self._next() != 0
        first = FIRST_FADER
        for names in self._names.layers, self._names.params:
            for _ in range(self._whole()):
                if (index := self._name(names)) != NONE:
                    self._wishes[first + index] = True
            first += len(names)

    def _table(self, names: Doubles, values: list[float], usual: float) -> list[float]:
        return self._add(names, _filled(values, usual))

    def _add(self, names: Doubles, values: list[float]) -> list[float]:
        for _ in range(self._whole()):
            index, value = self._name(names), self._next()
            if index != NONE:
                values[index] = value
        return values

    def _due(self) -> Due:
        due: Due = 0.0
        if self._next():
            due = self._time()
        if self._next():
            due = Ticks(self._ticks())
        if self._next():
            due = self._next()
        return due

    def _name(self, names: Doubles) -> int:
        name = self._next()
        for index in range(len(names)):
            if names.item(index) == name:
                return index
        return NONE

    def _time(self) -> BarBeat:
        return BarBeat(self._whole(), self._ticks())

    def _meter(self) -> Meter:
        return Meter(self._whole(), self._whole())

    def _ticks(self) -> Wide:
        self._at += 4
        return wire.wide_in(self._row, self._at - 4, 4)

    def _whole(self) -> int:
        return int(self._next())

    def _next(self) -> float:
        self._at += 1
        return self._row.item(self._at - 1)


def _filled(values: list[float], value: float) -> list[float]:
    for index in range(len(values)):
        values[index] = value
    return values
