"""This module finds the facts of the plain data that a program is given."""

from collections.abc import Iterator, Mapping
from typing import Any

from synthaudio.compiler.subset import facts
from synthaudio.compiler.subset.encoders import member_for
from synthaudio.compiler.subset.typesystem import (
    BOOL,
    FLOAT,
    INT,
    Array,
    Enum,
    List,
    Object,
    Tuple,
    Type,
    Union,
    resolve,
)

Facts = Mapping[str, int | None]  # None for one that may have any value


def facts_of(*roots: object) -> Facts:
    """Return the facts of these objects and of all that they hold.

    Of plain numbers only 0 and -1 are told, so that most edits to the data change no fact.
    """
    found: dict[str, int | None] = {}
    seen, waiting = set[int](), [(resolve(type(root)), root) for root in roots]
    while waiting:
        kind, value = waiting.pop()
        if isinstance(kind, Object | List):
            if id(value) in seen:
                continue
            seen.add(id(value))
        for fact, number in _own_facts(kind, value):
            found[fact] = number if found.get(fact, number) == number else None
        waiting += _parts(kind, value)
    return found


def _fields(kind: Type) -> dict[str, Type]:
    if isinstance(kind, Object):
        return {name: field for name, (_, field) in kind.fields.items()}
    if isinstance(kind, Tuple) and kind.names:
        return dict(zip(kind.names, kind.items, strict=True))
    return {}


def _parts(kind: Type, value: Any) -> list[tuple[Type, Any]]:
    if isinstance(kind, Union):
        return [(member_for(kind, type(value)), value)]
    if isinstance(kind, List):
        return [(kind.item, item) for item in value]
    if isinstance(kind, Tuple):
        return list(zip(kind.items, value, strict=True))
    return [(field, getattr(value, name)) for name, field in _fields(kind).items()]


def _own_facts(kind: Type, value: Any) -> Iterator[tuple[str, int | None]]:
    if isinstance(kind, Union):
        yield facts.presence_of(member_for(kind, type(value))), 1
    if isinstance(kind, List) and value:
        yield facts.length_of(kind), None
    for name, field in _fields(kind).items():
        yield facts.field_of(kind, name), _told(field, getattr(value, name))


def _told(kind: Type, value: Any) -> int | None:
    """Return the number that is a field's fact, or None if it is not to be relied on."""
    if isinstance(kind, Union):
        return kind.members.index(member_for(kind, type(value)))
    if isinstance(kind, Array):
        return None if len(value) else 0
    if kind == FLOAT:
        return 0 if repr(float(value)) == "0.0" else None
    if kind == BOOL or isinstance(kind, Enum) or (kind == INT and value in (0, -1)):
        return int(value)
    return None
