"""This module lets Python make compiled objects, read their fields and call their methods."""

import ctypes
import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, Protocol, TypeVar, cast, overload

import numpy as np

from synthaudio.compiler.subset.entries import Entry, entries_of
from synthaudio.compiler.subset.image import Handle, Pool, Store, row_encoder
from synthaudio.compiler.subset.typesystem import (
    BOOL,
    FLOAT,
    NONE,
    WIDE,
    Array,
    Enum,
    List,
    Object,
    Tuple,
    Type,
    Union,
)

T = TypeVar("T")
Decoder = Callable[[bytes, int, "Instance"], Any]  # it reads from that byte on

# PYFUNCTYPE keeps the GIL, so a call is atomic to other Python threads and to signal handlers.
_ENTRY = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p)
_WORD, _DOUBLE, _TWO_WORDS = struct.Struct("q"), struct.Struct("d"), struct.Struct("qq")


class Fault(RuntimeError):
    """Compiled code stopped where Python would have raised, or where a number was too large."""


class Code(Protocol):
    """This is machine code that has been loaded."""

    faults: Sequence[str]

    def __hash__(self) -> int: ...

    def address_of(self, symbol: str) -> int: ...


class Interpreter:
    """This runs the subset as the ordinary Python that it is."""

    def new(self, cls: Callable[..., T], *arguments: Any) -> T:
        return cls(*arguments)


class Instance(Interpreter):
    """This runs the subset compiled, with a pool of `size` bytes. It lives while its objects do."""

    def __init__(self, code: Code, size: int) -> None:
        self.code, self.pool, self._store = code, Pool(size), Store()
        self._callers: dict[str, Callable[..., Any]] = {}

    def new(self, cls: Callable[..., T], *arguments: Any) -> T:
        """Make an object. Python's objects among the arguments are copied, and kept."""
        return cast("T", self.call(entries_of(cls)["__init__"], *arguments, store=self._store))

    def call(self, entry: Entry, *arguments: Any, store: Store | None = None) -> Any:
        """Without a `store`, the copies of the arguments last only until the call returns."""
        function, encoder, decode, buffer = _prepared(entry, self.code)
        store = store or Store()
        words = buffer()
        words.raw = store.encode(arguments, encoder)
        if fault := function(self.pool.region, words):
            raise Fault(self.code.faults[fault - 1])
        return decode(words.raw, 0, self)


@cache
def _prepared(entry: Entry, code: Code) -> tuple[Any, Any, Decoder, Any]:
    size = max(entry.result.size, sum(kind.size for kind in entry.parameters), 1)
    function = _ENTRY(code.address_of(entry.symbol))
    return (
        function,
        row_encoder(entry.parameters),
        _decoder_for(entry.result),
        ctypes.c_char * (8 * size),
    )


class Proxy(Handle):
    """This stands for a compiled object. Each read of a field looks at the object anew."""

    def __init__(self, kind: Object, address: int, instance: Instance) -> None:
        self._kind, self.address, self.instance = kind, address, instance

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._kind.cls

    def __getattr__(self, name: str) -> Any:
        if name in self._kind.fields:
            word, kind = self._kind.fields[name]
            return _read(self.address + 8 * word, kind, self.instance)
        if name not in entries_of(self._kind.cls):
            raise AttributeError(f"{self._kind} has no field or exported method {name}")
        return partial(self.instance.call, entries_of(self._kind.cls)[name], self)


class _ListProxy(Sequence[Any]):
    def __init__(self, item: Type, header: int, instance: Instance) -> None:
        self._item, self._header, self._instance = item, header, instance

    def __len__(self) -> int:
        return ctypes.c_int64.from_address(self._header + 8).value

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        first, length = _TWO_WORDS.unpack(ctypes.string_at(self._header, 16))
        size, chosen = 8 * self._item.size, range(length)[index]
        if isinstance(chosen, int):
            return _read(first + size * chosen, self._item, self._instance)
        content, decode = ctypes.string_at(first, size * length), _decoder_for(self._item)
        return [decode(content, size * number, self._instance) for number in chosen]

    def __iter__(self) -> Any:
        return iter(self[:])


def _read(address: int, kind: Type, instance: Instance) -> Any:
    return _decoder_for(kind)(ctypes.string_at(address, 8 * kind.size), 0, instance)


def _word(content: bytes, at: int) -> Any:
    return _WORD.unpack_from(content, at)[0]


@cache
def _decoder_for(kind: Type) -> Decoder:
    """Return the function that turns the words of this type into a Python value."""
    if kind == NONE:
        return lambda content, at, _: None
    if kind == FLOAT:
        return lambda content, at, _: _DOUBLE.unpack_from(content, at)[0]
    if kind == WIDE:
        return lambda content, at, _: int.from_bytes(content[at : at + 16], "little", signed=True)
    if kind == BOOL or isinstance(kind, Enum):
        cls = getattr(kind, "cls", bool)
        return lambda content, at, _: cls(_word(content, at))
    if isinstance(kind, Object):
        return lambda content, at, instance: Proxy(kind, _word(content, at), instance)
    if isinstance(kind, List):
        return lambda content, at, instance: _ListProxy(kind.item, _word(content, at), instance)
    if isinstance(kind, Array):
        return partial(_array, kind.dtype)
    if isinstance(kind, Union):
        members = [_decoder_for(member) for member in kind.members]
        return lambda content, at, instance: members[_word(content, at)](content, at + 8, instance)
    if isinstance(kind, Tuple):
        items = [(_decoder_for(item), 8 * kind.span(n).start) for n, item in enumerate(kind.items)]
        make = kind.cls._make if kind.cls else tuple
        return lambda content, at, instance: make([d(content, at + n, instance) for d, n in items])
    return lambda content, at, _: _word(content, at)


def _array(dtype: np.dtype[Any], content: bytes, at: int, instance: Instance) -> Any:
    """Return a view, which keeps the instance's memory alive."""
    first, length = _TWO_WORDS.unpack_from(content, at)
    memory: Any = (ctypes.c_char * (length * dtype.itemsize)).from_address(first)
    memory.instance = instance
    return np.frombuffer(memory, dtype)
