"""This module describes to the runtime each sound that a name can play, with its rules."""

from functools import cache

import numpy as np

from synthaudio.plan.catalogue import Catalogue
from synthaudio.plan.patterns import checksum
from synthaudio.preset.instrument import Midi
from synthaudio.preset.names import ResolvedName, instruments
from synthaudio.preset.routing import layer_order
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.score import Rules, Scope, Score, Sound, Steal, Tuning

_NO_RULES = Rules(0, 0, 0, 0.0, Steal.OLDEST, 0.0, False, False, False)
_FEW_TRACKS = 4


def tuning_of(midi: Midi) -> Tuning:
    return Tuning(midi.drum is not None, midi.program is not None)


class Sounds:
    """This makes a catalogue's sounds. Those of one used preset share a scope and rules."""

    def __init__(self, names: Catalogue, rate: int) -> None:
        self._names, self._rate = names, rate
        self._scope, self._rules = cache(self._new_scope), cache(self._new_rules)

    def of(self, name: str, found: ResolvedName, nested: Score | None = None) -> Sound:
        """Describe a sound. A track's instrument has no `name`, and a whole preset is `nested`."""
        names, played = self._names, self._names.instrument_of(found)
        owner = names.preset.all_uses[found.alias].owner if found.alias else ""
        sound = Sound(
            number=names.sounds.get(name, NONE),
            name=checksum(name),
            local_name=checksum(played.instrument_name) if played else 0,
            owner=checksum(owner),
            route=names.route_of(found),
            scope=self._scope(found.alias),
            rules=self._rules(found.alias),
            note=0.0,
            gate=0.0,
            oneshot=played.instrument.oneshot if played else False,
            tuning=tuning_of(played.instrument.midi if played else Midi()),
            nested=nested,
        )
        field, preset = names.formulas.field, found.preset
        if played:
            sound.note, sound.gate = (
                field(played.instrument, k, found.scope) for k in ("note", "gate")
            )
        elif first := next(instruments(preset), None):  # from whose pitch it is transposed
            sound.note = field(first.instrument, "note", found.scope + first.scope)
        if not played:
            is_stream = sound.rules.is_recording
            sound.is_music = is_stream or bool(preset.tracks)
            sound.is_light = not (is_stream or preset.scenes) and len(preset.tracks) <= _FEW_TRACKS
        return sound

    def _new_scope(self, alias: str) -> Scope:
        names = self._names
        preset = names.preset.all_uses[alias].preset if alias else names.preset
        controls = [names.controls[f"{alias}.{n}" if alias else n] for n in preset.knobs]
        params, scenes, layers = (
            np.array([*map(names.number_inner, named)], np.int32)
            for named in (preset.knobs, preset.scenes, layer_order(preset) if alias else ())
        )
        return Scope(params, np.array(controls, np.int32), scenes, layers)

    def _new_rules(self, alias: str) -> Rules:
        if not alias:
            return _NO_RULES
        entry = self._names.preset.all_uses[alias].rules
        return Rules(
            name=checksum(alias),
            voices=entry.voices or 0,
            cooldown=round(entry.cooldown * self._rate),
            priority=entry.priority,
            steal=Steal[entry.steal.upper()],
            doppler=entry.doppler,
            loops=entry.loop,
            is_recording=entry.file is not None,
            is_stepwise=bool(entry.voices or entry.doppler or entry.file),
        )
