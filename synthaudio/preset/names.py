"""The name in a track or a `play` is resolved here to an instrument or a used preset."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from synthaudio.preset.contents import Contents
from synthaudio.preset.finding import bundled_names
from synthaudio.preset.instrument import Instrument
from synthaudio.schema.errors import PresetError, unknown


class ResolvedName(NamedTuple):
    """A name resolves to an instrument or, if `instrument_name` is empty, a whole used preset."""

    alias: str  # of the used preset; empty for the preset's own
    preset: Contents
    instrument_name: str = ""

    @property
    def name(self) -> str:
        return ".".join(filter(None, (self.alias, self.instrument_name)))

    @property
    def instrument(self) -> Instrument:
        return self.preset.instruments[self.instrument_name]

    @property
    def scope(self) -> str:
        """Return the prefix that the names of its params have in the outer preset."""
        return f"{self.alias}." if self.alias else ""


def instruments(preset: Contents) -> Iterator[ResolvedName]:
    """Yield each instrument of a preset, and then those of the presets that it uses."""
    for alias, owner in [("", preset), *((a, used.preset) for a, used in preset.all_uses.items())]:
        for name in owner.instruments:
            yield ResolvedName(alias, owner, name)


def is_lone_instrument(preset: Contents) -> bool:
    """Tell whether a preset has exactly one instrument, and nothing that plays it."""
    return len(preset.instruments) == 1 and not preset.tracks and not any(preset.commands())


def _meanings(preset: Contents) -> dict[str, list[ResolvedName]]:
    """Return the instruments that each name can mean.

    A full dotted name wins over an instrument's own name, which wins over its preset's alias.
    """
    if "_meanings" not in vars(preset):
        tiers = [defaultdict[str, list[ResolvedName]](list) for _ in range(3)]
        deep = defaultdict[str, list[ResolvedName]](list)
        for found in instruments(preset):
            names = (found.name, found.instrument_name, found.alias)
            is_deep = bool(found.alias) and found.alias not in preset.use
            for tier, name in zip(tiers, names, strict=True):
                if not is_deep:
                    tier[name].append(found)
            if is_deep:  # it has no short name, and gives way to any older meaning
                deep[found.name].append(found)
                deep[found.alias].append(found)
        tiers[2].pop("", None)
        vars(preset)["_meanings"] = {**deep, **tiers[2], **tiers[1], **tiers[0]}
    meanings: dict[str, list[ResolvedName]] = vars(preset)["_meanings"]
    return meanings


def find_instrument(preset: Contents, name: str) -> ResolvedName:
    """Return the instrument that a track's name means. Raises if there is not exactly one."""
    matches = _meanings(preset).get(name)
    if not matches and name in preset.all_uses:
        raise PresetError(f'"{name}" has no instrument of its own; `play` it from a timeline')
    if not matches:
        raise _unknown("instrument", name, _meanings(preset))
    if len(matches) > 1:
        options = " or ".join(f'"{found.name}"' for found in matches[:8])
        raise PresetError(f'"{name}" could be {options}; say which')
    return matches[0]


def find_playable(preset: Contents, name: str) -> ResolvedName:
    """Return the instrument or the whole used preset that the name in a `play` means."""
    if name not in preset.instruments and name in preset.all_uses:
        return ResolvedName(name, preset.all_uses[name].preset)
    if name not in _meanings(preset):
        raise _unknown("sound", name, playable_names(preset))
    return find_instrument(preset, name)


def playable_names(preset: Contents) -> set[str]:
    return {*_meanings(preset), *preset.all_uses}


def _unknown(what: str, name: str, known: Iterable[str]) -> PresetError:
    hint = f' (for the bundled one, add "{name}" to `use`)' if name in bundled_names() else ""
    return PresetError(unknown(what, name, known) + hint)
