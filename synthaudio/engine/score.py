"""What a preset plays, with every name looked up. It holds no nodes, so any process can load it."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from synthaudio.dsp.graph.node import current
from synthaudio.dsp.graph.signal import Number
from synthaudio.engine.cues import Route
from synthaudio.engine.lines import within
from synthaudio.preset.arrangement import MAIN, Track
from synthaudio.preset.contents import Contents
from synthaudio.preset.instrument import Instrument
from synthaudio.preset.names import (
    ResolvedName,
    find_instrument,
    find_playable,
    instruments,
    is_lone_instrument,
    playable_names,
)
from synthaudio.preset.options import BARS, DURATION, TEMPO
from synthaudio.schema.errors import PresetError
from synthaudio.schema.record import Record


class Part(NamedTuple):
    """An instrument, without its sound."""

    name: str
    local_name: str  # in its own preset
    scope: str
    layer: str
    settings: Instrument


class Staff(NamedTuple):
    """A track, and where its notes go."""

    track: Track
    part: Part
    route: Route
    identity: tuple[str | int, ...]  # what its chance comes from


class Timing(Record):
    tempo: Number = TEMPO
    duration: Number | None = DURATION
    bars: Number | None = BARS


class Score:
    def __init__(self, preset: Contents) -> None:
        self.knobs, self.layers = preset.knobs, list(preset.all_layers)
        self.meter, self.chords, self.phrases = preset.meter, preset.chords, preset.phrases
        self.scene, self.scenes, self.timeline = preset.scene, preset.scenes, preset.timeline
        self.scene_layers = list({layer: None for s in self.scenes.values() for layer in s.layers})
        self.timing = Timing(tempo=preset.tempo, duration=preset.duration, bars=preset.bars)
        self.lone = next(iter(preset.instruments)) if is_lone_instrument(preset) else None
        self.parts = {found.name: self._part(found) for found in instruments(preset)}
        self.staves = self._staves(preset)
        self.playable: dict[str, Part | Score] = {}
        for name in sorted(playable_names(preset)):
            with suppress(PresetError):  # a name that could be two things plays neither
                self.playable[name] = self._playable(find_playable(preset, name))

    def _part(self, found: ResolvedName) -> Part:
        instrument = found.instrument
        pan = instrument.pan if isinstance(instrument.pan, float) else 0
        hollow = instrument.replace(
            nodes={"out": 0}, effects=[], post=None, stop=None, tail=0, pan=pan
        )
        layer = instrument.layer if instrument.layer in self.layers else MAIN
        return Part(found.name, found.instrument_name, found.scope, layer, hollow)

    def _playable(self, found: ResolvedName) -> "Part | Score":
        if found.instrument_name:
            return self.parts[found.name]
        if _is_one_voice(found.preset):
            (name,) = found.preset.instruments
            return self.parts[found.scope + name]._replace(layer=MAIN)
        return Score(found.preset)

    def _staves(self, preset: Contents) -> list[Staff]:
        staves, twins = [], Counter[tuple[str, ...]]()
        for track in preset.tracks:
            part = self.parts[find_instrument(preset, track.instrument).name]
            layer = track.layer or part.layer
            source = track.generate.tag if track.generate else "grid" if track.steps else "notes"
            known_as = (track.name,) if track.name else (track.instrument, layer, source)
            twins[layer, *known_as] += 1
            identity = (*known_as, twins[layer, *known_as])
            staves.append(Staff(track, part, Route(part.name, layer), identity))
        return staves

    def home(self, params: Mapping[str, float]) -> float:
        """The pitch of the first instrument, from which a `note` transposes the whole."""
        for part in self.parts.values():
            return float(current(part.settings, "note", within(part.scope, params)))
        return 0.0


def _is_one_voice(preset: Contents) -> bool:
    """Whether playing it whole is the same as playing a note, which is far cheaper."""
    arranged = {"layers", "scenes", "master", "duration", "bars"}
    if not is_lone_instrument(preset) or preset.given.keys() & arranged:
        return False
    (instrument,) = preset.instruments.values()
    return not (instrument.effects or instrument.legato) and instrument.post is None
