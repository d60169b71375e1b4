"""Keys under the wrong [table] are easy to write and hard to see, so they get their own advice."""

from collections.abc import Iterator, Mapping
from typing import Any

from synthaudio.dsp.effects.effect import EFFECT_TYPES
from synthaudio.dsp.graph.node import Node
from synthaudio.dsp.graph.signal import Name, Signal, terms
from synthaudio.preset.contents import Contents
from synthaudio.preset.instrument import Instrument
from synthaudio.schema.errors import KeyPath, Mistake, Mistakes
from synthaudio.schema.kinds import normalize_name
from synthaudio.schema.record import Record

_TABLES_OF_NAMES = ("params", "instruments", "phrases", "layers", "scenes", "nodes", "sends", "use")
# These became keys after format 1 was released, so an old preset may have a param of that name.
_ONCE_FREE = ("transitions", "levels", "requests", "virtual", "modules", "library")


def _advice(path: KeyPath) -> str | None:
    if len(path) == 4 and path[2] == "nodes" and path[3] in Instrument.fields:
        return "if it is meant for the instrument, move it above its nodes"
    if len(path) > 1 and path[-1] in (*Contents.fields, "use", "extends"):
        return "if it is meant for the whole preset, move it above the first [table]"
    return None


def with_advice(mistake: Mistake) -> Mistake:
    """Return the mistake with advice added, if its key would have been right somewhere else."""
    path, cause = mistake.path, mistake.cause
    if cause.startswith('"nodes" is missing') and len(path) == 2:
        return mistake._replace(
            cause=f'"nodes" is missing: put them under [instruments.{path[1]}.nodes]'
        )
    if any(cause.startswith(f'unknown node type "{tag}"') for tag in EFFECT_TYPES):
        return mistake._replace(cause="this works on a whole bus; put it in a list of `effects`")
    if mistake.file or not (advice := _advice(path)):
        return mistake
    if cause.startswith(("unknown key", "an entry holds")) or path[-2] in _TABLES_OF_NAMES:
        return mistake._replace(cause=f"{cause} ({advice})")
    return mistake


def check_misplaced_keys(preset: Contents, document: Mapping[str, Any]) -> None:
    """Refuse a key such as `tempo = 140` under [params] or among nodes, if nothing reads it."""
    tables: dict[KeyPath, tuple[Record, Mapping[str, Any]]] = {
        ("params",): (preset, document.get("params", {}))
    }
    for name, written in document.get("instruments", {}).items():
        instrument = preset.instruments[normalize_name(name)]
        tables["instruments", name, "nodes"] = instrument, written.get("nodes", {})
    mistakes = Mistakes()
    for path, (reader, table) in tables.items():
        suspects = [k for k, v in table.items() if _advice((*path, k)) and not isinstance(v, dict)]
        suspects = [key for key in suspects if key not in _ONCE_FREE]
        for key in suspects and sorted(set(suspects) - set(_names_read(reader))):
            mistakes.add("nothing reads this name", *path, key)
    mistakes.raise_if_any()


def _names_read(record: Record) -> Iterator[str]:
    for _, _, value in record.leaves():
        for term in terms(value) if isinstance(value, Signal) else ():
            if isinstance(term, Name):
                yield term.name
            elif isinstance(term, Node):
                yield from _names_read(term)
