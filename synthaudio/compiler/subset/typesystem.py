"""This module defines the subset's types. A value of any of them is a row of 64-bit words."""

import enum
import types
import typing
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any, ForwardRef, TypeVar, get_args, get_origin

import numpy as np

from synthaudio.compiler.subset import library


class OutsideSubset(Exception):
    """This error is raised for code that the subset cannot compile."""


@dataclass(frozen=True)
class Scalar:
    """A scalar is a built-in type with no parts. Every type's `size` counts its words."""

    name: str
    size: int = 1

    def __repr__(self) -> str:
        return self.name


NONE, BOOL, INT, FLOAT = Scalar("None", 0), Scalar("bool"), Scalar("int"), Scalar("float")
WIDE, ATOMIC = Scalar("Wide", 2), Scalar("Atomic")
REGION, FOREIGN = Scalar("Region"), Scalar("Foreign")


@dataclass(frozen=True)
class Enum:
    """A member of an IntEnum is its number."""

    cls: type[enum.IntEnum]
    size = 1

    def __repr__(self) -> str:
        return self.cls.__name__


@dataclass(frozen=True)
class Array:
    """An array is the address of its first element, and its length."""

    dtype: np.dtype[Any]
    size = 2

    def __repr__(self) -> str:
        return f"array of {self.dtype}"


@dataclass(frozen=True)
class List:
    """A list or deque is the address of a header, whose words `support` names."""

    item: "Type"
    size = 1

    def __repr__(self) -> str:
        return f"list[{self.item}]"


@dataclass(frozen=True)
class Tuple:
    """A tuple or NamedTuple is its items in a row. It is copied, never shared."""

    items: tuple["Type", ...]
    cls: Any = None

    @cached_property
    def size(self) -> int:
        return sum(item.size for item in self.items)

    @property
    def names(self) -> tuple[str, ...]:
        """Return the names of the items. A plain tuple has none."""
        return self.cls._fields if self.cls else ()

    def span(self, index: int) -> slice:
        """Return the words of one item."""
        start = sum(item.size for item in self.items[:index])
        return slice(start, start + self.items[index].size)

    def __repr__(self) -> str:
        return self.cls.__name__ if self.cls else f"tuple{list(self.items)}"


@dataclass(frozen=True)
class Object:
    """An instance of a class is the address of its fields, which the class body declares."""

    cls: type
    arguments: tuple["Type", ...] = ()
    size = 1

    @property
    def bindings(self) -> dict[TypeVar, "Type"]:
        return dict(zip(getattr(self.cls, "__parameters__", ()), self.arguments, strict=True))

    @property
    def fields(self) -> dict[str, tuple[int, "Type"]]:
        """Return the first word and the type of each field."""
        return _fields(self)

    @property
    def body_size(self) -> int:
        return sum(type.size for _, type in self.fields.values())

    def __repr__(self) -> str:
        return self.cls.__name__ + (f"{list(self.arguments)}" if self.arguments else "")


@dataclass(frozen=True)
class Union:
    """A union is the number of one of its members, then that member's words, then padding."""

    members: tuple["Type", ...]

    @cached_property
    def size(self) -> int:
        return 1 + max(member.size for member in self.members)

    def __repr__(self) -> str:
        return " | ".join(map(repr, self.members))


Type = Scalar | Enum | Array | List | Tuple | Object | Union
Bindings = Mapping[TypeVar, Type]

_SCALARS: dict[Any, Type] = {None: NONE, type(None): NONE, bool: BOOL, int: INT, float: FLOAT}
_SCALARS |= {library.Region: REGION, library.Foreign: FOREIGN}
_ANNOTATED = {"wide": WIDE, "atomic": ATOMIC}


def members_of(kind: Type) -> tuple[Type, ...]:
    """Return the members of a union, or any other type alone."""
    return kind.members if isinstance(kind, Union) else (kind,)


def union_of(*options: Type) -> Type:
    """Return the type that holds any of these. Its members are in one order, however given."""
    members = {member for option in options for member in members_of(option)}
    if len({repr(member) for member in members}) < len(members):
        raise OutsideSubset("two members of a union have the same name")
    return Union(tuple(sorted(members, key=repr))) if len(members) > 1 else members.pop()


def array_of(dtype: Any) -> Array:
    if dtype not in (np.float32, np.float64, np.int32, np.int64):
        raise OutsideSubset("an array holds np.float32, np.float64, np.int32 or np.int64")
    return Array(np.dtype(dtype))


def is_instance(kind: Type, cls: Any) -> bool:
    """Tell whether `isinstance` holds for the values of a type that is not a union."""
    if isinstance(kind, List):
        return cls in (list, deque, object)
    if isinstance(kind, Tuple | Array):
        return issubclass(getattr(kind, "cls", np.ndarray) or tuple, cls)
    if isinstance(kind, Enum | Object):
        return issubclass(kind.cls, cls)
    classes = (known for known, scalar in _SCALARS.items() if known and scalar == kind)
    return issubclass(next(classes, int), cls)


def refuse_special(kind: Type, *methods: str) -> None:
    """Refuse a class that gives its own meaning to an operator, which would be ignored."""
    for method in methods:
        if isinstance(getattr(getattr(kind, "cls", None), method, None), types.FunctionType):
            raise OutsideSubset(f"{kind} defines {method}, which is not in the subset")


def resolve(hint: Any, bindings: Bindings = types.MappingProxyType({})) -> Type:
    """Return the type that an annotation stands for."""
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, TypeVar) and hint in bindings:
        return bindings[hint]
    if isinstance(hint, ForwardRef | str):
        raise OutsideSubset("quote the whole annotation, not a part of it")
    if origin is Annotated and arguments[1] in _ANNOTATED:
        return _ANNOTATED[arguments[1]]
    if ... in arguments or origin is Callable:
        raise OutsideSubset(f"the type {hint} is not in the subset")
    if origin is np.ndarray or getattr(origin, "__name__", "") == "NDArray":
        return array_of((get_args(arguments[-1]) or arguments)[-1])
    inner = tuple(resolve(argument, bindings) for argument in arguments)
    if origin in (types.UnionType, typing.Union):
        return union_of(*inner)
    if origin in (list, deque):
        return List(inner[0])
    if origin is tuple:
        return Tuple(inner)
    if origin is None:
        return _plain(hint)
    if getattr(origin, "__parameters__", ()):
        return Object(origin, inner)
    raise OutsideSubset(f"the type {hint} is not in the subset")


@cache
def _plain(hint: Any) -> Type:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if not isinstance(hint, type) or hint.__module__ == "builtins":
        raise OutsideSubset(f"the type {getattr(hint, '__name__', hint)} is not in the subset")
    if issubclass(hint, enum.IntEnum):
        return Enum(hint)
    if issubclass(hint, tuple):
        kind = Tuple(tuple(map(resolve, hints_of(hint).values())), hint)
        refuse_special(kind, "__len__", "__getitem__", "__iter__")
        return kind
    if issubclass(hint, enum.Enum):
        raise OutsideSubset(f"{hint.__name__} must be an IntEnum")
    return Object(hint)


@cache
def hints_of(declared: Any) -> dict[str, Any]:
    """Return the annotations of a class or function."""
    return typing.get_type_hints(declared, include_extras=True)


@cache
def _fields(owner: Object) -> dict[str, tuple[int, Type]]:
    fields, word = {}, 0
    for name, hint in hints_of(owner.cls).items():
        fields[name] = word, (type := resolve(hint, owner.bindings))
        word += type.size
    return fields
