"""This module writes the files of a web export."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from synthaudio.schema.errors import PresetError
from synthaudio.targets.bundle import Bundler, Cpu
from synthaudio.targets.exporter import Exporter
from synthaudio.targets.web.minifying import minified
from synthaudio.targets.web.rounding import LANES, FusingEmitter
from synthaudio.targets.web.typescript import declarations
from synthaudio.targets.web.wasm import modules_for

_HERE = Path(__file__).parent
_SOURCES = ("wire.js", "state.js", "core.js", "controls.js", "player.js")
_MANIFEST = '"the manifest"'  # it stands in for that while the code is minified


class WebExporter(Exporter):
    """The web's exporter makes a script, its types, WebAssembly for each rate, and a page."""

    usual_rates = 48_000, 44_100
    cpu = Cpu(LANES, FusingEmitter)

    def __init__(self, name: str, rates: Sequence[int], platforms: Sequence[str]) -> None:
        if platforms:
            raise PresetError("this is only for the target c").under("platform")
        super().__init__(name, rates, platforms)

    def file_names(self) -> list[str]:
        modules = (f"{self.name}.{rate}.wasm" for rate in self.rates)
        return [f"{self.name}.js", f"{self.name}.d.ts", *modules, "index.html"]

    def contents(self, bundlers: Sequence[Bundler], manifest: Mapping[str, Any]) -> list[bytes]:
        script, types = script_for(self.name, manifest), declarations(manifest)
        return [script.encode(), types.encode(), *modules_for(bundlers), _page(self.name)]


def _page(name: str) -> bytes:
    template = (_HERE / "index.html").read_text("utf-8")
    filled = {"TITLE": html.escape(name), "MODULE": html.escape(f"./{quote(name)}.js")}
    return re.sub(r"\{(TITLE|MODULE)\}", lambda found: filled[found[1]], template).encode()


def script_for(name: str, manifest: Mapping[str, Any], for_studio: bool = False) -> str:
    """Return an export's ES module, which is its manifest and then the player's code."""
    data = json.dumps({**manifest, "file": quote(name)}, separators=(",", ":"))
    return _player_code(for_studio).replace(_MANIFEST, data, 1)


@cache
def _player_code(for_studio: bool) -> str:
    """Join the player's modules into one, and minify it."""
    *inner, last = ((_HERE / file).read_text("utf-8") for file in _SOURCES)
    joined = re.sub(r"(?m)^import .*", "", re.sub(r"(?m)^export ", "", "".join(inner)) + last)
    joined = joined if for_studio else re.sub(r"(?m)^.*// for the studio$", "", joined)
    return minified(f"const PRESET = {_MANIFEST};\n{joined}")
