"""A layout says how a saved state lies in the row of `runtime/port/saving.py`.

Each export carries its own, from which JavaScript and Python convert. Each part is a list, and
is led by its kind:

    ticks                  four slots of 32 bits, the highest first
    meter, length          beats and halvings; a unit of `wire.py` and an amount
    flag, number, choice   one slot. A number has its range, and a choice its options
    name                   its checksum, from one of the manifest's tables
    record                 each key in turn. An optional one is led by a flag
    list, table            a count, and then each item, or each name and item

A name or a table says whether a name that the preset lacks is a mistake, or is passed over.
"""

from typing import Any

from synthaudio.music.time import MeterKind
from synthaudio.preset.state import Exact, FadeLength, State
from synthaudio.schema.kinds import Choice, Flag, ListOf, LiteralNumber, Nested, TableOf
from synthaudio.schema.record import Kind, Record

_TABLES = {"scene": "scenes", "faders": "layers", "volumes": "layers"}
_PLAIN: dict[type, str] = {Exact: "ticks", MeterKind: "meter", FadeLength: "length", Flag: "flag"}


def _layout(kind: Kind, key: str, is_strict: bool) -> list[Any]:
    table = _TABLES.get(key, key)
    if type(kind) in _PLAIN:
        return [_PLAIN[type(kind)]]
    if isinstance(kind, LiteralNumber):
        return ["number", kind.low, kind.high, int(kind.whole)]
    if isinstance(kind, Choice):
        return ["choice", list(kind.options)]
    if isinstance(kind, Nested):
        return _record(kind.record, list(kind.record.fields))
    if isinstance(kind, ListOf):
        return ["list", _layout(kind.item, key, False)]
    if isinstance(kind, TableOf):
        # The params of levels are one table here, of names such as "cave.size".
        item = kind.item.item if isinstance(kind.item, TableOf) else kind.item
        return ["table", table, int(is_strict), _layout(item, key, False)]
    return ["name", table, int(key == "scene")]


def _record(record: type[Record], keys: list[str]) -> list[Any]:
    strict = ("params", "faders", "volumes") if record is State else ()
    fields = ((key, record.fields[key]) for key in keys)
    rows = [[k, _layout(f.kind, k, k in strict), int(f.default is None)] for k, f in fields]
    return ["record", rows]


_FIRST = ["volume", "scene"]  # so that C finds them without the layout
STATE_LAYOUT = _record(
    State, [*_FIRST, *(key for key in State.fields if key not in (*_FIRST, "version", "preset"))]
)
