"""A manifest lists an export's methods, and gives the number of every name in its preset."""

import math
from typing import Any

from synthaudio.plan.catalogue import Catalogue
from synthaudio.plan.patterns import checksum
from synthaudio.plan.plan import Plan
from synthaudio.plan.troubles import described
from synthaudio.preset.checks.references import played_whole
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.names import ResolvedName
from synthaudio.preset.routing import layer_order
from synthaudio.runtime.core.faults import FIRST_KERNEL
from synthaudio.runtime.core.time import QUARTER, BarBeat
from synthaudio.runtime.cues import Event, EventKind
from synthaudio.schema.errors import PresetError
from synthaudio.targets.bundle import Bundler
from synthaudio.targets.interface import METHODS, VERSION
from synthaudio.targets.state_layout import STATE_LAYOUT

_DETAIL = "{}"  # in a fault's text, where its number goes


def with_levels(preset: Preset) -> Preset:
    """Return the preset with every level in `use`, which is how an export holds them."""
    if not preset.levels:
        return preset
    with preset.locating_errors("levels"):
        for name in preset.levels.keys() & {*preset.use, *preset.instruments}:
            raise PresetError("`use` or an instrument has this name too").under(name)
    levels = {name: load(path) for name, path in preset.levels.items()}
    return preset.replace(use={**preset.use.entries, **levels})


def manifest_for(bundler: Bundler, original: Preset, rates: list[int]) -> dict[str, Any]:
    """Describe an export. Names are listed as rows, and never as keys, as any text may be one."""
    plan = bundler.plan
    names, knobs = plan.names, plan.preset.knobs
    manifest: dict[str, Any] = {
        "interface": VERSION,
        "preset": original.name,
        "rates": rates,
        "seed": str(original.seed),
        "methods": [
            [m.owner, m.name, m.verb, [[_plain(v) for v in argument] for argument in m.arguments]]
            for m in METHODS
        ],
        "sounds": [[name, number, _sound(names, name)] for name, number in names.sounds.items()],
        "params": [
            [name, number, plan.params[name], knobs[name].min, knobs[name].max, _level(names, name)]
            for name, number in names.controls.items()
        ],
        "layers": [[n, number] for n, number in names.layers.items() if n in original.all_layers],
        "scenes": [*map(list, names.scenes.items())],
        "levels": [[name, checksum(name)] for name in original.levels],
        "marks": plan.marks,
        "faults": [_fault(plan, n) for n in range(FIRST_KERNEL + len(plan.troubles.causes))],
        "quarter": str(QUARTER),
        "state_length": bundler.bundle.names.length(),
    }
    saved = {
        "scenes": names.scenes,
        "params": [name for name in names.controls if not _level(names, name)],
        "levels": [name for name in names.controls if _level(names, name)],
        "layers": [name for name in names.layers if name in original.all_layers],
        "tracks": names.track_keys,
    }
    checksums = {table: [[name, checksum(name)] for name in each] for table, each in saved.items()}
    return manifest | {"state": STATE_LAYOUT, "checksums": checksums}


def _plain(value: Any) -> Any:
    """Return a value for JSON, with null for infinity, and 0 or 1 for a flag, 0.0 or 1.0."""
    return None if value == math.inf else int(value) if value in (0, 1) else value


def _level(names: Catalogue, name: str) -> str:
    """Return the level to which a param belongs, or "" if it is the preset's own."""
    owners = (level for level in names.preset.levels if name.startswith(f"{level}."))
    return next(owners, "")


def _sound(names: Catalogue, name: str) -> dict[str, Any]:
    """Describe a sound's level and its own names. What it lacks is left out, to save bytes."""
    found = names.playable[name]
    owner = names.preset.all_uses[found.alias].owner if found.alias else ""
    scenes, layers = _inner(found)
    entry = {
        "level": owner if owner in names.preset.levels else "",
        "params": [
            [param, names.number_inner(param), names.controls[found.scope + param]]
            for param in found.preset.knobs
        ],
        "scenes": [[scene, names.number_inner(scene)] for scene in scenes],
        "layers": [[layer, names.number_inner(layer)] for layer in layers],
    }
    return {key: value for key, value in entry.items() if value}


def _inner(found: ResolvedName) -> tuple[list[str], list[str]]:
    """Return the scenes and layers of a preset that is played whole. An instrument has none."""
    try:
        preset = played_whole(found)
    except PresetError:
        return [], []
    return list(preset.scenes), layer_order(preset)


def _fault(plan: Plan, number: int) -> str:
    """Return the message for the fault that has this number."""
    detail: Any = _DETAIL if number < FIRST_KERNEL else 0
    fault = Event(0, EventKind.FAULT, number, BarBeat(1, 0), detail)
    error = described(fault, plan.troubles.causes, with_line=False)
    # Where the files were is of no use to a game's players, and may be private.
    return str(PresetError(*(mistake._replace(file="") for mistake in error.mistakes)))
