"""This module writes the files of a web export."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from synthaudio.targets.bundle import Bundler, Cpu
from synthaudio.targets.interface import METHODS, Argument, Method
from synthaudio.targets.web.rounding import LANES, FusingEmitter
from synthaudio.targets.web.wasm import module_for

CPU = Cpu(LANES, FusingEmitter)
_HERE = Path(__file__).parent
_SOURCES = ("wire.js", "state.js", "core.js", "controls.js", "player.js")
_COMMENT = re.compile(r"/\*\*.*?\*/ ?|^ *(//|import )[^\n]*", re.DOTALL | re.MULTILINE)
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


def file_names(name: str, rates: list[int]) -> list[str]:
    return [f"{name}.js", f"{name}.d.ts", *(f"{name}.{rate}.wasm" for rate in rates), "index.html"]


def web_files(name: str, bundlers: list[Bundler], manifest: Mapping[str, Any]) -> dict[str, bytes]:
    page = (_HERE / "index.html").read_text("utf-8")
    filled = {"TITLE": html.escape(name), "MODULE": html.escape(f"./{quote(name)}.js")}
    page = re.sub(r"\{(TITLE|MODULE)\}", lambda found: filled[found[1]], page)
    texts = script_for(name, manifest), "\n".join(_types(manifest))
    contents = *(text.encode() for text in texts), *map(module_for, bundlers), page.encode()
    return dict(zip(file_names(name, manifest["rates"]), contents, strict=True))


def script_for(name: str, manifest: Mapping[str, Any]) -> str:
    """Join the modules into one, without their comments and indentation."""
    *inner, last = (_COMMENT.sub("", (_HERE / file).read_text("utf-8")) for file in _SOURCES)
    text = re.sub(r"(?m)^export ", "", "".join(inner)) + last
    data = json.dumps({**manifest, "file": quote(name)}, separators=(",", ":"))
    return f"const PRESET = {data};\n" + re.sub(r"(?m)^\s+", "", text)


def _union(rows: list[list[Any]]) -> str:
    return " | ".join(json.dumps(row[0]) for row in rows) or "never"


def _types(manifest: Mapping[str, Any]) -> Iterator[str]:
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
    yield (_HERE / "classes.d.ts.in").read_text("utf-8")


def _signature(method: Method) -> str:
    """An optional argument that Python takes by position gets a second form."""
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
