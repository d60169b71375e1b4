"""A catalogue looks up every name in a preset, and gives it its number in the runtime."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TypeVar

from synthaudio.plan.formulas import Formulas
from synthaudio.preset.arrangement import MAIN, Track
from synthaudio.preset.checks.references import layer_order
from synthaudio.preset.commands import Play
from synthaudio.preset.contents import Contents
from synthaudio.preset.names import (
    ResolvedName,
    find_instrument,
    find_playable,
    instruments,
    is_lone_instrument,
    playable_names,
)
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.cues import NONE, Route
from synthaudio.schema.errors import PresetError

T = TypeVar("T")


def within(scope: str, named: Mapping[str, T]) -> dict[str, T]:
    """Return the entries whose names begin with `scope`, without it."""
    return {name.removeprefix(scope): v for name, v in named.items() if name.startswith(scope)}


def _numbered(names: Iterable[str], first: int = 0) -> dict[str, int]:
    return {name: number for number, name in enumerate(names, first)}


class Catalogue:
    """With `everything` it lists all that a command could play, and else what the preset does."""

    def __init__(self, preset: Contents, everything: bool = False) -> None:
        self.preset, self.everything = preset, everything
        self.layers, self.scenes = _numbered(layer_order(preset)), _numbered(preset.scenes)
        self.controls = _numbered(preset.knobs, FIRST_PARAM)
        self.formulas = Formulas(self.controls)
        self.instruments = {found.name: found for found in instruments(preset)}
        self.lone = next(iter(preset.instruments)) if is_lone_instrument(preset) else None
        self.plays = [command for _, command in preset.commands() if isinstance(command, Play)]
        played = {play.play for play in self.plays} | ({self.lone} if self.lone else set())
        self.playable: dict[str, ResolvedName] = {}
        for name in sorted(playable_names(preset) if everything else played):
            with suppress(PresetError):  # a name that could be two things plays neither
                self.playable[name] = find_playable(preset, name)
        self.sounds = _numbered(self.playable)
        self.nested = {
            name: Catalogue(found.preset)
            for name, found in self.playable.items()
            if not self.instrument_of(found)
        }
        self._instrument_numbers, self._param_names = _numbered(self.instruments), dict[str, int]()

    def number_param(self, name: str) -> int:
        """Return a number for the name that a param has in its own preset."""
        return self._param_names.setdefault(name, len(self._param_names))

    def instrument_of(self, found: ResolvedName) -> ResolvedName | None:
        """Return the instrument that a sound is a note of, or None if it is a nested preset."""
        if found.instrument_name:
            return found
        if not _is_one_voice(found.preset):
            return None
        return found._replace(instrument_name=next(iter(found.preset.instruments)))

    def route_of(self, found: ResolvedName) -> Route:
        """Return where a sound goes, unless a play or a track names another layer."""
        played, layer = self.instrument_of(found), found.instrument_name and found.instrument.layer
        number = self._instrument_numbers[played.name] if played else NONE
        return Route(number, self.layers.get(layer or MAIN, self.layers[MAIN]))

    def instrument_for(self, track: Track) -> ResolvedName:
        return find_instrument(self.preset, track.instrument)


def _is_one_voice(preset: Contents) -> bool:
    """Tell whether playing it whole is the same as playing a note, which is far cheaper."""
    arranged = {"layers", "scenes", "master", "duration", "bars"}
    if not is_lone_instrument(preset) or preset.given.keys() & arranged:
        return False
    (instrument,) = preset.instruments.values()
    return not (instrument.effects or instrument.legato) and instrument.post is None
