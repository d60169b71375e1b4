"""A bundle becomes one WebAssembly file here.

The module's own code is the runtime. Each kernel is a small module of its own, which travels in a
custom section, so that an edit to a preset compiles only the kernels that it changes. An export
may wrap all that in another module, which unpacks it.
"""

import struct
from collections.abc import Sequence

from synthaudio.runtime.port.port import Port
from synthaudio.targets.bundle import Bundler
from synthaudio.targets.packing import Packed, packed
from synthaudio.targets.web.binary import custom_section
from synthaudio.targets.web.compiling import code_for, kernels_of, whole_runtime
from synthaudio.targets.web.compression.coder import Unpacker, unpacker_of

# Unpacking and filling tables both delay the first sound, so they share a budget, counted in bytes
# of tables. A preset with long reverbs thus has little or none of its file packed.
_OPENING, _UNPACKING = 6_000_000, 40  # the budget, and what it costs to unpack a byte
_LEAST_PACKED, _MOST_PACKED = 2**15, 2**17  # enough to pay for the unpacker, and its `ROW_ROOM`
_MOST_ROOM = 2**28  # bytes; a phone may refuse much more


def quick_module_for(bundler: Bundler) -> bytes:
    """Return a module for the studio. It gives an export's samples, is larger, and has meters."""
    image = packed(bundler.bundle, bundler.computed)
    return whole_runtime() + _sections_of(image, bundler.room, is_quick=True)


def modules_for(bundlers: Sequence[Bundler]) -> list[bytes]:
    """Return an export's module for each rate. They share a runtime, as that is slow to compile."""
    runtime = code_for(Port, [bundler.bundle for bundler in bundlers], has_wides=True)
    return [_module_for(bundler, runtime) for bundler in bundlers]


def _module_for(bundler: Bundler, runtime: bytes) -> bytes:
    image = packed(bundler.bundle, bundler.computed)
    module = runtime + _sections_of(image, bundler.room, is_quick=False)
    # Recordings come last and are left as they are, since packing would make them larger.
    length = min(len(module) - len(image.data), (_OPENING - image.tables) // _UNPACKING)
    length = min(length, _MOST_PACKED)
    return module if length < _LEAST_PACKED else compressed(module, length)


def compressed(module: bytes, length: int) -> bytes:
    """Return a module that unpacks so many bytes of this one, and holds the rest as it is."""
    unpacker = unpacker_of(module[:length])
    code = code_for(Unpacker, [unpacker], has_wides=False)
    sections = _sections_of(packed(unpacker, unpacker.blank), 0, is_quick=False)
    return code + sections + custom_section("rest", module[length:])


def _sections_of(image: Packed, room: int, is_quick: bool) -> bytes:
    """Return an image as the custom sections that `core.js` copies into memory."""
    kernels, places = kernels_of(image.functions, is_quick)
    sections = [
        *(("kernel", kernel) for kernel in kernels),
        ("sizes", struct.pack("<2d", image.tables, min(room, _MOST_ROOM))),
        ("places", struct.pack(f"<{len(places)}i", *places)),
        ("bases", image.bases),
        ("words", image.words),
        ("data", image.data),
    ]
    return b"".join(custom_section(name, content) for name, content in sections)
