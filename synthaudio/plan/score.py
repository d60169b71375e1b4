"""This module writes the score that the runtime's sequencer plays."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from operator import itemgetter

import numpy as np

from synthaudio.dsp.graph.signal import Signal
from synthaudio.music.time import BarBeat
from synthaudio.plan.catalogue import Catalogue
from synthaudio.plan.commands import Commands
from synthaudio.plan.patterns import Patterns, checksum
from synthaudio.plan.times import bar_beat_of, meter_of, ticks
from synthaudio.preset import arrangement, commands
from synthaudio.preset.arrangement import FADER
from synthaudio.preset.names import ResolvedName, instruments
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.score import (
    FaderSetting,
    Length,
    Scene,
    Scope,
    Score,
    Sound,
    Timeline,
    TimelineEntry,
    Track,
)
from synthaudio.schema.record import Record


def score_for(catalogue: Catalogue, rate: int, marks: list[str]) -> Score:
    """Write a preset's score. The names of its marks are added to `marks`, which numbers them."""
    return _ScoreWriter(catalogue, rate, marks).score()


def length_of(record: Record, catalogue: Catalogue) -> Length:
    return Length(*(catalogue.formulas.field(record, key) for key in Length._fields))


class _ScoreWriter:
    def __init__(self, catalogue: Catalogue, rate: int, marks: list[str]) -> None:
        self._names, self._preset, self._rate, self._marks = (
            catalogue,
            catalogue.preset,
            rate,
            marks,
        )
        self._field, self._patterns = (
            catalogue.formulas.field,
            Patterns(self._preset, catalogue.formulas),
        )
        voices: dict[str, int] = {}
        self._commands = Commands(
            catalogue, lambda name: voices.setdefault(name, -1 - len(voices)), self._number_mark
        )
        self._scope = cache(self._new_scope)
        self._twins = Counter[tuple[str, ...]]()

    def _number_mark(self, name: str) -> int:
        self._marks.append(name)
        return len(self._marks) - 1

    def score(self) -> Score:
        preset, names = self._preset, self._names
        tracks = [self._track(track) for track in preset.tracks]
        scene_layers = list({layer: None for s in preset.scenes.values() for layer in s.layers})
        return Score(
            rate=self._rate,
            tempo=self._field(preset, "tempo"),
            meter=meter_of(preset.meter),
            length=length_of(preset, names),
            ranges=[(param.min, param.max) for param in preset.knobs.values()],
            layer_count=len(names.layers),
            sounds=[self._sound(name, found) for name, found in names.playable.items()],
            lone_play=self._commands.play(commands.Play(names.lone)) if names.lone else None,
            tracks=tracks,
            timeline=self._timeline(preset.timeline),
            scenes=[self._scene(scene, scene_layers, tracks) for scene in preset.scenes.values()],
            first_scene=names.scenes[preset.scene] if preset.scene else NONE,
        )

    def _new_scope(self, alias: str) -> Scope:
        knobs, prefix = (
            (self._preset.use[alias].knobs, f"{alias}.") if alias else (self._preset.knobs, "")
        )
        names = np.array([self._names.number_param(name) for name in knobs], np.int32)
        return Scope(names, np.array([self._names.controls[prefix + n] for n in knobs], np.int32))

    def _sound(self, name: str, found: ResolvedName) -> Sound:
        route, scope = self._names.route_of(found), self._scope(found.alias)
        if played := self._names.instrument_of(found):
            note, gate = (
                self._field(played.instrument, key, found.scope) for key in ("note", "gate")
            )
            local_name, oneshot = checksum(played.instrument_name), played.instrument.oneshot
            return Sound(checksum(name), local_name, route, scope, note, gate, oneshot, None)
        # A whole preset is transposed from the pitch of its first instrument.
        first = next(instruments(found.preset), None)
        note = self._field(first.instrument, "note", found.scope + first.scope) if first else 0.0
        nested = score_for(self._names.nested[name], self._rate, self._marks)
        return Sound(checksum(name), 0, route, scope, note, 0.0, False, nested)

    def _track(self, track: arrangement.Track) -> Track:
        sound = self._sound("", self._names.instrument_for(track))
        layer = track.layer or list(self._names.layers)[sound.route.layer]
        source = track.generate.tag if track.generate else "grid" if track.steps else "notes"
        known_as = (track.name,) if track.name else (track.instrument, layer, source)
        self._twins[layer, *known_as] += 1
        grid = ticks(track.step or Fraction(1, 4 if track.steps else 2))
        numbers = ("detune", "hold", "velocity", "pan", "swing", "repeat")
        return Track(
            sound=sound,
            route=sound.route._replace(layer=self._names.layers[layer]),
            identity=[*map(checksum, known_as), checksum(self._twins[layer, *known_as])],
            pattern=self._patterns.of(track),
            seed=track.generate.seed if track.generate else None,
            evolves=not track.generate or track.generate.evolve,
            grid=grid,
            grid_odd_part=grid // (grid & -grid),
            **{name: self._field(track, name) for name in numbers},
        )

    def _scene(self, scene: arrangement.Scene, layers: list[str], tracks: list[Track]) -> Scene:
        numbers, formulas = self._names.layers, self._names.formulas
        values = {
            numbers[name]: formulas.number(scene.layers.get(name, 0.0), FADER) for name in layers
        }
        restarted = {numbers[name] for name in scene.restart}
        return Scene(
            [FaderSetting(*setting) for setting in values.items()],
            [number for number, track in enumerate(tracks) if track.route.layer in restarted],
            self._timeline(scene.timeline),
        )

    def _timeline(self, timeline: Sequence[commands.Command]) -> Timeline:
        """Make a queue for seconds, one for each beat of the bar, and one for each expression."""
        queues = defaultdict[object, list[tuple[object, TimelineEntry]]](list)
        for order, command in enumerate(timeline):
            at, converted = command.at, self._commands.converted(command)
            if isinstance(at, BarBeat):
                time = bar_beat_of(at)
                queues[int(at.beat)].append((time, TimelineEntry(time, order, converted)))
            elif isinstance(at, Signal):
                queues["expression", order].append(
                    (0, TimelineEntry(self._field(command, "at"), order, converted))
                )
            else:
                queues["seconds"].append(
                    (round(at * self._rate), TimelineEntry(at, order, converted))
                )
        in_order = (sorted(queue, key=itemgetter(0)) for queue in queues.values())
        return Timeline([[entry for _, entry in queue] for queue in in_order], len(timeline))
