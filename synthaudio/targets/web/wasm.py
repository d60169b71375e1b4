"""A bundle becomes one WebAssembly module here. LLVM's object files need only trimming.

The module's own code is the runtime. Each kernel is a small module of its own, which travels in a
custom section, so that an edit to a preset compiles only the kernels that it changes.
"""

import re
import struct
from collections.abc import Iterator, Sequence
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
from synthaudio.targets.linking import kernel_texts, port_text
from synthaudio.targets.packing import objects_in, packed
from synthaudio.targets.web.long_arithmetic import HELPERS

TARGET = llvm.Target(
    "wasm32-unknown-unknown", "generic", "+simd128,+nontrapping-fptoint,+bulk-memory,+sign-ext"
)
_MOST_ROOM = 2**28  # bytes; a phone may refuse much more
_MOST_LOCALS = 49_000  # browsers refuse a function with over 50,000
_FAULT_RETURN = re.compile(r"%failed = insertvalue.*\nret .*%failed")
_ENTRY = re.compile(r"define i64 @((?:Port_|(?=Meters_))(\w+))\((.*)\) #0")
_GATE = re.compile(r"(@function(\d+)\(.*\) nounwind)")
_FIXED_OFFSET = re.compile(r"getelementptr(?= [^\n]*, i64 \d+\n)")
_CUSTOM, _CODE = 0, 10


def module_for(bundler: Bundler, is_draft: bool = False) -> bytes:
    """The image and its data travel in custom sections, which `core.js` copies into memory.

    A draft gives the same samples. It is larger, is made far sooner, and has meters.
    """
    image = packed(bundler.bundle, bundler.made)
    kernels, places = _kernels(image.functions, is_draft)
    custom = [
        ("sizes", struct.pack("<2d", image.tables, min(bundler.room, _MOST_ROOM))),
        ("words", image.words),
        ("bases", image.bases),
        ("data", image.data),
        ("places", struct.pack(f"<{len(places)}i", *places)),
        *(("kernel", kernel) for kernel in kernels),
    ]
    sections = (bytes([_CUSTOM]) + _sized(_sized(name.encode()) + body) for name, body in custom)
    return (whole_runtime() if is_draft else _runtime_for(bundler)) + b"".join(sections)


@lru_cache(maxsize=1)
def whole_runtime() -> bytes:
    """Return a runtime that can play any preset. It is kept in the disk cache."""
    source = cache.source_key("runtime", "compiler", "dsp/graph", "targets")
    key = cache.key_of(source, "whole", TARGET, llvm.version())
    if not (code := cache.read(key)):
        cache.write(key, code := _runtime(translate([Port, Meters]).text))
    return code


def _runtime_for(bundler: Bundler) -> bytes:
    """Leave out what the preset cannot need."""
    parts = list(objects_in(bundler.bundle))
    present = {type(part) for part in parts}
    absent: list[type] = [] if Track in present else [TrackPlayer]
    absent += [] if any(isinstance(part, Patch) and part.placer for part in parts) else [Nested]
    return _runtime(port_text(present, absent))


@lru_cache(maxsize=2)
def _runtime(text: str) -> bytes:
    """A fault traps, and JavaScript catches that."""
    text = _FAULT_RETURN.sub("call void @llvm.trap()\nunreachable", text)
    text = _ENTRY.sub(r'define i64 @\1(\3) #0 "wasm-export-name"="\2"', text)
    text = text.replace("optsize", "optsize minsize")
    return _trimmed(llvm.object_for_linker([text], [HELPERS], TARGET))


def _kernels(functions: Sequence[Any], is_draft: bool) -> tuple[list[bytes], list[int]]:
    """Return the modules, and where each function lies once their exports fill a table from 1."""
    by_text: dict[str, dict[str, Any]] = {}
    for function in functions:
        by_text.setdefault(function.text, {})[function.name] = function
    table = [(text, name) for text, named in by_text.items() for name in named]
    texts = (next(kernel_texts([*own.values()], "function", TARGET)) for own in by_text.values())
    modules = [_kernel(_GATE.sub(r'\1 "wasm-export-name"="\2"', t), is_draft) for t in texts]
    return modules, [1 + table.index((function.text, function.name)) for function in functions]


@lru_cache(maxsize=256)
def _kernel(text: str, is_draft: bool) -> bytes:
    key = cache.key_of(text.encode(), is_draft, TARGET, llvm.version())
    if not (code := cache.read(key)):
        # An offset that is known not to wrap becomes part of its load or store.
        folded = _FIXED_OFFSET.sub("getelementptr inbounds nuw", text)
        code = _trimmed(llvm.object_for_linker([], [folded], TARGET, is_quick=is_draft))
        if is_draft and max(_locals(code)) > _MOST_LOCALS:  # quick code never uses one twice
            code = _kernel(text, False)
        cache.write(key, code)
    return code


def _trimmed(code: bytes) -> bytes:
    kept = (bytes([kind]) + _sized(body) for kind, body in _sections(code) if kind != _CUSTOM)
    return code[:8] + b"".join(kept)


def _locals(code: bytes) -> Iterator[int]:
    """Yield how many local variables each function of a module has."""
    section = dict(_sections(code))[_CODE]
    functions, end = _number(section, 0)
    for _ in range(functions):
        size, at = _number(section, end)
        end, total = at + size, 0
        runs, at = _number(section, at)
        for _ in range(runs):
            count, at = _number(section, at)
            total, at = total + count, at + 1
        yield total


def _sections(code: bytes) -> Iterator[tuple[int, bytes]]:
    at = 8
    while at < len(code):
        size, start = _number(code, at + 1)
        yield code[at], code[start : start + size]
        at = start + size


def _number(code: bytes, at: int) -> tuple[int, int]:
    """Return the LEB128 number at a place, and the place after it."""
    number = shift = 0
    while shift == 0 or code[at - 1] & 128:
        number, shift, at = number | (code[at] & 127) << shift, shift + 7, at + 1
    return number, at


def _sized(body: bytes) -> bytes:
    head, size = bytearray(), len(body)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + body
