"""A fact is one number about a program's data, such as a field's value. This module names them.

Code notes each value that it gives a fact, and recalls the fact where it reads that number. From
those, `compiler/compact/survey.py` can tell which facts never change.
"""

from synthaudio.compiler.subset.typesystem import Array, Type
from synthaudio.compiler.subset.writer import Value, Writer

_LENGTH, _PRESENCE = "length of ", "presence of "


def length_of(kind: Type) -> str:
    """Name the length of every list of this type."""
    return f"{_LENGTH}{kind}"


def presence_of(member: Type) -> str:
    """Name the fact that is 1 once any union has held this type."""
    return f"{_PRESENCE}{member}"


def field_of(owner: Type, name: str) -> str:
    """Name a field of every object or NamedTuple of this type.

    Its number is an array's length, or else its first word, which for a union is the tag.
    """
    return f"{owner}.{name}"


def begins_at_zero(fact: str) -> bool:
    """Tell whether a fact has a value before it is given one. A field has none."""
    return fact.startswith((_LENGTH, _PRESENCE))


def note(out: Writer, owner: Type, name: str, value: Value) -> None:
    """Say that a field has been given this value."""
    if value.words:
        out.note(field_of(owner, name), value.words[isinstance(value.type, Array)])


def recall(out: Writer, owner: Type, name: str, value: Value) -> Value:
    """Return a value that has been read from a field."""
    words, place = list(value.words), isinstance(value.type, Array)
    if words:
        words[place] = out.recall(field_of(owner, name), words[place])
    return Value(value.type, words)
