"""The interface of an export is worked out here from the Python methods and their commands.

Every binding is generated from `METHODS`, and encodes a call as `runtime/port/wire.py` says.
"""

import inspect
from collections.abc import Iterator
from typing import Any, NamedTuple

from synthaudio.api.controls import Controls
from synthaudio.api.levels import Level
from synthaudio.api.sender import UNNAMED
from synthaudio.api.voice import Voice
from synthaudio.preset import commands
from synthaudio.preset.commands import COMMANDS
from synthaudio.runtime.port import wire
from synthaudio.schema.kinds import LiteralNumber

VERSION = 1
_OWNERS = {"engine": Controls, "voice": Voice, "level": Level}
_NOT_COMMANDS = ("state", "restore")
# What each argument is, unless it is a plain number.
_KINDS = {
    "at": "time",
    "fade": "length",
    "to": "place",
    "position": "point",
    "forward": "point",
    "note": "pitch",
    **{name: name for name in ("layer", "seed", "params", "follow")},
}
_NAMED = {"play": "sound", "set": "param", "scene": "scene", "mark": "mark"}


class Argument(NamedTuple):
    """An argument of a method has a slot in the row, which gets `default` if it is not given."""

    name: str
    kind: str
    slot: int
    is_positional: bool
    is_required: bool
    low: float = 0.0
    high: float = 0.0
    default: tuple[float, ...] = ()


class Method(NamedTuple):
    """A method is a command as a game calls it. Its owner is an engine, a voice or a level."""

    owner: str
    name: str
    verb: int
    arguments: list[Argument]
    doc: str


def _argument(method: str, parameter: inspect.Parameter) -> Argument:
    command, name = COMMANDS[method], parameter.name
    kind = _NAMED[method] if name == "name" else _KINDS.get(name, "number")
    slot = wire.VALUE if name == "tempo" else getattr(wire, name.upper())
    is_positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD
    argument = Argument(name, kind, slot, is_positional, parameter.default is parameter.empty)
    declared = command.fields.get(name) or command.fields[method]
    limits: Any = commands.COORDINATE if kind == "point" else declared.kind
    if kind == "place":
        return argument._replace(high=commands.FURTHEST_SEEK)
    if isinstance(limits, LiteralNumber):
        argument = argument._replace(low=limits.low, high=limits.high)
    if kind == "time":
        return argument._replace(default=(wire.TRANSITION * (parameter.default is UNNAMED),))
    if kind == "length":
        return argument._replace(default=(wire.SECONDS, 0))
    if kind in ("number", "point") and isinstance(declared.default, int | list):
        default: Any = declared.default
        return argument._replace(default=tuple(default) if kind == "point" else (default,))
    return argument


def _methods() -> Iterator[Method]:
    for owner, cls in _OWNERS.items():
        for name, function in vars(cls).items():
            if inspect.isfunction(function) and name[0] != "_" and name not in _NOT_COMMANDS:
                parameters = list(inspect.signature(function).parameters.values())[1:]
                arguments = [_argument(name, parameter) for parameter in parameters]
                doc = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())
                yield Method(owner, name, wire.Verb[name.upper()], arguments, doc)


METHODS = list(_methods())
