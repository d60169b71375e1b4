"""A web export's TypeScript types are generated here, and joined to `classes.d.ts.in`."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from synthaudio.targets.interface import METHODS, Argument, Method

_TYPES = {
    "time": "At",
    "length": "Length",
    "place": "number | `${number}:${number}`",
    "point": "Point",
    "pitch": "number | string",
    "seed": "number | bigint",
    "follow": '("tempo" | "key")[]',
    "mark": "string",
    "number": "number",
}


def declarations(manifest: Mapping[str, Any]) -> str:
    return "\n".join(_lines(manifest))


def _union(rows: list[list[Any]]) -> str:
    return " | ".join(json.dumps(row[0]) for row in rows) or "never"


def _lines(manifest: Mapping[str, Any]) -> Iterator[str]:
    for kind in "sound", "param", "layer", "scene", "level":
        yield f"export type {kind.title()}Name = {_union(manifest[f'{kind}s'])};"
    yield "/** For each sound, the params, scenes and layers that its voice has. */"
    yield "export interface Sounds {"
    for name, _, own in manifest["sounds"]:
        parts = (
            f"{kind}: {_union(own.get(f'{kind}s', []))}" for kind in ("param", "scene", "layer")
        )
        yield f"  {json.dumps(name)}: {{ {'; '.join(parts)} }};"
    yield "}"
    heads = {
        "engine": "Commands",
        "voice": "Voice<S extends SoundName = SoundName>",
        "level": "Level",
    }
    for owner, head in heads.items():
        yield f"export interface {head} {{"
        for method in METHODS:
            if method.owner == owner:
                yield f"  /** {method.doc.replace('math.inf', 'Infinity')} */"
                yield f"  {_signature(method)};"
        yield "  readonly name: LevelName;\n}" if owner == "level" else "}"
    yield Path(__file__).with_name("classes.d.ts.in").read_text("utf-8")


def _signature(method: Method) -> str:
    """Declare a method. An optional argument that Python takes by position adds an overload."""
    required = [a for a in method.arguments if a.is_positional and a.is_required]
    options = [a for a in method.arguments if a not in required]
    listed = [f"{argument.name}: {_type(method, argument)}" for argument in required]
    keys = "; ".join(f"{a.name}{'?' * (not a.is_required)}: {_type(method, a)}" for a in options)
    last = f"options{'?' * (not any(a.is_required for a in options))}: {{ {keys} }}"
    head, result = (
        ("play<S extends SoundName>", "Voice<S>")
        if method.name == "play"
        else (method.name, "void")
    )
    forms = [f"{head}({', '.join([*listed, last])}): {result}"]
    for extra in (a for a in options if a.is_positional):
        given = f"{extra.name}: {_type(method, extra)}"
        forms.append(f"{head}({', '.join([*listed, given, last])}): {result}")
    return ";\n  ".join(forms)


def _type(method: Method, argument: Argument) -> str:
    kind = argument.kind
    if kind in ("param", "scene", "layer"):
        return f'Sounds[S]["{kind}"]' if method.owner == "voice" else f"{kind.title()}Name"
    own = {"sound": "S", "params": '{ [P in Sounds[S]["param"]]?: number }'}
    return own.get(kind) or _TYPES[kind]
