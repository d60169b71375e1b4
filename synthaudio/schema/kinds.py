"""These kinds read values that have nothing to do with sound: text, choices, lists and tables."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any

from synthaudio.schema.errors import KeyPath, Mistakes, PresetError, at_key, nearest, shown, unknown
from synthaudio.schema.limits import TABLES
from synthaudio.schema.record import Kind, Leaf, Record, Schema

LONGEST_NAME = 80


def expected(what: str, value: object) -> PresetError:
    return PresetError(f"expected {what}, not {shown(value)}")


def normalize_name(name: str) -> str:
    """Return the name stripped and in Unicode NFC, so that names that look alike are equal."""
    return unicodedata.normalize("NFC", name.strip())


def keyword(word: str) -> str:
    """Return a word in a form in which "lowpass", "Low pass" and "low-pass" are equal."""
    return re.sub(r"[\s_-]", "", word).lower()


class Text(Kind):
    """The value is text. Spaces around it, and the spelling of its accents, are ignored."""

    def read(self, value: Any) -> str:
        if not isinstance(value, str):
            raise expected("text in quotes", value)
        return normalize_name(value)

    def schema(self, definitions: Schema) -> Schema:
        return {"type": "string"}

    def describe(self) -> str:
        return "text"


class Flag(Kind):
    """The value is true or false."""

    def read(self, value: Any) -> bool:
        if not isinstance(value, bool):
            raise expected("true or false, without quotes", value)
        return value

    def schema(self, definitions: Schema) -> Schema:
        return {"type": "boolean"}

    def describe(self) -> str:
        return "true or false"


class LiteralNumber(Kind):
    """The value is a number written out in a range, and never an expression."""

    def __init__(
        self, low: float = -1e30, high: float = 1e30, *, unit: str = "", whole: bool = False
    ) -> None:
        self.low, self.high, self.unit, self.whole = low, high, unit, whole

    def read(self, value: Any) -> Any:
        if isinstance(value, bool) or not isinstance(value, float | int | Real):
            raise expected(f"a number{' without quotes' * isinstance(value, str)}", value)
        number: Any = value
        if not self.low <= number <= self.high:
            span = self.span() if abs(number) < 1e18 or self.high < 1e18 else ""
            span = span or f"{self.low:.3g} to {self.high:.3g}"
            raise PresetError(f"{shown(value)} is out of range; use {span}")
        if self.whole and number != int(number):
            raise expected("a whole number", value)
        return int(number) if self.whole else float(number)

    def span(self) -> str:
        low, high = (f"{end:.10g}" if abs(end) < 1e18 else None for end in (self.low, self.high))
        if low and high:
            return f"{low} to {high} {self.unit}".strip()
        limit = f"at least {low}" if low else f"at most {high}" if high else ""
        return f"{limit} {self.unit}".strip()

    def schema(self, definitions: Schema) -> Schema:
        ends = {"minimum": self.low, "maximum": self.high}
        limits = {name: end for name, end in ends.items() if abs(end) < 1e18}
        return {"type": "integer" if self.whole else "number", **limits}

    def describe(self) -> str:
        return self.span() or "number"


class Choice(Text):
    """The value is one of some words, in any case and with any spaces or hyphens."""

    def __init__(self, options: Iterable[str], what: str = "choice") -> None:
        self.options, self.what = options, what

    def read(self, value: Any) -> str:
        choice = super().read(value)
        if choice in self.options:
            return choice
        for option in self.options:
            if keyword(option) == keyword(choice):
                return option
        raise PresetError(unknown(self.what, value, self.options))

    def schema(self, definitions: Schema) -> Schema:
        return {"enum": list(self.options)}

    def describe(self) -> str:
        return ", ".join(f"`{option}`" for option in self.options)


class TextWithFolder(str):
    """This is text from a preset file. It remembers that file's folder, where its paths start."""

    __slots__ = ("folder",)
    folder: Path


def resolve_path(written: str | os.PathLike[str]) -> Path:
    """Return the path that some text names. Paths in presets read alike on every system."""
    if not isinstance(written, TextWithFolder):
        return Path(written)
    text = written.strip().replace("\\", "/")
    if text.startswith("//"):  # on Windows, even to look is to log in to that host
        raise PresetError(f"{shown(written)} is on another computer; copy the file here")
    # macOS stores an accent apart from its letter, and editors type them as one.
    spellings = (text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text))
    paths = [written.folder / spelling for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[0])


def ordinary_file(path: Path) -> Path:
    """Return `path` if it is a regular file, or raise: reading a device or pipe might not end."""
    if os.path.isfile(path):
        return path
    if os.path.exists(path):
        what = "a folder" if os.path.isdir(path) else "a device or a pipe"
        raise PresetError(f"{path} is {what}, not a file")
    close = None
    with suppress(OSError, ValueError):
        stems = map(os.path.splitext, os.listdir(path.parent))
        others = {stem: stem + suffix for stem, suffix in stems if suffix == path.suffix}
        close = others.get(nearest(path.stem, others) or "")
    hint = f'; did you mean "{close}"?' if close and close != path.name else ""
    raise PresetError(f"there is no file {path}{hint}")


class File(Text):
    """The value is the path of a file that exists."""

    def read(self, value: Any) -> Any:
        if not isinstance(value, str | os.PathLike):
            raise expected("a path in quotes", value)
        return ordinary_file(resolve_path(value)).absolute()

    def describe(self) -> str:
        return "path"


class ListOf(Kind):
    """The value is a list whose entries are all of one kind."""

    def __init__(self, item: Kind, least: int = 0, most: int = 100_000) -> None:
        self.item, self.least, self.most = item, least, most

    def read(self, value: Any) -> tuple[Any, ...]:
        if isinstance(value, Mapping) and isinstance(self.item, Nested):
            raise PresetError(
                "expected a list, not one table; write [[double brackets]] or [{ ... }]"
            )
        if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
            raise expected("a list in [brackets]", value)
        mistakes, items, read = Mistakes(), list(value), []
        if not self.least <= len(items) <= self.most:
            count = self.most if self.least == self.most else f"{self.least} to {self.most}"
            raise PresetError(f"expected {count} entries, not {len(items)}")
        for index, item in enumerate(items):
            try:
                read.append(self.item.read(item))
            except PresetError as error:
                mistakes.add_error(error, index)
                read.append(error.salvaged)
        mistakes.raise_if_any(salvaged=tuple(read))
        return tuple(read)

    def schema(self, definitions: Schema) -> Schema:
        items = self.item.schema(definitions)
        return {"type": "array", "items": items, "minItems": self.least, "maxItems": self.most}

    def describe(self) -> str:
        return f"list, each {self.item.describe()}"

    def leaves(self, value: Sequence[Any], path: KeyPath) -> Iterator[Leaf]:
        for index, item in enumerate(value):
            if item is not None:
                yield from self.item.leaves(item, (*path, index))


class Files(ListOf):
    """The value is one path, or a list of them."""

    def __init__(self, most: int) -> None:
        super().__init__(File(), 1, most)

    def read(self, value: Any) -> Any:
        return super().read(value) if isinstance(value, list | tuple) else self.item.read(value)

    def schema(self, definitions: Schema) -> Schema:
        return {"anyOf": [self.item.schema(definitions), super().schema(definitions)]}

    def describe(self) -> str:
        return "path, or list of paths"

    def leaves(self, value: Any, path: KeyPath) -> Iterator[Leaf]:
        return (
            super().leaves(value, path)
            if isinstance(value, tuple)
            else self.item.leaves(value, path)
        )


class TableOf(Kind):
    """The value is a table whose keys are names that the user chooses."""

    def __init__(self, item: Kind, most: int = 1024) -> None:
        self.item, self.most = item, most

    def read(self, value: Any) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise expected("a table of names", value)
        if len(value) > self.most:
            raise PresetError(f"{len(value)} entries are too many; the limit is {self.most}")
        mistakes, read = Mistakes(), {}
        for key, item in value.items():
            name = normalize_name(str(key))
            if not 0 < len(name) <= LONGEST_NAME:
                mistakes.add(f"a name has 1 to {LONGEST_NAME} characters", str(key))
            elif name in read:
                mistakes.add("this name is there twice", name)
            else:
                try:
                    read[name] = self.item.read(item)
                except PresetError as error:
                    mistakes.add_error(error, name)
                    read[name] = error.salvaged
        mistakes.raise_if_any(salvaged=read)
        return read

    def schema(self, definitions: Schema) -> Schema:
        return {"type": "object", "additionalProperties": self.item.schema(definitions)}

    def describe(self) -> str:
        return f"table, each {self.item.describe()}"

    def leaves(self, value: Mapping[str, Any], path: KeyPath) -> Iterator[Leaf]:
        for name, item in value.items():
            if item is not None:
                yield from self.item.leaves(item, (*path, name))


class Nested(Kind):
    """The value is a table that is read as one type of record."""

    def __init__(self, record: type[Record]) -> None:
        self.record = record

    def read(self, value: Any) -> Any:
        if isinstance(value, self.record):
            return value
        if not isinstance(value, Mapping):
            raise PresetError(f"expected a table, not {shown(value)}", salvaged=self.record.blank())
        TABLES.spend(1)
        return self.record(**value)

    def schema(self, definitions: Schema) -> Schema:
        return self.record.schema(definitions)

    def describe(self) -> str:
        return self.record.__name__.lower()

    def leaves(self, value: Record, path: KeyPath) -> Iterator[Leaf]:
        return value.leaves(path)


class Typed(Nested):
    """The value is one of several types of record, chosen by the table's `type` key."""

    def __init__(self, base: type[Record], types: Mapping[str, type[Record]]) -> None:
        super().__init__(base)
        self.types = types

    def read(self, value: Any) -> Any:
        if not isinstance(value, Mapping):
            return super().read(value)
        TABLES.spend(1)
        if "type" not in value:
            if key := nearest("type", map(str, value)):
                raise PresetError(unknown("key", key, ["type"])).under(key)
            raise PresetError(f'"type" is missing; choose from {", ".join(self.types)}')
        with at_key("type"):
            name = Choice(self.types, f"{self.describe()} type").read(value["type"])
        return self.types[name](**{key: item for key, item in value.items() if key != "type"})

    def schema(self, definitions: Schema) -> Schema:
        family = self.describe()
        if family not in definitions:
            options = definitions.setdefault(family, {"anyOf": []})["anyOf"]
            for name, record in self.types.items():
                option = record.schema(definitions)
                option["properties"]["type"] = {"const": name}
                options.append(option)
        return {"$ref": f"#/$defs/{family}"}
