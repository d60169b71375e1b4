"""A call's arguments are checked here, and written as a row in version 1 of the interface.

These numbers repeat `runtime/port/wire.py` as it was for that version, and must never change.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from synthaudio.api.sender import read_time
from synthaudio.dsp.graph.node import SEED
from synthaudio.dsp.graph.signal import Signal
from synthaudio.music.pitch import Pitch
from synthaudio.music.time import BarBeat, Beats, Duration
from synthaudio.preset.commands import Seek
from synthaudio.schema.errors import PresetError, at_key, unknown
from synthaudio.schema.kinds import Choice, ListOf, LiteralNumber, TableOf, Text, expected

VERB, VOICE, AT, FADE, NAME, LAYER, PARAMS = 1, 2, 3, 6, 12, 14, 31
NOW, SECONDS, BAR_BEAT, BEATS, BARS = 0, 2, 3, 4, 5
PAUSE, RESTORE = 5, 18
_FOLLOWS = {"tempo": 1, "key": 2}

Names = Mapping[str, Any]  # the manifest, or what it has for one sound


def find(what: str, rows: Sequence[Sequence[Any]], name: Any) -> Sequence[Any]:
    """Return the row that has this name."""
    name = Text().read(name)
    for row in rows:
        if row[0] == name:
            return row
    raise PresetError(unknown(what, name, [row[0] for row in rows]))


def seed_slots(seed: Any) -> list[float]:
    return list(divmod(SEED.read(seed), 2**32))


def _time(time: Any) -> list[float]:
    if isinstance(time, Signal):
        raise expected("a number", repr(time))
    if isinstance(time, BarBeat):
        return [BAR_BEAT, time.bar, float(time.beat)]
    if isinstance(time, Beats):
        return [BARS if time.are_bars else BEATS, time.number]
    return [NOW] if time == "now" else [SECONDS, time]


def _slots(argument: Sequence[Any], value: Any, names: Names, mark: Callable[[str], int]) -> Any:
    key, kind, _, _, _, low, high, _ = argument
    number = LiteralNumber(low, math.inf if high is None else high)
    if kind in ("sound", "param", "scene", "layer"):
        return [find(kind, names.get(f"{kind}s", []), value)[1]]
    if kind in ("time", "place"):
        return _time(read_time(value) if kind == "time" else Seek(value).seek)
    with at_key(key):
        match kind:
            case "mark":
                return [mark(Text().read(value))]
            case "length":
                return _time(Duration().read(value))
            case "point":
                return ListOf(number, 3, 3).read(value)
            case "seed":
                return seed_slots(value)
            case "follow":
                followed = ListOf(Choice(_FOLLOWS, "thing to follow")).read(value)
                return [sum({_FOLLOWS[what] for what in followed})]
        return [number.read(Pitch().read(value) if kind == "pitch" else value)]


def row_of(
    declared: Sequence[Sequence[Any]],
    values: Mapping[str, Any],
    names: Names,
    mark: Callable[[str], int],
) -> list[float]:
    """Check the values of a method's `declared` arguments, and return them as a row."""
    row = [math.nan] * PARAMS
    for argument in declared:
        key, kind, slot, _, is_required, _, _, usual = argument
        if (value := values.get(key)) is None and is_required:
            raise PresetError(f'"{key}" is missing')
        if kind == "params":
            own = names["sounds"][int(row[NAME])][2].get("params", [])
            with at_key(key):
                given = TableOf(LiteralNumber()).read(value or {})
            row += [x for name, to in given.items() for x in (find("param", own, name)[2], to)]
        else:
            slots = usual if value is None else _slots(argument, value, names, mark)
            row[slot : slot + len(slots)] = slots
    return row
