"""This module links a C export with zig, and returns its files."""

import json
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from synthaudio.api.exported.library import MANIFEST_SUFFIX
from synthaudio.compiler import llvm
from synthaudio.compiler.kernels.kernel import samples_at_once, width_for
from synthaudio.compiler.kernels.loop import LoopEmitter
from synthaudio.schema.errors import PresetError
from synthaudio.targets.bundle import Bundler, Cpu
from synthaudio.targets.c import bindings, csharp
from synthaudio.targets.c.platforms import Platform, library_paths
from synthaudio.targets.linking import kernel_texts, native_runtime
from synthaudio.targets.packing import Packed, packed

CPU = Cpu(
    8,
    lambda traced, inputs, voices: LoopEmitter(
        traced, inputs, width_for(voices, 8), samples_at_once(voices, 8)
    ),
)
_MOST_ROOM = 2**29  # bytes; Windows counts all that is reserved against its page file
_HERE = Path(__file__).parent


def identifier(name: str) -> str:
    """Return a name as the prefix of C's functions."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[^A-Za-z0-9]+", "_", letters).strip("_")
    return plain if plain[:1].isalpha() else f"sound_{plain}".rstrip("_")


def file_names(name: str, platforms: dict[str, Platform]) -> list[str]:
    if not find_spec("ziglang"):
        raise PresetError("a C export needs a linker; run: pip install 'synthaudio[export]'")
    linked = (file for path in library_paths(name, platforms).values() for file in _made(path))
    return [f"{name}.h", f"{name}.cs", name + MANIFEST_SUFFIX, *linked]


def _made(library: str) -> list[str]:
    """Visual Studio links to a DLL only through an import library."""
    return [library, f"{library[:-4]}.lib"] if library.endswith(".dll") else [library]


def c_files(
    name: str, bundlers: list[Bundler], manifest: Mapping[str, Any], platforms: dict[str, Platform]
) -> dict[str, bytes]:
    prefix, header = identifier(name), bindings.header(identifier(name))
    images = [packed(bundler.bundle, bundler.made) for bundler in bundlers]
    described = {**manifest, "prefix": prefix, "libraries": library_paths(name, platforms)}
    texts = header, csharp.wrapper(name, prefix), json.dumps(described)
    libraries = []
    for platform in platforms.values():
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch)).joinpath("player.h").write_text(header)
            rooms = [min(bundler.room, _MOST_ROOM) for bundler in bundlers]
            source = bindings.source(prefix, manifest, images, rooms, len(platform.targets))
            libraries += _linked(folder, source, images, platform, platform.file.format(name))
    contents = *(text.encode() for text in texts), *libraries
    return dict(zip(file_names(name, platforms), contents, strict=True))


def _linked(
    folder: Path, source: str, images: list[Packed], platform: Platform, file: str
) -> list[bytes]:
    files = {"bindings.c": source.encode(), "player.c": (_HERE / "player.c").read_bytes()}
    files["runtime.o"] = native_runtime(platform.targets[0])
    for rate, image in enumerate(images):
        files |= {f"{part}{rate}": getattr(image, part) for part in ("words", "bases", "data")}
        for cpu, target in enumerate(platform.targets):
            texts = list(kernel_texts(image.functions, f"function{rate}_{cpu}_", target))
            files[f"kernels{rate}_{cpu}.o"] = llvm.object_for_linker([], texts, target)
    for part, content in files.items():
        (folder / part).write_bytes(content)
    options = ["-target", platform.zig, "-shared", "-O2", "-s", "-fvisibility=hidden"]
    if file.endswith(".dylib"):
        options += ["-install_name", f"@rpath/{file}"]
    if file.endswith(".dll"):
        options += ["-Xlinker", "--out-implib", "-Xlinker", f"out/{_made(file)[1]}"]
    inputs = ["bindings.c", *(part for part in files if part.endswith(".o"))]
    (folder / "out").mkdir()
    command = [sys.executable, "-m", "ziglang", "cc", *options, *inputs, "-o", f"out/{file}"]
    linker = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if linker.returncode:
        raise PresetError(f"zig could not link for {platform.zig}: {linker.stderr.strip()[-2000:]}")
    return [(folder / "out" / made).read_bytes() for made in _made(file)]
