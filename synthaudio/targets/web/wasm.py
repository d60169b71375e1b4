"""A bundle becomes one WebAssembly module here. LLVM's object file needs only trimming."""

import re
import struct
from collections.abc import Iterator

from synthaudio.compiler import llvm
from synthaudio.runtime.mixer.patch import Patch
from synthaudio.runtime.performance import Nested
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
_FAULT_RETURN = re.compile(r"%failed = insertvalue.*\nret .*%failed")
_ENTRY = re.compile(r"define i64 @Port_(\w+)\((.*)\) #0")
_CUSTOM = 0


def module_for(bundler: Bundler) -> bytes:
    """The image and its data travel in custom sections, which `player.js` copies into memory."""
    image = packed(bundler.bundle, bundler.made)
    kernels = [*kernel_texts(image.functions, "function", TARGET), _directory(len(image.functions))]
    code = llvm.object_for_linker([_runtime(bundler)], [*kernels, HELPERS], TARGET)
    sizes = struct.pack("<2d", image.tables, min(bundler.room, _MOST_ROOM))
    custom = {"sizes": sizes, "words": image.words, "bases": image.bases, "data": image.data}
    sections = [(kind, body) for kind, body in _sections(code) if kind != _CUSTOM]
    sections += [(_CUSTOM, _sized(name.encode()) + body) for name, body in custom.items()]
    return code[:8] + b"".join(bytes([kind]) + _sized(body) for kind, body in sections)


def _runtime(bundler: Bundler) -> str:
    """Leave out what the preset cannot need. A fault traps, and JavaScript catches that."""
    parts = list(objects_in(bundler.bundle))
    present = {type(part) for part in parts}
    absent: list[type] = [] if Track in present else [TrackPlayer]
    absent += [] if any(isinstance(part, Patch) and part.placer for part in parts) else [Nested]
    text = _FAULT_RETURN.sub("call void @llvm.trap()\nunreachable", port_text(present, absent))
    text = _ENTRY.sub(r'define i64 @Port_\1(\2) #0 "wasm-export-name"="\1"', text)
    return text.replace("optsize", "optsize minsize")


def _directory(count: int) -> str:
    """Write a function that gives each kernel's place in the module's table."""
    lines = ['define i64 @place(i64 %n) "wasm-export-name"="place" {', "%p0 = add i64 0, 0"]
    for n in range(count):
        lines += [f"%is{n} = icmp eq i64 %n, {n}", f"%at{n} = ptrtoint ptr @function{n} to i64"]
        lines += [f"%p{n + 1} = select i1 %is{n}, i64 %at{n}, i64 %p{n}"]
    declared = (f"declare hidden i32 @function{n}()" for n in range(count))
    return "\n".join([*lines, f"ret i64 %p{count}", "}", *declared])


def _sections(code: bytes) -> Iterator[tuple[int, bytes]]:
    at = 8
    while at < len(code):
        kind, size, shift, at = code[at], 0, 0, at + 1
        while shift == 0 or code[at - 1] & 128:
            size, shift, at = size | (code[at] & 127) << shift, shift + 7, at + 1
        yield kind, code[at : at + size]
        at += size


def _sized(body: bytes) -> bytes:
    head, size = bytearray(), len(body)
    while size > 127:
        head.append(size & 127 | 128)
        size >>= 7
    return bytes([*head, size]) + body
