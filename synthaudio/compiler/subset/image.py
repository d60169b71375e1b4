"""An image is the memory of compiled code: copies of Python's objects, and a pool for its own."""

import ctypes
import mmap
import struct
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

from synthaudio.compiler.subset import support
from synthaudio.compiler.subset.library import Foreign, address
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

_WORD, _DOUBLE, _TWO_WORDS = struct.Struct("q"), struct.Struct("d"), struct.Struct("qq")
_HEADER = struct.Struct("5q")
_BYTE = ctypes.c_char.from_buffer
_EMPTY_LIST = (ctypes.c_int64 * 5)()  # it has no region, so it can never grow
_PAGE = 2**16
_NO_RESERVE = 0x4000  # without this flag, Linux refuses a mapping larger than its memory

T = TypeVar("T")
Encoder = Callable[[Any, "Store"], bytes]


class Store:
    """This keeps copies of objects and lists where compiled code can read them.

    Arrays are not copied: both sides see the same elements.
    """

    def __init__(self) -> None:
        self.kept: list[object] = []
        self._addresses: dict[int, int] = {}
        self.waiting: list[tuple[int, Callable[[], bytes]]] = []
        self._next = self._end = 0

    def finish(self) -> None:
        """Fill in the copies that have been placed. They are queued, as they may nest deeply."""
        while self.waiting:
            start, body = self.waiting.pop()
            self.fill(start, body())

    def keep(self, owner: T) -> T:
        self.kept.append(owner)
        return owner

    def place(self, value: object, size: int, body: Callable[[int], bytes]) -> int:
        """Return the address of a value's copy, which `body` will fill in if it is new."""
        if id(value) not in self._addresses:
            start = self.reserve(size)
            self._addresses[id(value)] = start
            self.waiting.append((start, lambda: body(start)))
            self.keep(value)
        return self._addresses[id(value)]

    # An export's store, which writes bytes for another machine, does the rest in its own way.

    def reserve(self, size: int) -> int:
        if self._next + size > self._end:
            self.keep(page := np.empty(max(size, min(_PAGE, 64 * len(self.kept))), np.uint8))
            self._next, self._end = address(page), address(page) + len(page)
        self._next += size
        return self._next - size

    def fill(self, address: int, content: bytes) -> None:
        ctypes.memmove(address, content, len(content))

    def empty_list(self) -> int:
        return ctypes.addressof(_EMPTY_LIST)

    def address_of_array(self, array: Any) -> int:
        if array.flags.writeable and array.size:  # this way is several times quicker
            return ctypes.addressof(_BYTE(self.keep(array)))
        return address(self.keep(array))

    def address_of_function(self, function: Foreign) -> int:
        return self.keep(function).address


class Pool:
    """This is the memory from which regions draw. Pages that are never touched cost nothing."""

    def __init__(self, size: int) -> None:
        # Blocks come in a few sizes and are never joined, so half is kept spare.
        self._words = np.frombuffer(_reserved(2 * size + _PAGE & -8), np.int64)
        pool, words = address(self._words), self._words
        self.region = pool + support.POOL_HEADER
        words[support.POOL_NEXT] = self.region + support.LINE
        words[support.POOL_END] = pool + words.nbytes
        words[support.POOL_SPARE] = size
        words[support.POOL_HEADER // 8 + support.REGION_POOL] = pool

    @property
    def touched(self) -> int:
        """Count the bytes that have ever been handed out."""
        return int(self._words[support.POOL_NEXT]) - self.region


def _reserved(size: int) -> mmap.mmap:
    if sys.platform == "win32":
        return mmap.mmap(-1, size)
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE | _NO_RESERVE * (sys.platform == "linux"))


class Handle:
    """This is the base of Python's stand-ins for compiled objects."""

    address: int


@cache
def encoder_for(kind: Type) -> Encoder:
    """Return the function that turns a Python value into the words of this type."""
    if kind == NONE:
        return lambda value, store: b""
    if kind == FLOAT:
        return lambda value, store: _DOUBLE.pack(value)
    if kind == WIDE:
        return lambda value, store: value.to_bytes(16, "little", signed=True)
    if kind == FOREIGN:
        return lambda value, store: _WORD.pack(store.address_of_function(value))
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
    return lambda value, store: _WORD.pack(value)


def row_encoder(kinds: Sequence[Type], before: bytes = b"", after: bytes = b"") -> Encoder:
    """Return the encoder of a tuple. It is written out as source, to be quick for commands."""
    names: dict[str, Any] = {"__name__": __name__, "word": _WORD.pack, "double": _DOUBLE.pack}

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
        return _TWO_WORDS.pack(store.address_of_array(array), array.size)

    return encode


def _tag_and_padding(kind: Union, member: Type) -> tuple[bytes, bytes]:
    return _WORD.pack(kind.members.index(member)), bytes(8 * (kind.size - 1 - member.size))


def _union_encoder(kind: Union) -> Encoder:
    classes = {_python_class(member): member for member in kind.members}

    @cache
    def encoder_of(cls: type) -> Encoder:
        member = classes.get(cls) or classes[float]  # as for an int, or for numpy's floats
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
            return _WORD.pack(store.empty_list())
        return _WORD.pack(store.place(items, _HEADER.size + size * len(items), body))

    return encode


def _object_encoder(kind: Object) -> Encoder:
    @cache
    def layout() -> tuple[int, list[str], Encoder]:  # late, as a class may hold itself
        return 8 * kind.body_size, [*kind.fields], row_encoder([t for _, t in kind.fields.values()])

    def encode(value: Any, store: Store) -> bytes:
        if isinstance(value, Handle):
            return _WORD.pack(value.address)
        size, names, fields = layout()

        def body(start: int) -> bytes:
            return fields([getattr(value, name) for name in names], store)

        return _WORD.pack(store.place(value, size, body))

    return encode
