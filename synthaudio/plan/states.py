"""A saved state is converted to the runtime's snapshot here, and back."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from synthaudio.plan.catalogue import Catalogue
from synthaudio.plan.times import meter_of, ticks, written_meter
from synthaudio.preset.state import VERSION, Moment, State
from synthaudio.runtime.core.time import QUARTER, BarBeat
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.snapshot import Cursor, Grid, SceneState, Snapshot, Tempos


def state_of(snapshot: Snapshot, names: Catalogue) -> dict[str, Any]:
    """Return plain data, with no levels and the main volume at 1."""
    grid, tempos, scene, scenes = snapshot.grid, snapshot.tempos, snapshot.scene, list(names.scenes)
    state = {
        "version": VERSION,
        "preset": names.preset.name,
        "scene": None if scene.present == NONE else scenes[scene.present],
        "scene_seconds": scene.seconds,
        "scene_entered": _written(scene.entered),
        "next_scene": None if scene.coming == NONE else scenes[scene.coming],
        "next_due": scene.coming_at and _written(scene.coming_at),
        "position": _fraction(snapshot.position),
        "seconds": snapshot.seconds,
        "meter": str(written_meter(grid.meter)),
        "bar_line": _fraction(min(grid.bar_line, snapshot.position)),
        "bar": grid.first_bar,
        "phrase_bar": grid.phrase_bar,
        "tempo": tempos.present,
        "tempo_goal": tempos.goal,
        "tempo_until": _fraction(tempos.ramp_end),
        "usual_tempo": tempos.usual,
        "tracks": {
            name: {
                **cursor._asdict(),
                "origin": _fraction(cursor[0]),
                "start": _fraction(cursor[1]),
            }
            for name, cursor in zip(names.track_keys, snapshot.cursors, strict=True)
        },
        "params": dict(zip(names.controls, snapshot.params, strict=False)),
        "levels": {},
        "faders": dict(zip(names.layers, snapshot.faders, strict=True)),
        "volumes": dict(zip(names.layers, snapshot.volumes, strict=True)),
        "volume": 1.0,
    }
    return {key: value for key, value in state.items() if value is not None}


def snapshot_of(state: State, names: Catalogue) -> Snapshot:
    """A track that the state does not know begins at its last bar line, and a param stays."""
    position, bar_line, meter = ticks(state.position), ticks(state.bar_line), meter_of(state.meter)
    line = position - (position - bar_line) % meter.bar
    cursors = [
        Cursor(ticks(track.origin), ticks(track.start), track.passes, track.notes)
        if (track := state.tracks.get(key))
        else Cursor(line, line, 0, 0)
        for key in names.track_keys
    ]
    scene = SceneState(
        names.scenes[state.scene] if state.scene else NONE,
        state.scene_seconds,
        _time(state.scene_entered),
        names.scenes[state.next_scene] if state.next_scene else NONE,
        _time(state.next_due) if state.next_due else None,
    )
    knobs = names.preset.knobs
    return Snapshot(
        position,
        state.seconds,
        Grid(meter, bar_line, state.bar, state.phrase_bar),
        Tempos(state.tempo, state.tempo_goal, ticks(state.tempo_until), state.usual_tempo),
        scene,
        cursors,
        [knobs[n].limit(state.params[n]) if n in state.params else math.nan for n in knobs],
        _by_layer(state.faders, names),
        _by_layer(state.volumes, names),
    )


def _by_layer(gains: Mapping[str, float], names: Catalogue) -> list[float]:
    return [gains.get(layer, 1.0) for layer in names.layers]


def _fraction(time: int) -> str:
    return str(Fraction(max(time, 0), QUARTER))


def _written(time: BarBeat) -> dict[str, Any]:
    return {"bar": max(time.bar, 1), "beats": _fraction(time.beats)}


def _time(moment: Moment) -> BarBeat:
    return BarBeat(moment.bar, ticks(moment.beats))


def copy_of(snapshot: Snapshot) -> Snapshot:
    """Return a snapshot whose lists are no longer the runtime's."""
    return snapshot._replace(
        cursors=list(snapshot.cursors),
        params=list(snapshot.params),
        faders=list(snapshot.faders),
        volumes=list(snapshot.volumes),
    )
