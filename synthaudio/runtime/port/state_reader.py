"""A snapshot is read here from the row that `saving.py` describes."""

import math

from synthaudio.compiler.subset.library import Doubles, Wide
from synthaudio.runtime.core.time import BarBeat, Meter, Ticks
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.port import wire
from synthaudio.runtime.port.saving import SCENE, Checksums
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


class StateReader:
    """A state reader passes over names that the preset lacks. A snapshot lasts until the next."""

    _names: Checksums
    _row: Doubles
    _at: int
    _coming: list[Coming]
    _cursors: list[Cursor]
    _params: list[list[float]]  # the params of each track, the two timelines, and the present
    _faders: list[float]
    _volumes: list[float]
    _kept: list[bool]

    def __init__(self, names: Checksums) -> None:
        self._names, params, layers = names, len(names.params), len(names.layers)
        self._coming = []
        self._cursors = []
        self._params = [[0.0 for _ in range(params)] for _ in range(len(names.tracks) + 3)]
        self._faders = [0.0 for _ in range(layers)]
        self._volumes = [0.0 for _ in range(layers)]
        self._kept = [False for _ in range(FIRST_FADER + layers + params)]

    def read(self, row: Doubles) -> Snapshot:
        self._row, self._at, names = row, SCENE, self._names
        scene, tracks = self._name(names.scenes) if self._next() else NONE, len(names.tracks)
        timeline, scene_timeline = self._progress(tracks), self._progress(tracks + 1)
        self._read_coming()
        position, meter, line = self._ticks(), self._meter(), self._ticks()
        grid = Grid(meter, line, self._whole(), self._whole(), self._meter())
        tempos = self._tempos()
        self._read_cursors(max(position - (position - line) % meter.bar, line), meter)
        params = self._table(names.params, self._params[tracks + 2], math.nan)
        self._add(names.params, params)
        faders = self._table(names.layers, self._faders, 1.0)
        volumes = self._table(names.layers, self._volumes, 1.0)
        self._read_kept()
        return Snapshot(
            position, timeline, grid, tempos, scene, scene_timeline, self._coming, self._cursors,
            params, faders, volumes, self._kept,
        )  # fmt: skip

    def _progress(self, index: int) -> Progress:
        seconds, began, params = self._next(), self._time(), self._params[index]
        return Progress(seconds, began, self._table(self._names.params, params, math.nan))

    def _read_coming(self) -> None:
        self._coming.clear()
        for _ in range(self._whole()):
            scene, fade = self._name(self._names.scenes), wire.length_in(self._row, self._at)
            self._at += 2
            coming = Coming(scene, fade, self._due(), self._wait(), self._asker())
            if scene != NONE:
                self._coming.append(coming)

    def _wait(self) -> Wait:
        number = self._whole()
        for wait in Wait.QUANTUM, Wait.TRANSITION, Wait.BRIDGE:
            if wait == number:
                return wait
        return Wait.TIME

    def _asker(self) -> Asker:
        number = self._whole()
        for asker in Asker.TIMELINE, Asker.SCENE:
            if asker == number:
                return asker
        return Asker.GAME

    def _tempos(self) -> Tempos:
        next_meter = self._meter() if self._next() else None
        goal = self._next()
        if self._next():
            return Tempos(
                self._next(), goal, self._ticks(), self._ticks(), self._next(), next_meter
            )
        return Tempos(goal, goal, 0, 0, self._next(), next_meter)

    def _read_cursors(self, bar_line: Wide, present: Meter) -> None:
        names = self._names
        scratch = self._params[len(names.tracks) + 2]  # for a track that the preset has lost
        self._cursors.clear()
        for index in range(len(names.tracks)):
            params = _filled(self._params[index], math.nan)
            self._cursors.append(Cursor(bar_line, bar_line, 0, 0, False, present, params, None))
        for _ in range(self._whole()):
            index, origin, start = self._name(names.tracks), self._ticks(), self._ticks()
            step, swung, passes, notes = self._ticks(), self._ticks(), self._whole(), self._whole()
            is_off_grid, meter = self._next() != 0, self._meter()
            params = self._add(names.params, scratch if index == NONE else self._params[index])
            entry: Due | None = None
            if self._next():
                entry = self._due()
            if index != NONE:
                self._cursors[index] = Cursor(
                    origin, start, passes, notes, is_off_grid, meter, params, entry, step, swung
                )

    def _read_kept(self) -> None:
        for index in range(len(self._kept)):
            self._kept[index] = index < FIRST_FADER and self._next() != 0
        first = FIRST_FADER
        for names in self._names.layers, self._names.params:
            for _ in range(self._whole()):
                if (index := self._name(names)) != NONE:
                    self._kept[first + index] = True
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
