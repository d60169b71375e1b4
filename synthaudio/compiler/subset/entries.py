"""An entry is an exported method: a way into compiled code from outside."""

from functools import cache
from typing import Any, NamedTuple

from synthaudio.compiler.subset.typesystem import Object, Type, hints_of, resolve


class Entry(NamedTuple):
    """`parameters` begin with the object itself, unless the entry is the one that makes it."""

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


@cache
def entries_of(cls: type) -> dict[str, Entry]:
    entries, owner = {}, Object(cls)
    for name, function in vars(cls).items():
        if getattr(function, "is_exported", False):
            *parameters, result = map(resolve, hints_of(function).values())
            if name == "__init__":
                entries[name] = Entry(owner, function, tuple(parameters), owner)
            else:
                entries[name] = Entry(owner, function, (owner, *parameters), result)
    return entries
