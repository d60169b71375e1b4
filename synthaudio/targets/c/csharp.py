"""The C# wrapper of an export is generated here, around the parts in `Player.cs.in`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

from synthaudio.targets.c.header import function_name, listed_arguments, play_options
from synthaudio.targets.interface import METHODS, Argument, Method


class _Kind(NamedTuple):
    """A kind of argument has a type and a default for a caller, and is converted for C."""

    type: str
    default: str
    native_type: str = ""
    conversion: str = ""  # with {} for the argument's name


_TEXT = _Kind("string", "null", "IntPtr", "texts.Add({})")
_NUMBER = _Kind("double", "double.NaN", "double", "{}")
_KINDS = {
    "number": _NUMBER,
    "pitch": _NUMBER,
    "point": _Kind("double[]", "null", "double[]", "Point({})"),
    "length": _Kind("Length", "default(Length)"),
    "seed": _Kind("long?", "null"),
    "follow": _Kind("Follow", "0", "Follow", "{}"),
    "params": _Kind("IDictionary<string, double>", "null"),
}
# The fields of C's struct for the options that are not one field, and what they are set to.
_FIELDS = {
    "point": ("public double {0}X, {0}Y, {0}Z;", "Split({0}, out o.{0}X, out o.{0}Y, out o.{0}Z);"),
    "seed": (
        "public long seed; public int hasSeed;",
        "o.seed = seed ?? 0; o.hasSeed = seed.HasValue ? 1 : 0;",
    ),
    "params": (
        "public IntPtr {0}; public int paramCount;",
        "o.{0} = texts.Add({0}, out o.paramCount);",
    ),
}


def _camel(name: str) -> str:
    return "parameters" if name == "params" else re.sub("_(.)", lambda m: m[1].upper(), name)


def _pascal(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def _kind(argument: Argument) -> _Kind:
    return _KINDS.get(argument.kind, _TEXT)


def _parameter(argument: Argument) -> str:
    declared = f"{_kind(argument).type} {_camel(argument.name)}"
    return declared if argument.is_required else f"{declared} = {_kind(argument).default}"


def _passed(argument: Argument) -> str:
    return _kind(argument).conversion.format(_camel(argument.name))


def _option(argument: Argument) -> tuple[str, str]:
    """Return the declaration of a play's option in C's struct, and the statement that sets it."""
    name = _camel(argument.name)
    if argument.kind in _FIELDS:
        field, setting = _FIELDS[argument.kind]
        return field.format(name), setting.format(name)
    return f"public {_kind(argument).native_type} {name};", f"o.{name} = {_passed(argument)};"


def _method(method: Method) -> Iterator[str]:
    listed, is_play, symbol = listed_arguments(method), method.name == "play", function_name(method)
    own = {"engine": [], "voice": [("long", "id")], "level": [("IntPtr", "texts.Add(Name)")]}
    pairs = [*own[method.owner], *((_kind(a).native_type, _passed(a)) for a in listed)]
    native = (f"{kind} a{number}" for number, (kind, _) in enumerate(pairs))
    last = "ref PlayOptions o" if is_play else "ref Timing o"
    declared = ", ".join(["Handle engine", *native, last])
    yield "[DllImport(Library, CallingConvention = CallingConvention.Cdecl, EntryPoint = Prefix + "
    yield f'    "{symbol}")] static extern {"long" if is_play else "int"} c_{symbol}({declared});'
    doc = method.doc.replace("math.inf", "double.PositiveInfinity")
    yield f"/// <summary>{escape(doc)}</summary>"
    parameters = ", ".join(
        map(_parameter, sorted(method.arguments, key=lambda a: not a.is_required))
    )
    yield f"public {'Voice' if is_play else 'void'} {_pascal(method.name)}({parameters}) {{"
    yield "    using (var texts = new Texts()) {"
    handle = "handle" if method.owner == "engine" else "engine.handle"
    call = f"Check(c_{symbol}({', '.join([handle, *(value for _, value in pairs), 'ref o'])}))"
    if is_play:
        yield "        var o = new PlayOptions { size = Marshal.SizeOf(typeof(PlayOptions)) };"
        yield from (f"        {_option(option)[1]}" for option in play_options())
        yield f"        return new Voice(this, {call});"
    else:
        fade = "fade" if any(a.name == "fade" for a in method.arguments) else "0"
        yield f"        var o = new Timing(texts.Add(at), {fade});"
        yield f"        {call};"
    yield from ("    }", "}")


def wrapper(name: str, prefix: str) -> str:
    """Return the C# source that wraps the library of this name."""
    # Its name is escaped, so that none can be read as code.
    units = memoryview(name.encode("utf-16-le", "surrogatepass")).cast("H")
    library = "".join(chr(u) if u < 128 and chr(u).isalnum() else f"\\u{u:04x}" for u in units)
    parts = {"LIBRARY": library, "PREFIX": prefix, "CLASS": f"{_pascal(prefix)}Engine"}
    parts["OPTIONS"] = f"\n{' ' * 12}".join(_option(option)[0] for option in play_options())
    for owner, depth in ("engine", 8), ("voice", 12), ("level", 12):
        lines = (line for method in METHODS if method.owner == owner for line in _method(method))
        parts[owner.upper()] = f"\n{' ' * depth}".join(lines)
    text = Path(__file__).with_name("Player.cs.in").read_text("utf-8")
    return re.sub(r"__([A-Z]+)__", lambda found: parts[found[1]], text)
