"""A saved state is converted here to and from a row, by the layout in an export's manifest."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from synthaudio.api.exported.rows import BARS, BEATS, SECONDS
from synthaudio.music.time import Beats
from synthaudio.preset.state import read_state

Manifest = Mapping[str, Any]
_SHIFTS = 96, 64, 32, 0


def state_of(row: Sequence[float], manifest: Manifest, loaded: Collection[str]) -> dict[str, Any]:
    state = _read(manifest["state"], iter(row[1:]), manifest)
    levels: dict[str, dict[str, float]] = {name: {} for name in loaded}
    for name, *_, level in manifest["params"]:
        if level in levels:
            levels[level][name.removeprefix(f"{level}.")] = state["levels"][name]
    return {"version": 1, "preset": manifest["preset"], **state, "levels": levels}


def _read(layout: Sequence[Any], row: Iterator[float], manifest: Manifest) -> Any:
    if layout[0] == "record":
        present = ((key, inner) for key, inner, optional in layout[1] if not optional or next(row))
        return {key: _read(inner, row, manifest) for key, inner in present}
    first = next(row)
    match layout:
        case ["ticks"]:
            parts = zip(_SHIFTS, (first, next(row), next(row), next(row)), strict=True)
            return str(Fraction(sum(int(n) << by for by, n in parts), int(manifest["quarter"])))
        case ["meter"]:
            return f"{int(first)}/{1 << int(next(row))}"
        case ["length"]:
            return next(row) if first == SECONDS else str(Beats(next(row), first == BARS))
        case ["choice", options]:
            return options[int(first)]
        case ["name", table, _]:
            return next((name for name, sum in manifest["checksums"][table] if sum == first), None)
        case ["list", inner]:
            items = [_read(inner, row, manifest) for _ in range(int(first))]
            return [item for item in items if item is not None]
        case ["table", table, _, inner]:
            names = {sum: name for name, sum in manifest["checksums"][table]}
            pairs = [(names.get(next(row)), _read(inner, row, manifest)) for _ in range(int(first))]
            return {name: item for name, item in pairs if name is not None}
    return bool(first) if layout[0] == "flag" else int(first) if layout[3] else first


def row_of_state(written: Any, manifest: Manifest) -> list[float]:
    """Return a state as a row. Raises `PresetError` if it is damaged, or is another preset's."""
    sums = {table: dict(rows) for table, rows in manifest["checksums"].items()}
    state = read_state(written, manifest["preset"], sums["scenes"], sums["params"], sums["layers"])
    return _written(manifest["state"], state, sums, int(manifest["quarter"]))


def _written(layout: Sequence[Any], value: Any, sums: Manifest, quarter: int) -> list[float]:
    def counted(items: list[list[float]]) -> list[float]:
        return [len(items), *(number for item in items for number in item)]

    match layout:
        case ["record", fields]:
            row: list[float] = []
            for key, inner, is_optional in fields:
                row += [(item := getattr(value, key)) is not None][:is_optional]
                row += [] if item is None else _written(inner, item, sums, quarter)
            return row
        case ["ticks"]:
            return [round(value * quarter) >> shift & 0xFFFFFFFF for shift in _SHIFTS]
        case ["meter"]:
            return [value.beats, value.unit.bit_length() - 1]
        case ["length"] if isinstance(value, Beats):
            return [BARS if value.are_bars else BEATS, value.number]
        case ["length"]:
            return [SECONDS, value]
        case ["choice", options]:
            return [options.index(value)]
        case ["name", table, _]:
            return [sums[table].get(value, -1)]
        case ["list", inner]:
            return counted([_written(inner, item, sums, quarter) for item in value])
        case ["table", table, _, inner]:
            if table == "levels":
                value = {f"{level}.{n}": v for level, own in value.items() for n, v in own.items()}
            known = ((sums[table][n], item) for n, item in value.items() if n in sums[table])
            return counted([[sum, *_written(inner, item, sums, quarter)] for sum, item in known])
    return [value]
