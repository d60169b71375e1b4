"""A catalogue looks up every name in a preset, and gives it its number in the runtime."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, TypeVar

from synthaudio.plan.formulas import Formulas
from synthaudio.preset.arrangement import MAIN, Track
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
from synthaudio.preset.routing import layer_order
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.cues import BANK, NONE, Route
from synthaudio.schema.errors import PresetError

T = TypeVar("T")


def within(scope: str, named: Mapping[str, T]) -> dict[str, T]:
    """Return the entries whose names begin with `scope`, without it."""
    return {name.removeprefix(scope): v for name, v in named.items() if name.startswith(scope)}


def _numbered(names: Iterable[str], first: int = 0) -> dict[str, int]:
    return {name: number for number, name in enumerate(names, first)}


class LevelNumbers(NamedTuple):
    """These are the numbers that a level may use, in an engine that is already playing."""

    bank: int
    first_control: int
    layers: dict[str, int]


class Catalogue:
    """A catalogue numbers a preset's sounds, instruments, params, layers and scenes.

    With `everything` it lists all that a command could play, and otherwise only what the preset
    plays by itself.
    """

    def __init__(
        self, preset: Contents, everything: bool = False, numbers: LevelNumbers | None = None
    ) -> None:
        self.preset, self.everything = preset, everything
        self.bank, self.first_control, self.layers = numbers or LevelNumbers(
            0, FIRST_PARAM, _numbered(layer_order(preset))
        )
        self.scenes = _numbered(preset.scenes)
        self.controls = _numbered(preset.knobs, self.first_control)
        self.formulas = Formulas(self.controls)
        self.instruments = {found.name: found for found in instruments(preset)}
        self.lone = next(iter(preset.instruments)) if is_lone_instrument(preset) else None
        self.plays = [command for _, command in preset.commands() if isinstance(command, Play)]
        played = {play.play for play in self.plays} | ({self.lone} if self.lone else set())
        self.playable: dict[str, ResolvedName] = {}
        for name in sorted(playable_names(preset) | played if everything else played):
            with suppress(PresetError):  # a name that could be two things plays neither
                if self._is_offered(found := find_playable(preset, name)) or name in played:
                    self.playable[name] = found
        self.sounds = _numbered(self.playable, self.bank * BANK)
        self.nested = {
            name: Catalogue(found.preset)
            for name, found in self.playable.items()
            if not self.instrument_of(found)
        }
        self._instrument_numbers = _numbered(self.instruments, self.bank * BANK)
        self._inner_names: dict[str, int] = {}

    def _is_offered(self, found: ResolvedName) -> bool:
        """Tell whether a game may play this sound, which must then be compiled.

        What a used preset uses in turn is offered only if that preset is a level or a mere
        collection, with no tracks or timeline.
        """
        if self.bank or not found.alias or found.alias in self.preset.use:
            return True
        owner = self.preset.use[name := self.preset.all_uses[found.alias].owner]
        return name in self.preset.levels or not (owner.tracks or any(owner.commands()))

    def number_inner(self, name: str) -> int:
        """Return a number for the name that a param, scene or layer has in its own preset."""
        return self._inner_names.setdefault(name, len(self._inner_names))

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
        if found.alias:
            layer = self.preset.all_uses[found.alias].layer or layer
        number = self._instrument_numbers[played.name] if played else NONE
        return Route(number, self.layers.get(layer or MAIN, self.layers[MAIN]))

    def instrument_for(self, track: Track) -> ResolvedName:
        return find_instrument(self.preset, track.instrument)

    def layer_of(self, track: Track) -> str:
        return track.layer or list(self.layers)[self.route_of(self.instrument_for(track)).layer]

    @cached_property
    def track_identities(self) -> list[tuple[str | int, ...]]:
        """Return what tells each track from the others, and survives most edits to the preset."""
        twins, identities = Counter[tuple[str, ...]](), list[tuple[str | int, ...]]()
        for track in self.preset.tracks:
            layer = self.layer_of(track)
            source = track.generate.tag if track.generate else "grid" if track.steps else "notes"
            known_as = (track.name,) if track.name else (track.instrument, layer, source)
            twins[layer, *known_as] += 1
            identities.append((*known_as, twins[layer, *known_as]))
        return identities

    @cached_property
    def track_keys(self) -> list[str]:
        """Return the name under which a saved state keeps each track."""
        twins, keys = Counter[str](), []
        for identity in self.track_identities:
            name = " ".join(map(str, identity[:-1]))[:72].strip()
            twins[name] += 1
            keys.append(f"{name} {twins[name]}")
        return keys


def _is_one_voice(preset: Contents) -> bool:
    """Tell whether playing a preset whole is the same as playing one note, which is far cheaper."""
    arranged = {"layers", "scenes", "master", "duration", "bars"}
    if not is_lone_instrument(preset) or preset.given.keys() & arranged:
        return False
    (instrument,) = preset.instruments.values()
    return not (instrument.effects or instrument.legato) and instrument.post is None
