"""This module finds a class's entries: the exported methods by which compiled code is called."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from synthaudio.compiler.subset.typesystem import Object, OutsideSubset, Type, hints_of, resolve


class Entry(NamedTuple):
    """An entry describes one exported method. `parameters` include `self`, except in `__init__`."""

    owner: Object
    function: Any
    parameters: tuple[Type, ...]
    result: Type

    @property
    def constructs(self) -> bool:
        return bool(self.function.__name__ == "__init__")

    @property
    def symbol(self) -> str:
        return f"{self.owner.cls.__name__}_{self.function.__name__}"


@contextmanager
def locating_errors(function: Any, line: Callable[[], int] = int) -> Iterator[None]:
    """Turn any failure into a refusal that names the function's file, and `line` or its first."""
    try:
        yield
    except Exception as error:
        code, is_foreseen = function.__code__, isinstance(error, OutsideSubset)
        cause = error if is_foreseen else f"this cannot be compiled ({error!r})"
        refusal = OutsideSubset(f"{code.co_filename}:{line() or code.co_firstlineno}: {cause}")
        raise refusal from (None if is_foreseen else error)


@cache
def entries_of(cls: type) -> dict[str, Entry]:
    entries, owner = {}, Object(cls)
    for name, function in vars(cls).items():
        if getattr(function, "is_exported", False):
            with locating_errors(function):
                if "return" not in hints_of(function):
                    raise OutsideSubset(f'{function.__qualname__} needs a type for "return"')
                *parameters, result = map(resolve, hints_of(function).values())
            if name == "__init__":
                entries[name] = Entry(owner, function, tuple(parameters), owner)
            else:
                entries[name] = Entry(owner, function, (owner, *parameters), result)
    return entries
