"""Everything that a program may rely on, as lines of text."""

import inspect
import re
from pathlib import Path

import synthaudio as sa
from synthaudio.cli.main import COMMANDS, parser_for
from synthaudio.dsp.graph.state import State
from synthaudio.io.osc.routes import ROUTES
from synthaudio.schema.record import REQUIRED, Record

PINNED = Path(__file__).with_name("surface.txt")
UNDOCUMENTED = re.compile("follows_gate|is_steady|random_key")  # for the built-in nodes alone


def _parameters(name, function):
    """A line each, so that a new option adds a line and changes none."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    needed = sum(p.default is p.empty and "VAR" not in p.kind.name for p in parameters)
    yield f"{name}() needs {needed}"
    for place, parameter in enumerate(parameters):
        position = f" at {place}" if "POSITIONAL" in parameter.kind.name else ""
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"{name}({parameter.name}{default}){position}"


def _members(name, kind):
    if issubclass(kind, Record):
        yield f"{name}({next(iter(kind.fields), '')}) at 0"
        for key, (_, _, default) in kind.fields.items():
            yield f"{name}({key}{'' if default is REQUIRED else f' = {default!r}'})"
        yield from _parameters(f"{name}.replace", kind.replace)
    elif issubclass(kind, Exception):
        yield f"{name} is a {kind.__base__.__name__}"
    elif issubclass(kind, tuple):
        yield from (f"{name}.{field} at {place}" for place, field in enumerate(kind._fields))
    else:
        if kind not in (sa.Voice, sa.Level, State):  # those are handed out, never made
            yield from _parameters(name, kind)
        for member, value in inspect.getmembers(kind):
            if not member.startswith("_") or member in ("__enter__", "__exit__"):
                yield f"{name}.{member}"
                yield from (
                    _parameters(f"{name}.{member}", value)
                    if callable(value) and member[0] != "_"
                    else ()
                )


def surface():
    lines = [line for line in _members("state", State) if not UNDOCUMENTED.search(line)]
    for name in sa.__all__:
        thing = getattr(sa, name)
        lines += [
            f"sa.{name}",
            *(_members if isinstance(thing, type) else _parameters)(f"sa.{name}", thing),
        ]
    for command in COMMANDS:
        actions = parser_for(command)._actions[-1].choices[command]._actions
        lines += [
            f"synthaudio {command} {flag}" for action in actions for flag in action.option_strings
        ]
        lines.append(
            " ".join(
                ["synthaudio", command, *(a.dest.upper() for a in actions if not a.option_strings)]
            )
        )
    for address, route in ROUTES.items():
        lines.append(" ".join(["osc", address, *route.arguments]))
        lines += [f"osc {address} option {option}" for option in route.options]
    return set(lines)
