"""An instrument's graph is read here as it was written, to be drawn or to hear one of its nodes."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from synthaudio.dsp.graph.expression import NAME
from synthaudio.preset.loading.loader import Preset, written_keys
from synthaudio.schema.errors import PresetError, unknown
from synthaudio.schema.kinds import normalize_name

PROBE_GAIN = 2.0**-10  # so that no pitch in hertz is taken for a voice that has blown up
_WORD = re.compile(rf"(?<![\w.]){NAME}(?![\w.]|\s*\()")
_NOT_SIGNALS = ("type", "file", "curve", "color", "channel")
_FORMER_OUT = "out_before_probing"
_UNARRANGED: dict[str, Any] = {
    **{key: [] for key in ("tracks", "timeline", "requests", "transitions")},
    "scenes": {},
    "scene": None,
}


def _named(table: Mapping[str, Any]) -> dict[str, Any]:
    return {normalize_name(name): value for name, value in table.items()}


def _instruments(preset: Preset) -> dict[str, Any]:
    return _named(written_keys(preset).get("instruments", {}))


def _rewritten(value: Any, rewrite: Callable[[str], str]) -> Any:
    """Return a node or an expression, with each name that it reads passed through a function."""
    if isinstance(value, str):
        return _WORD.sub(lambda found: rewrite(found[0]), normalize_name(value))
    if isinstance(value, Mapping):
        return {k: v if k in _NOT_SIGNALS else _rewritten(v, rewrite) for k, v in value.items()}
    return [_rewritten(item, rewrite) for item in value] if isinstance(value, list) else value


def _names_read(step: Any) -> list[str]:
    names: dict[str, str] = {}
    _rewritten(step, lambda name: names.setdefault(name, name))
    return list(names)


def graphs_of(preset: Preset) -> list[dict[str, Any]]:
    """Describe each of the preset's own instruments: its nodes, and the nodes that each reads."""
    graphs = []
    for instrument, written in _instruments(preset).items():
        steps = _named(written["nodes"])
        nodes = [
            {
                "name": name,
                "type": str(step.get("type", "")) if isinstance(step, Mapping) else "",
                "inputs": [read for read in _names_read(step) if read in steps],
            }
            for name, step in steps.items()
        ]
        graphs.append({"instrument": instrument, "nodes": nodes})
    return graphs


def unarranged(preset: Preset) -> Preset:
    """Return a preset with the same sounds, that plays nothing by itself."""
    return preset.replace(**_UNARRANGED, layers=_layers(preset))


def _layers(preset: Preset) -> dict[str, Any]:
    """Return every layer, even one that only a track named, as a send may name it too."""
    declared = _named(written_keys(preset).get("layers", {}))
    return {name: declared.get(name, {}) for name in preset.all_layers}


def probing(preset: Preset, instrument: str, node: str) -> Preset:
    """Return a preset in which an instrument plays just one node, dry, for its usual length."""
    instruments = _instruments(preset)
    if instrument not in instruments:
        raise PresetError(unknown("instrument", instrument, instruments))
    written = instruments[instrument]
    if node not in (nodes := _named(written["nodes"])):
        raise PresetError(unknown("node", node, nodes))

    def renamed(name: str) -> str:
        return _FORMER_OUT if name == "out" else name

    steps = {renamed(name): _rewritten(step, renamed) for name, step in nodes.items()}
    # The former output stays in the graph, as its envelopes decide when the voice ends.
    steps["out"] = f"{renamed(node)} * {PROBE_GAIN} + {_FORMER_OUT} * 0"
    kept = {k: v for k, v in written.items() if k not in ("effects", "post", "pan", "layer")}
    kept |= {key: _rewritten(kept[key], renamed) for key in kept.keys() & {"stop", "tail"}}
    alone = {instrument: {**kept, "nodes": steps}}
    return preset.replace(**_UNARRANGED, instruments=alone, layers={}, master={})
