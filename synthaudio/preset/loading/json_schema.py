"""The JSON Schema of presets is made from the same declarations that read them."""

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
        "$defs": definitions,
    }
