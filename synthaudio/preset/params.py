"""Params are the named knobs of a preset."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from synthaudio.schema.errors import Mistakes, PresetError, at_key, unknown
from synthaudio.schema.kinds import LiteralNumber, Nested, TableOf, Text, normalize_name
from synthaudio.schema.record import Record, Schema, field


class Param(Record):
    """A param is a knob that expressions read, and that `--set`, timelines and games can turn."""

    default: float = field(LiteralNumber(), "Its value at first")
    min: float = field(LiteralNumber(), "The least it can be", -1e30)
    max: float = field(LiteralNumber(), "The most it can be", 1e30)
    description: str = field(Text(), "What it does, for `show`", "")

    def check(self) -> None:
        if self.min > self.max:
            raise PresetError(f"min ({self.min:g}) is above max ({self.max:g})")
        with at_key("default"):
            self.range.read(self.default)

    @property
    def range(self) -> LiteralNumber:
        return LiteralNumber(self.min, self.max)

    def limit(self, value: float) -> float:
        return min(max(value, self.min), self.max)


class _OneParam(Nested):
    """The value is a param's table, or just its default."""

    def read(self, value: Any) -> Any:
        try:
            table = (
                value
                if isinstance(value, Mapping | Param)
                else {"default": LiteralNumber().read(value)}
            )
            return super().read(table)
        except PresetError as error:  # its name stands, but nothing can be worked out from it
            raise PresetError(*error.mistakes, salvaged=Param.blank()) from None


class DottedTable(TableOf):
    """The value is a table by param. TOML nests `footstep.weight = 1`; here it is one name."""

    def read(self, value: Any) -> dict[str, Any]:
        return super().read(dict(dotted(value)) if isinstance(value, Mapping) else value)


class Params(DottedTable):
    """The value is a table that declares params."""

    def __init__(self) -> None:
        super().__init__(_OneParam(Param))

    def schema(self, definitions: Schema) -> Schema:
        table = {"$ref": "#/$defs/params"}
        options = [{"type": "number"}, self.item.schema(definitions), table]
        definitions["params"] = {"type": "object", "additionalProperties": {"anyOf": options}}
        return table


def dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield the entries of nested tables under dotted names. A param's own table stays whole."""
    for name, value in table.items():
        if isinstance(value, Mapping) and value and Param.fields.keys().isdisjoint(value):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def all_knobs(
    own: Mapping[str, Param], used: Mapping[str, Mapping[str, Param]]
) -> dict[str, Param]:
    """Return a preset's params, and under dotted names those of the presets that it uses."""
    knobs = {name: param for name, param in own.items() if "." not in name}
    theirs = {f"{alias}.{name}": p for alias, params in used.items() for name, p in params.items()}
    for name in own.keys() & theirs.keys():
        with suppress(PresetError):  # it is reported along with the preset's other mistakes
            theirs[name] = theirs[name].replace(**own[name].given)
    return knobs | theirs


def find_param(params: Mapping[str, Param], name: str) -> Param:
    if name not in params:
        raise PresetError(unknown("param", name, params))
    return params[name]


def settings(params: Mapping[str, Param], given: Mapping[str, Any] | None) -> dict[str, float]:
    """Return every param's value: those given, after checking, and the rest at their defaults."""
    values, mistakes = {name: param.default for name, param in params.items()}, Mistakes()
    for name, value in (given or {}).items():
        with mistakes.at("params", name):
            name = normalize_name(name)
            values[name] = find_param(params, name).range.read(value)
    mistakes.raise_if_any()
    return values
