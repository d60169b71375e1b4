"""`Record` is the base class of every table that a preset can hold."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple, Self

from synthaudio.schema.errors import (
    KeyPath,
    LimitError,
    Mistake,
    Mistakes,
    PresetError,
    nearest,
    unknown,
)

Schema = dict[str, Any]
REQUIRED: Any = object()


class Kind:
    """A kind reads and checks one type of value, and describes it for editors and the docs."""

    def read(self, value: Any) -> Any:
        """Return the value in its final form. Reading that again must change nothing."""
        raise NotImplementedError

    def schema(self, definitions: Schema) -> Schema:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError

    def leaves(self, value: Any, path: KeyPath) -> Iterator["Leaf"]:
        yield Leaf(path, self, value)


class Leaf(NamedTuple):
    """A leaf is a single value inside a record, with its key path and its kind."""

    path: KeyPath
    kind: Kind
    value: Any


class Field(NamedTuple):
    """A field declares one key of a record: its kind, its line in the docs and its default."""

    kind: Kind
    doc: str
    default: Any


def field(kind: Kind, doc: str, default: Any = REQUIRED) -> Any:
    """Declare a key. Its default is written as a user would write the value."""
    return Field(kind, doc, default)


class Record:
    """A record is an immutable table of declared fields, built from keywords and checked.

    The first field may also be given by position. `None` stands for a key that is left out.
    """

    fields: ClassVar[dict[str, Field]] = {}
    _defaults: ClassVar[dict[str, Any]] = {}
    _required: ClassVar[list[str]] = []
    given: dict[str, Any]

    def __init_subclass__(cls) -> None:
        cls.fields, cls._defaults = dict(cls.fields), dict(cls._defaults)
        for name in inspect.get_annotations(cls):
            if declared := cls._declare(name, vars(cls).get(name, REQUIRED)):
                name = "from" if name == "from_" else name  # which Python does not allow
                cls.fields[name] = declared
                default = declared.default
                unset = default is None or default is REQUIRED
                cls._defaults[name] = None if unset else declared.kind.read(default)
        cls._required = [name for name, f in cls.fields.items() if f.default is REQUIRED]

    @classmethod
    def _declare(cls, name: str, value: Any) -> Field | None:
        return value if isinstance(value, Field) else None

    def __init__(self, first: Any = None, /, **given: Any) -> None:
        if first is not None:
            given = {next(iter(self.fields)): first, **given}
        mistakes, read = Mistakes(), {}
        for name, value in given.items():
            if name not in self.fields:
                mistakes.add(unknown("key", name, self.fields), name)
                # Take it as it was probably meant, so that one slip is reported only once.
                if (meant := nearest(name, self.fields)) and meant not in given:
                    with suppress(PresetError):
                        read[meant] = self.fields[meant].kind.read(value)
            elif value is not None:
                try:
                    read[name] = self.fields[name].kind.read(value)
                except PresetError as error:
                    mistakes.add_error(error, name)
                    if error.salvaged is not None:
                        read[name] = error.salvaged
        for name in self._required:
            if name not in read and given.get(name) is None:
                mistakes.add(f'"{name}" is missing: {self.fields[name].doc or "it has no default"}')
        vars(self).update(self._defaults, **read, given=read)
        mistakes.raise_if_any(salvaged=self)
        try:
            self.check()
        except PresetError as error:
            if error.salvaged is None and not isinstance(error, LimitError):
                error.salvaged = self
            raise

    @classmethod
    def blank(cls) -> Self:
        """Return a placeholder for a record that cannot be read. Required keys are `None`."""
        record = cls.__new__(cls)
        vars(record).update(cls._defaults, given={})
        return record

    def check(self) -> None:
        """Raise `PresetError` if the fields do not make sense together."""

    def lint(self) -> Iterator[Mistake]:
        """Yield a warning for each key that is allowed, but unlikely to do what was meant."""
        yield from ()

    def replace(self, **changes: Any) -> Self:
        """Return a copy with some keys changed."""
        return type(self)(**{**self.given, **changes})

    def leaves(self, path: KeyPath = ()) -> Iterator[Leaf]:
        """Yield every single value in this record and in the records nested in it."""
        for name, declared in self.fields.items():
            if (value := getattr(self, name)) is not None:
                yield from declared.kind.leaves(value, (*path, name))

    @classmethod
    def summary(cls) -> str:
        return " ".join(inspect.cleandoc(cls.__doc__ or "").split("\n\n")[0].split())

    @classmethod
    def schema(cls, definitions: Schema) -> Schema:
        properties = {}
        for name, (kind, doc, default) in cls.fields.items():
            properties[name] = {**kind.schema(definitions), "description": doc}
            if default is not None and default is not REQUIRED:
                properties[name]["default"] = default
        return {
            "type": "object",
            "description": cls.summary(),
            "properties": properties,
            "additionalProperties": False,
        }

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} cannot be changed; use replace()")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.given.items())})"
