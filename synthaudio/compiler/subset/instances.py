"""This module lets Python make compiled objects, read their fields and call their methods."""

import ctypes
import struct
from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from typing import Any, Protocol, TypeVar, cast, overload

import numpy as np

from synthaudio.compiler.subset.encoders import DOUBLE, TWO_WORDS, WORD, Handle, row_encoder
from synthaudio.compiler.subset.entries import Entry, entries_of
from synthaudio.compiler.subset.image import Pool, Store
from synthaudio.compiler.subset.support import LIST_LENGTH
from synthaudio.compiler.subset.typesystem import (
    BOOL,
    FLOAT,
    INT,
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
_ENTRY = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
_QUICK_ENTRY = ctypes.PYFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_char_p)
_NUMBERS: dict[Type, str] = {INT: "q", BOOL: "q", FLOAT: "d"}


class Fault(RuntimeError):
    """A fault stops compiled code where Python would raise, or where a number is too large."""


class Code(Protocol):
    """Loaded machine code gives the address of each symbol, and describes its faults."""

    faults: Sequence[str]

    def __hash__(self) -> int: ...

    def address_of(self, symbol: str) -> int: ...


class Interpreter:
    """An interpreter runs the subset as the ordinary Python that it is."""

    def new(self, cls: Callable[..., T], *arguments: Any) -> T:
        return cls(*arguments)


class Instance(Interpreter):
    """An instance runs compiled code in a pool of `size` bytes, and lives while its objects do.

    Instances that share a `store` share the copies of the Python objects that they are given.
    """

    def __init__(self, code: Code, size: int, store: Store | None = None) -> None:
        self.code, self.pool, self._store = code, Pool(size), store or Store()

    def new(self, cls: Callable[..., T], *arguments: Any) -> T:
        """Make an object. Python's objects among the arguments are copied, and kept."""
        return cast("T", self.method(entries_of(cls)["__init__"], None, self._store)(*arguments))

    def method(
        self, entry: Entry, owner: int | None, store: Store | None = None
    ) -> Callable[..., Any]:
        """Return an entry as a function, bound to the object at the address `owner` if it has one.

        Without a `store`, the copies of its arguments last only until it returns.
        """
        if (
            owner is not None
            and entry.result == NONE
            and _NUMBERS.keys() >= {*entry.parameters[1:]}
        ):
            return self._quick_method(entry, owner)
        function, encoder, decode, buffer = _prepared(entry, self.code)
        region, first = self.pool.region, b"" if owner is None else WORD.pack(owner)
        # A call can interrupt another, as from a signal handler, so each borrows its own buffer.
        spares: list[tuple[Any, int, Store]] = []

        def call(*arguments: Any) -> Any:
            try:
                words, address, copies = spare = spares.pop()
            except IndexError:
                words, copies = buffer(), store or Store()
                spare = words, (address := ctypes.addressof(words)), copies
            words.raw = first + encoder(arguments, copies)
            if copies.waiting:
                copies.finish()
            if fault := function(region, address):
                raise Fault(self.code.faults[fault - 1])
            result = decode(words, 0, self)
            if not copies.kept:
                spares.append(spare)
            return result

        return call

    def _quick_method(self, entry: Entry, owner: int) -> Callable[..., None]:
        """Bind a method that takes only numbers and returns nothing, and so needs no buffer."""
        pack = struct.Struct("q" + "".join(_NUMBERS[kind] for kind in entry.parameters[1:])).pack
        function, region = _QUICK_ENTRY(self.code.address_of(entry.symbol)), self.pool.region

        def call(*arguments: Any) -> None:
            if fault := function(region, pack(owner, *arguments)):
                raise Fault(self.code.faults[fault - 1])

        return call


@cache
def _prepared(entry: Entry, code: Code) -> tuple[Any, Any, Decoder, Any]:
    size = max(entry.result.size, sum(kind.size for kind in entry.parameters), 1)
    encoder = row_encoder(entry.parameters[not entry.constructs :])
    function = _ENTRY(code.address_of(entry.symbol))
    return function, encoder, _decoder_for(entry.result), ctypes.c_char * (8 * size)


class _Members:
    """This table has the decoder of each field of a class. It is kept, as types hash slowly."""

    def __init__(self, kind: Object) -> None:
        self.kind = kind

    @cached_property
    def fields(self) -> dict[str, tuple[int, int, Decoder]]:
        fields = self.kind.fields.items()
        return {
            name: (8 * word, 8 * kind.size, _decoder_for(kind)) for name, (word, kind) in fields
        }


class Proxy(Handle):
    """A proxy stands for a compiled object. Each read of a field looks at the object anew."""

    def __init__(self, members: _Members, address: int, instance: Instance) -> None:
        self._members, self.address, self.instance = members, address, instance

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._members.kind.cls

    def __getattr__(self, name: str) -> Any:
        if field := self._members.fields.get(name):
            offset, size, decode = field
            return decode(ctypes.string_at(self.address + offset, size), 0, self.instance)
        if not (entry := entries_of(self.__class__).get(name)):
            raise AttributeError(f"{self._members.kind} has no field or exported method {name}")
        setattr(self, name, method := self.instance.method(entry, self.address))
        return method


class _ListProxy(Sequence[Any]):
    """This sequence reads a compiled list."""

    def __init__(self, decode: Decoder, size: int, header: int, instance: Instance) -> None:
        self._decode, self._size, self._header, self._instance = decode, size, header, instance

    def __len__(self) -> int:
        return ctypes.c_int64.from_address(self._header + 8 * LIST_LENGTH).value

    @overload
    def __getitem__(self, index: int) -> Any: ...
    @overload
    def __getitem__(self, index: slice) -> list[Any]: ...
    def __getitem__(self, index: int | slice) -> Any:
        first, length = TWO_WORDS.unpack(ctypes.string_at(self._header, 16))
        size, decode, chosen = self._size, self._decode, range(length)[index]
        if isinstance(chosen, int):
            return decode(ctypes.string_at(first + size * chosen, size), 0, self._instance)
        content = ctypes.string_at(first, size * length)
        return [decode(content, size * number, self._instance) for number in chosen]

    def __iter__(self) -> Any:
        return iter(self[:])


def _word(content: bytes, at: int) -> Any:
    return WORD.unpack_from(content, at)[0]


@cache
def _decoder_for(kind: Type) -> Decoder:
    """Return the function that turns the words of this type into a Python value."""
    if kind == NONE:
        return lambda content, at, _: None
    if kind == FLOAT:
        return lambda content, at, _: DOUBLE.unpack_from(content, at)[0]
    if kind == WIDE:
        return lambda content, at, _: int.from_bytes(content[at : at + 16], "little", signed=True)
    if kind == BOOL or isinstance(kind, Enum):
        cls = getattr(kind, "cls", bool)
        return lambda content, at, _: cls(_word(content, at))
    if isinstance(kind, Object):
        members = _Members(kind)
        return lambda content, at, instance: Proxy(members, _word(content, at), instance)
    if isinstance(kind, List):
        item = _decoder_for(kind.item), 8 * kind.item.size
        return lambda content, at, instance: _ListProxy(*item, _word(content, at), instance)
    if isinstance(kind, Array):
        return partial(_array, kind.dtype)
    if isinstance(kind, Union):
        options = [_decoder_for(member) for member in kind.members]
        return lambda content, at, instance: options[_word(content, at)](content, at + 8, instance)
    if isinstance(kind, Tuple):
        items = [(_decoder_for(item), 8 * kind.span(n).start) for n, item in enumerate(kind.items)]
        make = kind.cls._make if kind.cls else tuple
        return lambda content, at, instance: make([d(content, at + n, instance) for d, n in items])
    return lambda content, at, _: _word(content, at)


def _array(dtype: np.dtype[Any], content: bytes, at: int, instance: Instance) -> Any:
    """Return a view, which keeps the instance's memory alive."""
    first, length = TWO_WORDS.unpack_from(content, at)
    memory: Any = (ctypes.c_char * (length * dtype.itemsize)).from_address(first)
    memory.instance = instance
    return np.frombuffer(memory, dtype)
