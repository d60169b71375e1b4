"""This module writes the score that the runtime's sequencer plays."""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from operator import itemgetter

import numpy as np

from synthaudio.dsp.graph.signal import Signal
from synthaudio.music.generators.tonal import TonalGenerator
from synthaudio.music.time import BarBeat
from synthaudio.plan.catalogue import Catalogue
from synthaudio.plan.commands import Converter, field_of
from synthaudio.plan.patterns import Patterns, checksum
from synthaudio.plan.sounds import Sounds, tuning_of
from synthaudio.plan.times import meter_of, ticks, timing_of
from synthaudio.preset import arrangement, commands
from synthaudio.preset.arrangement import ANY_SCENE, FADER
from synthaudio.runtime.commands import Play, Release, Stop, is_stepwise
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.score import (
    FaderSetting,
    Length,
    Scene,
    Score,
    Timeline,
    TimelineEntry,
    Track,
    Transition,
    Tuning,
)
from synthaudio.schema.record import Record


def score_for(catalogue: Catalogue, rate: int, marks: list[str]) -> Score:
    """Write a preset's score. The names of its marks are added to `marks`, which numbers them."""
    return _ScoreWriter(catalogue, rate, marks).score()


def length_of(record: Record, catalogue: Catalogue) -> Length:
    return Length(*(catalogue.formulas.field(record, key) for key in Length._fields))


def is_ever_stepwise(score: Score) -> bool:
    """Tell whether a score, or any that is nested in it, cuts its blocks into short pieces."""
    nested = (sound.nested for sound in score.sounds if sound.nested)
    return score.is_stepwise or any(map(is_ever_stepwise, nested))


class _ScoreWriter:
    def __init__(self, catalogue: Catalogue, rate: int, marks: list[str]) -> None:
        self._names, self._preset = catalogue, catalogue.preset
        self._rate, self._marks, self._sounds = rate, marks, Sounds(catalogue, rate)
        # Each scene that has chords gives generators another pattern.
        self._charts = [s for s in self._preset.scenes.values() if s.chords is not None]
        self._patterns = [
            Patterns(self._preset, catalogue.formulas, chords)
            for chords in (self._preset.chords, *(scene.chords for scene in self._charts))
        ]
        voices: dict[str, int] = {}
        self._commands = Converter(
            catalogue, lambda name: voices.setdefault(name, -1 - len(voices)), self._number_mark
        )
        self._is_stepwise = False

    def _number_mark(self, name: str) -> int:
        self._marks.append(name)
        return len(self._marks) - 1

    def score(self) -> Score:
        preset, names, rate = self._preset, self._names, self._rate
        tracks = [*map(self._track, preset.tracks, names.track_identities)]
        scene_layers = list({layer: None for s in preset.scenes.values() for layer in s.layers})
        nested = {name: score_for(inner, rate, self._marks) for name, inner in names.nested.items()}
        sounds = {
            n: self._sounds.of(n, found, nested.get(n)) for n, found in names.playable.items()
        }
        self._is_stepwise = any(sounds[play.play].rules.is_stepwise for play in names.plays)
        return Score(
            rate=rate,
            tempo=field_of(preset, "tempo", names),
            meter=meter_of(preset.meter),
            length=length_of(preset, names),
            first_control=names.first_control,
            ranges=[(param.min, param.max) for param in preset.knobs.values()],
            layer_count=len(names.layers),
            sounds=[*sounds.values()],
            lone_play=self._commands.play(commands.Play(names.lone)) if names.lone else None,
            tracks=tracks,
            timeline=self._timeline(preset.timeline),
            requests=self._timeline(preset.requests),
            scenes=[self._scene(scene, scene_layers, tracks) for scene in preset.scenes.values()],
            transitions=[*map(self._transition, preset.transitions)],
            first_scene=names.scenes[preset.scene] if preset.scene else NONE,
            is_stepwise=self._is_stepwise,
        )

    def _track(self, track: arrangement.Track, identity: tuple[str | int, ...]) -> Track:
        names = self._names
        sound = self._sounds.of("", names.instrument_for(track))
        grid = ticks(track.step or Fraction(1, 4 if track.steps else 2))
        tuning = tuning_of(track.midi) if track.midi.given else sound.tuning
        follows_chords = isinstance(track.generate, TonalGenerator)
        numbers = ("at", "detune", "hold", "velocity", "pan", "swing", "repeat")
        return Track(
            sound=sound,
            route=sound.route._replace(layer=names.layers[names.layer_of(track)]),
            tuning=tuning if track.drum is None else Tuning(True, False),
            identity=[*map(checksum, identity)],
            patterns=[each.of(track) for each in self._patterns[: None if follows_chords else 1]],
            seed=track.generate.seed if track.generate else None,
            is_generated=track.generate is not None,
            evolves=not track.generate or track.generate.evolve,
            grid=grid,
            grid_odd_part=grid // (grid & -grid),
            **{name: field_of(track, name, names) for name in numbers},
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
            formulas.field(scene, "tempo"),
            formulas.field(scene, "transpose"),
            0 if scene.chords is None else 1 + self._charts.index(scene),
            scene.downbeat,
        )

    def _transition(self, transition: arrangement.Transition) -> Transition:
        scenes = self._names.scenes
        sources, targets = (
            np.array([] if ANY_SCENE in named else [scenes[name] for name in named], np.int32)
            for named in (transition.sources, transition.to)
        )
        length, fade = (field_of(transition, key, self._names) for key in ("length", "fade"))
        via = scenes[transition.via] if transition.via else NONE
        return Transition(sources, targets, timing_of(transition.at), via, length, fade)

    def _timeline(self, timeline: Sequence[commands.Command]) -> Timeline:
        """Make a queue for seconds, one for each beat of the bar, and one for each expression."""
        queues, entries = defaultdict[object, list[tuple[object, TimelineEntry]]](list), []
        for order, command in enumerate(timeline):
            at, converted = command.at, self._commands.converted(command)
            entry = TimelineEntry(field_of(command, "at", self._names), order, converted)
            entries.append(entry)
            self._is_stepwise |= is_stepwise(converted) and self._matters(command)
            if isinstance(at, BarBeat):
                queues[int(at.beat)].append((entry.at, entry))
            elif isinstance(at, Signal):
                queues["expression", order].append((0, entry))
            else:
                queues["seconds"].append((round(at * self._rate), entry))
        in_order = (sorted(queue, key=itemgetter(0)) for queue in queues.values())
        ordered = [[entry for _, entry in queue] for queue in in_order]
        has_formulas = any(isinstance(command.at, Signal) for command in timeline)
        return Timeline(ordered, len(timeline), _held(entries), has_formulas)

    def _matters(self, command: commands.Command) -> bool:
        """Tell whether a stepwise command really needs the mixer to keep step.

        A play's `max_distance` does so only where voices may become virtual.
        """
        is_plain_play = isinstance(command, commands.Play) and command.doppler is None
        return not is_plain_play or self._names.everything or self._preset.virtual


def _held(entries: list[TimelineEntry]) -> list[list[TimelineEntry]]:
    """Gather the entries that start or end each voice that is ever held."""
    voices, held = defaultdict[object, list[TimelineEntry]](list), dict[object, None]()
    for entry in entries:
        if isinstance(command := entry.command, Play | Release | Stop):
            voices[name := command.voice or ("unnamed", entry.order)].append(entry)
            if isinstance(command, Play) and command.gate == math.inf:
                held[name] = None
    return [voices[name] for name in held]
