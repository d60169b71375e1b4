"""This module links a C export with zig, and returns its files."""

import json
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from synthaudio.api.exported.library import MANIFEST_SUFFIX
from synthaudio.compiler import llvm
from synthaudio.compiler.kernels.kernel import samples_at_once, width_for
from synthaudio.compiler.kernels.loop import LoopEmitter
from synthaudio.compiler.kernels.traced_program import TracedProgram
from synthaudio.compiler.linkable import object_for_linker
from synthaudio.compiler.subset.translation import translate
from synthaudio.runtime.port.port import Port
from synthaudio.schema.errors import PresetError
from synthaudio.targets.bundle import Bundler, Cpu
from synthaudio.targets.c import bindings, csharp
from synthaudio.targets.c.header import header
from synthaudio.targets.c.platforms import Platform, chosen_platforms, library_paths
from synthaudio.targets.exporter import Exporter
from synthaudio.targets.linking import cached_runtime, kernel_text
from synthaudio.targets.packing import Packed, packed

_LANES = 8
_MOST_ROOM = 2**29  # bytes; Windows counts all that is reserved against its page file
_HERE = Path(__file__).parent


def _emitter(traced: TracedProgram, inputs: Sequence[str], voices: int) -> LoopEmitter:
    return LoopEmitter(traced, inputs, width_for(voices, _LANES), samples_at_once(voices, _LANES))


class CExporter(Exporter):
    """C's exporter makes a header, a C# class, a manifest for Python, and shared libraries."""

    usual_rates = (48_000,)
    cpu = Cpu(_LANES, _emitter)

    def __init__(self, name: str, rates: Sequence[int], platforms: Sequence[str]) -> None:
        super().__init__(name, rates, platforms)
        self._platforms = chosen_platforms(platforms)
        self._libraries = library_paths(name, self._platforms)
        if not find_spec("ziglang"):
            raise PresetError("a C export needs a linker; run: pip install 'synthaudio[export]'")

    def file_names(self) -> list[str]:
        linked = (file for path in self._libraries.values() for file in _outputs(path))
        return [f"{self.name}.h", f"{self.name}.cs", self.name + MANIFEST_SUFFIX, *linked]

    def contents(self, bundlers: Sequence[Bundler], manifest: Mapping[str, Any]) -> list[bytes]:
        name, prefix = self.name, _identifier(self.name)
        images = [packed(bundler.bundle, bundler.computed) for bundler in bundlers]
        rooms = [min(bundler.room, _MOST_ROOM) for bundler in bundlers]
        described = {**manifest, "prefix": prefix, "libraries": self._libraries}
        texts = header(prefix), csharp.wrapper(name, prefix), json.dumps(described)
        contents = [text.encode() for text in texts]
        for platform in self._platforms.values():
            source = bindings.source(prefix, manifest, images, rooms, len(platform.targets))
            inputs = {"player.h": contents[0], "bindings.c": source.encode()}
            contents += _linked(inputs | _parts(images, platform), platform, name)
        return contents


def _identifier(name: str) -> str:
    """Return a name as the prefix of C's functions."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")
    return plain if plain[:1].isalpha() else f"sound_{plain}".rstrip("_")


def _outputs(library: str) -> list[str]:
    """Name a library's files. Visual Studio links to a DLL only through an import library."""
    return [library, f"{library[:-4]}.lib"] if library.endswith(".dll") else [library]


def _parts(images: list[Packed], platform: Platform) -> dict[str, bytes]:
    """Return, by file name, what `bindings.c` includes and the objects that are linked with it."""
    files = {name: (_HERE / name).read_bytes() for name in ("player.c", "cpu.h")}
    files["runtime.o"] = _runtime(platform.targets[0])
    for rate, image in enumerate(images):
        files |= {f"{part}{rate}": getattr(image, part) for part in ("words", "bases", "data")}
        for cpu, target in enumerate(platform.targets):
            prefix = f"function{rate}_{cpu}_"
            files[f"kernels{rate}_{cpu}.o"] = _kernels(image.functions, prefix, target)
    return files


def _runtime(target: llvm.Target) -> bytes:
    def compiled() -> bytes:
        text = translate([Port]).text.replace("define i64 @Port_", "define hidden i64 @Port_")
        return object_for_linker([text], [], target)

    return cached_runtime(target, "port", compiled)


def _kernels(functions: Sequence[Any], prefix: str, target: llvm.Target) -> bytes:
    """Compile the functions to one object, in which function n is named `prefix` and n."""
    by_text: dict[str, dict[str, Any]] = {}
    for number, function in enumerate(functions):
        by_text.setdefault(function.text, {})[f"{prefix}{number}"] = function
    texts = [kernel_text(text, symbols, target) for text, symbols in by_text.items()]
    return object_for_linker([], texts, target)


def _linked(files: Mapping[str, bytes], platform: Platform, name: str) -> list[bytes]:
    """Have zig compile and link these files, and return the library's own."""
    file = platform.file.format(name)
    options = ["-target", platform.zig, "-shared", "-O2", "-s", "-fvisibility=hidden"]
    if file.endswith(".dylib"):
        options += ["-install_name", f"@rpath/{file}"]
    if file.endswith(".dll"):
        options += ["-Xlinker", "--out-implib", "-Xlinker", f"out/{_outputs(file)[1]}"]
    inputs = ["bindings.c", *(part for part in files if part.endswith(".o"))]
    command = [sys.executable, "-m", "ziglang", "cc", *options, *inputs, "-o", f"out/{file}"]
    with tempfile.TemporaryDirectory() as scratch:
        (out := Path(scratch, "out")).mkdir()
        for part, content in files.items():
            Path(scratch, part).write_bytes(content)
        linker = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if linker.returncode:
            cause = linker.stderr.strip()[-2000:]
            raise PresetError(f"zig could not link for {platform.zig}: {cause}")
        return [(out / output).read_bytes() for output in _outputs(file)]
