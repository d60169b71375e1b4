"""A bundle becomes one WebAssembly module here. LLVM's object files need only trimming.

The module's own code is the runtime. Each kernel is a small module of its own, which travels in a
custom section, so that an edit to a preset compiles only the kernels that it changes.
"""

import re
import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from synthaudio.compiler import cache, llvm
from synthaudio.compiler.subset.translation import translate
from synthaudio.runtime.mixer.patch import Patch
from synthaudio.runtime.performance import Nested
from synthaudio.runtime.port.meters import Meters
from synthaudio.runtime.port.port import Port
from synthaudio.runtime.sequencer.score import Track
from synthaudio.runtime.sequencer.tracks import TrackPlayer
from synthaudio.targets.bundle import Bundler
from synthaudio.targets.linking import cached_runtime, kernel_text, port_text
from synthaudio.targets.packing import objects_in, packed
from synthaudio.targets.web.binary import custom_section, local_counts, stripped
from synthaudio.targets.web.long_arithmetic import HELPERS

TARGET = llvm.Target(
    "wasm32-unknown-unknown", "generic", "+simd128,+nontrapping-fptoint,+bulk-memory,+sign-ext"
)
_MOST_ROOM = 2**28  # bytes; a phone may refuse much more
_MOST_LOCALS = 49_000  # browsers refuse a function with over 50,000
_FAULT_RETURN = re.compile(r"%failed = insertvalue.*\nret .*%failed")
_ENTRY = re.compile(r"define i64 @((?:Port_|(?=Meters_))(\w+))\((.*)\) #0")
_WRAPPER = re.compile(r"(@function(\d+)\(.*\) nounwind)")
_FIXED_OFFSET = re.compile(r"getelementptr(?= [^\n]*, i64 \d+\n)")


def module_for(bundler: Bundler, is_quick: bool = False) -> bytes:
    """Return a bundle's module. `core.js` copies the image from its custom sections into memory.

    A quick one, for the studio, gives the same samples. It is larger, and has meters.
    """
    image = packed(bundler.bundle, bundler.computed)
    kernels, places = _kernels(image.functions, is_quick)
    custom = [
        ("sizes", struct.pack("<2d", image.tables, min(bundler.room, _MOST_ROOM))),
        ("words", image.words),
        ("bases", image.bases),
        ("data", image.data),
        ("places", struct.pack(f"<{len(places)}i", *places)),
        *(("kernel", kernel) for kernel in kernels),
    ]
    runtime = whole_runtime() if is_quick else _runtime_for(bundler)
    return runtime + b"".join(custom_section(name, content) for name, content in custom)


@lru_cache(maxsize=1)
def whole_runtime() -> bytes:
    """Return a runtime that can play any preset, and has meters."""
    return cached_runtime(TARGET, "whole", lambda: _compiled(translate([Port, Meters]).text))


def _runtime_for(bundler: Bundler) -> bytes:
    """Return a runtime that lacks what the preset cannot need."""
    parts = list(objects_in(bundler.bundle))
    present = {type(part) for part in parts}
    absent: list[type] = [] if Track in present else [TrackPlayer]
    absent += [] if any(isinstance(part, Patch) and part.placer for part in parts) else [Nested]
    variant = sorted(map(repr, present)), absent
    return cached_runtime(TARGET, variant, lambda: _compiled(port_text(present, absent)))


def _compiled(runtime: str) -> bytes:
    """Compile a runtime's text. A fault in it becomes a trap, which JavaScript catches."""
    text = _FAULT_RETURN.sub("call void @llvm.trap()\nunreachable", runtime)
    text = _ENTRY.sub(r'define i64 @\1(\3) #0 "wasm-export-name"="\2"', text)
    text = text.replace("optsize", "optsize minsize")
    return stripped(llvm.object_for_linker([text], [HELPERS], TARGET))


def _kernels(functions: Sequence[Any], is_quick: bool) -> tuple[list[bytes], list[int]]:
    """Return the modules, and where each function lies once their exports fill a table from 1."""
    by_text: dict[str, dict[str, Any]] = {}
    for function in functions:
        by_text.setdefault(function.text, {})[function.name] = function
    table, modules = [(text, name) for text, named in by_text.items() for name in named], []
    for text, named in by_text.items():
        symbols = {f"function{n}": function for n, function in enumerate(named.values())}
        modules.append(_kernel(kernel_text(text, symbols, TARGET), is_quick))
    return modules, [1 + table.index((function.text, function.name)) for function in functions]


@lru_cache(maxsize=256)
def _kernel(text: str, is_quick: bool) -> bytes:
    exported = _WRAPPER.sub(r'\1 "wasm-export-name"="\2"', text)
    # An offset that is known not to wrap becomes part of its load or store.
    folded = _FIXED_OFFSET.sub("getelementptr inbounds nuw", exported)
    key = cache.key_of(folded.encode(), "quick" if is_quick else "export", TARGET, llvm.version())
    if not (code := cache.read(key)):
        code = stripped(llvm.object_for_linker([], [folded], TARGET, is_quick))
        if is_quick and max(local_counts(code)) > _MOST_LOCALS:  # quick code reuses none
            code = _kernel(text, False)
        cache.write(key, code)
    return code
