"""An encoder turns a Python value into the words that compiled code reads."""

import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from synthaudio.compiler.subset.image import Store
from synthaudio.compiler.subset.typesystem import (
    FLOAT,
    FOREIGN,
    INT,
    NONE,
    WIDE,
    Array,
    List,
    Object,
    Tuple,
    Type,
    Union,
)

WORD, DOUBLE, TWO_WORDS = struct.Struct("q"), struct.Struct("d"), struct.Struct("qq")
_HEADER = struct.Struct("5q")

Encoder = Callable[[Any, Store], bytes]


class Handle:
    """A handle stands for an object that is already compiled, and so is passed by its address."""

    address: int


@cache
def encoder_for(kind: Type) -> Encoder:
    """Return the function that turns a Python value into the words of this type."""
    if kind == NONE:
        return lambda value, store: b""
    if kind == FLOAT:
        return lambda value, store: DOUBLE.pack(value)
    if kind == WIDE:
        return lambda value, store: value.to_bytes(16, "little", signed=True)
    if kind == FOREIGN:
        return lambda value, store: WORD.pack(store.address_of_function(value))
    if isinstance(kind, Array):
        return _array_encoder(kind)
    if isinstance(kind, Tuple):
        return row_encoder(kind.items)
    if isinstance(kind, Union):
        return _union_encoder(kind)
    if isinstance(kind, List):
        return _list_encoder(kind)
    if isinstance(kind, Object):
        return _object_encoder(kind)
    return lambda value, store: WORD.pack(value)


def row_encoder(kinds: Sequence[Type], before: bytes = b"", after: bytes = b"") -> Encoder:
    """Return the encoder of a tuple. It is written out as source, to be quick for commands."""
    names: dict[str, Any] = {"__name__": __name__, "word": WORD.pack, "double": DOUBLE.pack}

    def source(kind: Type, value: str) -> str:
        if kind in (INT, FLOAT):
            return f"{'word' if kind == INT else 'double'}({value})"
        if isinstance(kind, Tuple):
            return ", ".join(source(item, f"{value}[{n}]") for n, item in enumerate(kind.items))
        names[name := f"encode{len(names)}"] = encoder_for(kind)
        if isinstance(kind, Union) and FLOAT in kind.members:
            tag, padding = _tag_and_padding(kind, FLOAT)
            quick = f"{tag!r} + double({value}) + {padding!r}"
            return f"({quick} if {value}.__class__ is float else {name}({value}, store))"
        return f"{name}({value}, store)"

    parts = filter(None, (repr(before), source(Tuple(tuple(kinds)), "row"), repr(after)))
    # Compiled first, as an `eval` of text makes Python forget that it is exiting for Ctrl-C.
    code = compile(f"lambda row, store: b''.join(({', '.join(parts)}))", "<encoder>", "eval")
    encoder: Encoder = eval(code, names)
    return encoder


def _array_encoder(kind: Array) -> Encoder:
    def encode(array: Any, store: Store) -> bytes:
        flags = array.flags
        if array.dtype != kind.dtype or array.ndim != 1 or not flags.c_contiguous:
            raise TypeError(f"expected a flat {kind}")
        return TWO_WORDS.pack(store.address_of_array(array), array.size)

    return encode


def _tag_and_padding(kind: Union, member: Type) -> tuple[bytes, bytes]:
    return WORD.pack(kind.members.index(member)), bytes(8 * (kind.size - 1 - member.size))


def member_for(kind: Union, cls: type) -> Type:
    """Return the member of a union that holds Python's values of this class."""
    classes = {_python_class(member): member for member in kind.members}
    return classes.get(cls) or classes[float]  # as for an int, or for numpy's floats


def _union_encoder(kind: Union) -> Encoder:
    @cache
    def encoder_of(cls: type) -> Encoder:
        member = member_for(kind, cls)
        tag, padding = _tag_and_padding(kind, member)
        if isinstance(member, Tuple):
            return row_encoder(member.items, tag, padding)
        encode = encoder_for(member)
        return lambda value, store: tag + encode(value, store) + padding

    return lambda value, store: encoder_of(value.__class__)(value, store)


def _python_class(kind: Type) -> Any:
    if isinstance(kind, List | Array):
        return list if isinstance(kind, List) else np.ndarray
    if isinstance(kind, Tuple):
        return kind.cls or tuple
    plain = {"None": type(None), "float": float, "bool": bool}
    return getattr(kind, "cls", None) or plain.get(repr(kind), int)


def _list_encoder(kind: List) -> Encoder:
    item, size = encoder_for(kind.item), 8 * kind.item.size

    def encode(items: Any, store: Store) -> bytes:
        def body(start: int) -> bytes:
            first = start + _HEADER.size
            header = _HEADER.pack(first, len(items), len(items), first, 0)
            return b"".join([header, *[item(each, store) for each in items]])

        if not items:
            return WORD.pack(store.empty_list())
        return WORD.pack(store.place(items, _HEADER.size + size * len(items), body))

    return encode


def _object_encoder(kind: Object) -> Encoder:
    @cache
    def layout() -> tuple[int, list[str], Encoder]:  # late, as a class may hold itself
        return 8 * kind.body_size, [*kind.fields], row_encoder([t for _, t in kind.fields.values()])

    def encode(value: Any, store: Store) -> bytes:
        if isinstance(value, Handle):
            return WORD.pack(value.address)
        size, names, fields = layout()

        def body(start: int) -> bytes:
            return fields([getattr(value, name) for name in names], store)

        return WORD.pack(store.place(value, size, body))

    return encode
