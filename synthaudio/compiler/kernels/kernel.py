"""A kernel is a traced program that is ready to run. Compiled ones are kept in the disk cache."""

import math
import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from synthaudio.compiler import cache, llvm
from synthaudio.compiler.kernels.layout import Layout
from synthaudio.compiler.subset.library import Floats, Foreign, address
from synthaudio.dsp.graph.state import Program

_tables: WeakValueDictionary[str, Floats] = WeakValueDictionary()  # kernels share them, by key


class Kernel(NamedTuple):
    """`loop.py` describes the arguments of `run`. `buffers` counts its rows of scratch memory."""

    run: Foreign
    layout: Layout
    buffers: int
    tables: list[Floats]


def width_for(voices: int, most: int) -> int:
    """Return the lanes in a group, for a kernel that is likely to play so many voices."""
    return 1 if voices == 1 else min(most, 4 if voices <= 4 else 8 if voices <= 8 else 16)


def samples_at_once(voices: int, most: int) -> int:
    """Return the samples that share a vector in a parallel pass. It pays only for few voices."""
    return most // width_for(voices, most) if voices <= 4 else 1


def compiled_kernel(
    program: Program, inputs: Sequence[str], voices: int, recipe: bytes | None = None
) -> Kernel:
    """Compile a program. A `recipe`, which must determine it, lets a later run skip the tracing."""
    target = llvm.host()
    width = width_for(voices, target.lanes)
    source = cache.source_key(
        "schema", "dsp", "music", "preset", "compiler", "plan", "runtime/core"
    )
    key = cache.key_of(recipe, width, target, llvm.version(), np.__version__, source)
    if recipe and (kernel := _from_cache(key)):
        return kernel

    from synthaudio.compiler.kernels.loop import LoopEmitter
    from synthaudio.compiler.kernels.traced_program import TracedProgram

    loop = LoopEmitter(TracedProgram(program), inputs, width, samples_at_once(voices, target.lanes))
    code, buffers = llvm.assemble("\n".join(loop.text), target), loop.buffers
    constants, tables = loop.constants.tobytes(), [t.numbers.view(np.float32) for t in loop.tables]
    if recipe:
        cache.write(
            key, pickle.dumps((code, loop.layout, buffers, constants, [*map(_keep, tables)]))
        )
    return Kernel(llvm.link(code), loop.layout, buffers, [_floats(constants), *tables])


def _keep(table: Floats) -> str:
    """Put a table in the cache, where any number of kernels may name it, and return its key."""
    key = cache.key_of(content := table.tobytes())
    if key not in _tables or cache.read(key) is None:
        cache.write(key, content)
    _tables.setdefault(key, table)
    return key


def _from_cache(key: str) -> Kernel | None:
    if not (entry := cache.read(key)):
        return None
    code, layout, buffers, constants, table_keys = pickle.loads(entry)
    tables = [_floats(constants)]
    for table_key in table_keys:
        if (table := _tables.get(table_key)) is None:
            if (content := cache.read(table_key)) is None:
                return None
            table = _tables[table_key] = _floats(content)
        tables.append(table)
    return Kernel(llvm.link(code), layout, buffers, tables)


def _floats(content: bytes) -> Floats:
    numbers = aligned((len(content) // 4,), np.float32)
    numbers[:] = np.frombuffer(content, np.float32)
    return numbers


def aligned(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """Return an array of zeros that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -address(raw) % 64
    array: NDArray[Any] = raw[start : start + size].view(dtype)
    return array.reshape(shape)
