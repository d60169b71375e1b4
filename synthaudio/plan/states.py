"""A saved state is converted to the runtime's snapshot here, and back."""

import math
from collections.abc import Mapping
from fractions import Fraction
from itertools import compress
from typing import Any, TypeVar

from synthaudio.music import time as written
from synthaudio.plan.catalogue import Catalogue
from synthaudio.plan.times import beats_of, meter_of, ticks, written_meter
from synthaudio.preset import state as saved
from synthaudio.preset.state import ASKERS, VERSION, WAITS, State
from synthaudio.runtime.core.time import QUARTER, BarBeat, Beats, Ticks
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.snapshot import (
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

Data = dict[str, Any]
_Holder = TypeVar("_Holder", Cursor, Progress)


def copy_of(snapshot: Snapshot) -> Snapshot:
    """Return a snapshot whose lists are no longer the runtime's."""
    return snapshot._replace(
        timeline=_copy(snapshot.timeline),
        scene_timeline=_copy(snapshot.scene_timeline),
        coming=list(snapshot.coming),
        cursors=[_copy(cursor) for cursor in snapshot.cursors],
        params=list(snapshot.params),
        faders=list(snapshot.faders),
        volumes=list(snapshot.volumes),
        kept=list(snapshot.kept),
    )


def _copy(holder: _Holder) -> _Holder:
    return holder._replace(params=list(holder.params))


# From a snapshot to a state


def state_of(snapshot: Snapshot, names: Catalogue) -> Data:
    """Return a snapshot as plain data, with no levels and with the main volume at 1."""
    grid, tempos, scenes = snapshot.grid, snapshot.tempos, list(names.scenes)
    params = dict(zip(names.controls, snapshot.params, strict=False))
    cursors = zip(names.track_keys, snapshot.cursors, strict=True)
    ramp = {"tempo": tempos.first, "start": _fraction(tempos.start), "end": _fraction(tempos.end)}
    keeps_scene, keeps_tempo, *kept = snapshot.kept
    return _table(
        version=VERSION,
        preset=names.preset.name,
        timeline=_written_progress(snapshot.timeline, params),
        scene=None if snapshot.scene == NONE else scenes[snapshot.scene],
        scene_timeline=_written_progress(snapshot.scene_timeline, params),
        coming=[_written_coming(coming, scenes) for coming in snapshot.coming],
        position=_fraction(snapshot.position),
        meter=str(written_meter(grid.meter)),
        bar_line=_fraction(grid.bar_line),
        bar=grid.first_bar,
        phrase_bar=grid.phrase_bar,
        last_meter=str(written_meter(grid.old_meter)),
        next_meter=tempos.next_meter and str(written_meter(tempos.next_meter)),
        tempo=tempos.goal,
        ramp=ramp if tempos.end else None,
        usual_tempo=tempos.usual,
        tracks={name: _written_track(cursor, params) for name, cursor in cursors},
        params=params,
        levels={},
        faders=dict(zip(names.layers, snapshot.faders, strict=True)),
        volumes=dict(zip(names.layers, snapshot.volumes, strict=True)),
        volume=1.0,
        kept=_table(
            scene=keeps_scene,
            tempo=keeps_tempo,
            faders=list(compress(names.layers, kept)),
            params=list(compress(params, kept[len(names.layers) :])),
        ),
    )


def _table(**values: Any) -> Data:
    return {key: value for key, value in values.items() if value is not None}


def _changed(reading: list[float], params: Mapping[str, float]) -> Data:
    return {name: was for name, was in zip(params, reading, strict=False) if was != params[name]}


def _written_progress(progress: Progress, params: Mapping[str, float]) -> Data:
    began, changed = _written_time(progress.first_beat), _changed(progress.params, params)
    return _table(seconds=progress.seconds, began=began, params=changed)


def _written_track(cursor: Cursor, params: Mapping[str, float]) -> Data:
    return _table(
        origin=_fraction(cursor.origin),
        start=_fraction(cursor.start),
        next_step=_fraction(cursor.next_step),
        next_start=_fraction(cursor.next_start),
        passes=cursor.passes,
        notes=cursor.notes,
        off_grid=cursor.is_off_grid,
        meter=str(written_meter(cursor.meter)),
        params=_changed(cursor.params, params),
        entry=None if cursor.entry is None else _written_due(cursor.entry),
    )


def _written_coming(coming: Coming, scenes: list[str]) -> Data:
    fade = coming.fade
    return _table(
        scene=scenes[coming.scene],
        fade=str(written.Beats(*fade)) if isinstance(fade, Beats) else fade,
        due=_written_due(coming.due),
        waits_for=WAITS[coming.wait],
        asked_by=ASKERS[coming.asker],
    )


def _written_due(due: Due) -> Data:
    if isinstance(due, BarBeat):
        return {"time": _written_time(due)}
    return {"position": _fraction(due.position)} if isinstance(due, Ticks) else {"seconds": due}


def _written_time(time: BarBeat) -> Data:
    return {"bar": max(time.bar, 1), "beats": _fraction(time.beats)}


def _fraction(time: int) -> str:
    return str(Fraction(max(time, 0), QUARTER))


# From a state to a snapshot


def snapshot_of(state: State, names: Catalogue) -> Snapshot:
    """Return a saved state as a snapshot.

    A track that the state lacks begins at the last bar line, and such a param keeps its value.
    """
    position, bar_line, meter = ticks(state.position), ticks(state.bar_line), meter_of(state.meter)
    line = max(position - (position - bar_line) % meter.bar, bar_line)
    new_track, kept = Cursor(line, line, 0, 0, False, meter, [], None), state.kept
    return Snapshot(
        position,
        _progress(state.timeline, names),
        Grid(meter, bar_line, state.bar, state.phrase_bar, meter_of(state.last_meter)),
        _tempos(state),
        NONE if state.scene is None else names.scenes[state.scene],
        _progress(state.scene_timeline, names),
        [_coming(coming, names) for coming in state.coming],
        [
            _cursor(state.tracks[key], names) if key in state.tracks else new_track
            for key in names.track_keys
        ],
        _by_param(state.params, names),
        [state.faders.get(layer, 1.0) for layer in names.layers],
        [state.volumes.get(layer, 1.0) for layer in names.layers],
        [
            kept.scene,
            kept.tempo,
            *(layer in kept.faders for layer in names.layers),
            *(param in kept.params for param in names.preset.knobs),
        ],
    )


def _progress(timeline: saved.TimelineState, names: Catalogue) -> Progress:
    return Progress(timeline.seconds, _time(timeline.began), _by_param(timeline.params, names))


def _tempos(state: State) -> Tempos:
    ramp, next_meter = state.ramp, state.next_meter and meter_of(state.next_meter)
    first, start, end = state.tempo, 0, 0
    if ramp:
        first, start, end = ramp.tempo, ticks(ramp.start), ticks(ramp.end)
    return Tempos(first, state.tempo, start, end, state.usual_tempo, next_meter)


def _coming(coming: saved.ComingScene, names: Catalogue) -> Coming:
    return Coming(
        names.scenes[coming.scene],
        beats_of(coming.fade) if isinstance(coming.fade, written.Beats) else coming.fade,
        _due(coming.due),
        Wait(WAITS.index(coming.waits_for)),
        Asker(ASKERS.index(coming.asked_by)),
    )


def _cursor(track: saved.TrackState, names: Catalogue) -> Cursor:
    return Cursor(
        ticks(track.origin),
        ticks(track.start),
        track.passes,
        track.notes,
        track.off_grid,
        meter_of(track.meter),
        _by_param(track.params, names),
        _due(track.entry) if track.entry else None,
        ticks(track.next_step),
        ticks(track.next_start),
    )


def _by_param(values: Mapping[str, float], names: Catalogue) -> list[float]:
    knobs = names.preset.knobs.items()
    return [knob.limit(values[name]) if name in values else math.nan for name, knob in knobs]


def _due(due: saved.Due) -> Due:
    if due.time:
        return _time(due.time)
    return Ticks(ticks(due.position)) if due.position is not None else due.seconds or 0.0


def _time(moment: saved.Moment) -> BarBeat:
    return BarBeat(moment.bar, ticks(moment.beats))
