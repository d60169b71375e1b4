"""What a name in a track or a `play` means."""

from collections.abc import Iterator
from typing import NamedTuple

from synthaudio.preset.instrument import Instrument
from synthaudio.preset.model import Preset
from synthaudio.spec.errors import PresetError, unknown


class Found(NamedTuple):
    """An instrument, or with none a used preset whole."""

    alias: str  # of the used preset; empty for the preset's own
    preset: Preset
    instrument_name: str = ""

    @property
    def name(self) -> str:
        return ".".join(filter(None, (self.alias, self.instrument_name)))

    @property
    def instrument(self) -> Instrument:
        return self.preset.instruments[self.instrument_name]

    @property
    def scope(self) -> str:
        """What comes before its params' names."""
        return f"{self.alias}." if self.alias else ""


def instruments(preset: Preset) -> Iterator[Found]:
    for alias, owner in [("", preset), *preset.use.items()]:
        for name in owner.instruments:
            yield Found(alias, owner, name)


def is_lone(preset: Preset) -> bool:
    """One instrument, and nothing that plays it."""
    return len(preset.instruments) == 1 and not preset.tracks and not any(preset.commands())


def find_instrument(preset: Preset, name: str) -> Found:
    known = list(instruments(preset))
    matches = (
        [found for found in known if found.name == name]
        or [found for found in known if found.instrument_name == name]
        or [found for found in known if found.alias == name]
    )
    if len(matches) > 1:
        options = " or ".join(f'"{found.name}"' for found in matches)
        raise PresetError(f'"{name}" could be {options}; say which')
    if not matches:
        names = {name for found in known for name in (found.name, found.instrument_name)}
        raise PresetError(unknown("instrument", name, names) + _use_hint(preset, name))
    return matches[0]


def find_playable(preset: Preset, name: str) -> Found:
    if name not in preset.instruments and name in preset.use:
        return Found(name, preset.use[name])
    if name not in playable_names(preset):
        raise PresetError(unknown("sound", name, playable_names(preset)) + _use_hint(preset, name))
    return find_instrument(preset, name)


def playable_names(preset: Preset) -> set[str]:
    names = {name for found in instruments(preset) for name in (found.name, found.instrument_name)}
    return names | preset.use.keys()


def _use_hint(preset: Preset, name: str) -> str:
    from synthaudio.preset.loader import bundled_names

    return (
        f' (for the bundled one, add use = ["{name}"])'
        if name in bundled_names() and name not in preset.use
        else ""
    )
