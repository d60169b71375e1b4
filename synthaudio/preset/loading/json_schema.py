"""The JSON Schema of presets is made from the same declarations that read them."""

from synthaudio.dsp.effects.effect import EFFECT_TYPES
from synthaudio.dsp.graph.node import NODE_TYPES
from synthaudio.preset.loading.loader import Preset
from synthaudio.schema.record import Schema


def json_schema() -> Schema:
    """Return the schema for editors. It requires no key of a table, as `extends` may supply any."""
    definitions: Schema = {}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "synthaudio preset",
        **Preset.schema(definitions),
        "description": "A sound or a piece of music.",
        "anyOf": [
            *({"required": [key]} for key in ("modules", "use", "extends")),
            _built_in_only(),
        ],
        "$defs": definitions,
    }


def _built_in_only() -> Schema:
    """Return the schema that allows only built-in types, for a file that can have no modules."""
    node, effect = (
        {"properties": {"type": {"enum": [*types]}}} for types in (NODE_TYPES, EFFECT_TYPES)
    )
    bus = {"properties": {"effects": {"items": effect}, "nodes": {"additionalProperties": node}}}
    buses = {"additionalProperties": bus}
    return {"properties": {"master": bus, "layers": buses, "instruments": buses}}
