"""These jobs build the web export that the page plays, of a whole preset or of one node."""

import hashlib
from collections.abc import Mapping
from typing import Any

from synthaudio.dsp.graph.node import current
from synthaudio.dsp.graph.signal import Signal, names_in
from synthaudio.plan.catalogue import within
from synthaudio.plan.plan import Plan
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.params import settings
from synthaudio.studio.graphs import PROBE_GAIN, graphs_of, probing, unarranged
from synthaudio.studio.jobs import Answer, Settings
from synthaudio.targets.bundle import Bundler
from synthaudio.targets.manifest import manifest_for, with_levels
from synthaudio.targets.web.files import WebExporter, script_for
from synthaudio.targets.web.wasm import quick_module_for

_RATE = 48_000


def build(preset: Preset, chosen: Settings, is_unarranged: bool = False) -> Answer:
    """Make the preset's web export, and describe what the page needs to offer its controls."""
    played = unarranged(preset) if is_unarranged else preset
    whole = with_levels(played)
    params = settings(whole.knobs, chosen.fitted(preset).params)
    bundler = Bundler(whole, params, _RATE, WebExporter.cpu)
    plan, module = bundler.plan, quick_module_for(bundler)
    manifest = manifest_for(bundler, played, [_RATE])
    # The page gives every param's value, so a script need not change with the sliders.
    manifest["params"] = [[n, c, whole.knobs[n].default, *r] for n, c, _, *r in manifest["params"]]
    script = script_for("preset", manifest, for_studio=True)
    at_start = _read_at_the_start(preset, params)
    plays_itself = whole.tracks or any(whole.commands())
    data = {
        "script": script,
        "stamp": hashlib.sha256(f"{script}{at_start}".encode() + module).hexdigest(),
        "kind": "music" if whole.tracks else "timeline" if plays_itself else "sound",
        "description": preset.description,
        "seed": str(preset.seed),
        "knobs": [
            {"name": name, **{key: getattr(knob, key) for key in knob.fields}}
            for name, knob in preset.knobs.items()
        ],
        "sounds": _sounds(plan),
        "gate": _length(whole, params) if plan.names.lone else None,
        "lastEntry": max((c.at for c in whole.timeline if isinstance(c.at, float)), default=0),
        "scene": preset.scene,
        "scenes": list(preset.scenes),
        "layers": [_layer(preset, name) for name, _ in manifest["layers"]],
        "graphs": graphs_of(preset),
    }
    return Answer(data, module)


def _read_at_the_start(preset: Preset, params: Mapping[str, float]) -> dict[str, float]:
    """Return the params that set a tempo or a scene. Only a new player would hear them change."""
    values = (leaf.value for leaf in preset.leaves() if leaf.path[0] in ("tempo", "scenes"))
    names = {name for value in values if isinstance(value, Signal) for name in names_in(value)}
    return {name: value for name, value in params.items() if name in names}


def _sounds(plan: Plan) -> list[dict[str, Any]]:
    """Describe each sound that the page's keys can play."""
    names, sounds = plan.names, []
    for name in dict.fromkeys([*plan.preset.instruments, *plan.preset.use]):
        if found := names.playable.get(name):
            played = names.instrument_of(found)
            note = played and current(played.instrument, "note", within(played.scope, plan.params))
            is_held = bool(played and not played.instrument.oneshot)
            sounds.append({"name": name, "note": float(note or 0), "isHeld": is_held})
    return sounds


def _length(preset: Preset, params: Mapping[str, float]) -> float | None:
    """Return the seconds for which a render holds a lone instrument, if the preset says."""
    duration, bars, tempo = (current(preset, key, params) for key in ("duration", "bars", "tempo"))
    return float(duration or (bars or 0) * preset.meter.bar * 60 / tempo) or None


def _layer(preset: Preset, name: str) -> dict[str, Any]:
    layer = preset.all_layers[name]
    return {"name": name, "output": layer.output, "sends": list(layer.sends)}


def probe(preset: Preset, chosen: Settings, instrument: str, node: str) -> Answer:
    """Build one node alone. Its samples must be multiplied by `scale`."""
    data, module = build(probing(preset, instrument, node), chosen)
    return Answer({**data, "scale": 1 / PROBE_GAIN}, module)
