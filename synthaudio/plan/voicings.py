"""A program is compiled here, and described to the runtime as a voicing."""

import io
import math
import pickle
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from synthaudio.compiler.kernels.kernel import Kernel, compiled_kernel
from synthaudio.compiler.kernels.layout import ALIVE, FAULT
from synthaudio.compiler.llvm import host
from synthaudio.plan.programs import (
    BUILT_IN_CONTROLS,
    CULPRIT,
    END,
    Clock,
    KernelProgram,
    recipe_of,
)
from synthaudio.runtime.core.controls import FIRST_PARAM
from synthaudio.runtime.mixer import patch
from synthaudio.runtime.mixer.patch import Resampling, Voicing
from synthaudio.schema.errors import Within
from synthaudio.schema.record import Record

REACH = 32  # frames of the slower clock that the resampling filter sees on each side
_MOST_PHASES = 1024
_FIXED_PACKAGES = ("synthaudio", "numpy", *sys.stdlib_module_names)


KernelMaker = Callable[[Any, Sequence[str], int, bytes | None], Kernel]


def unshared_kernel(*arguments: Any) -> Kernel:
    """Compile a kernel that nothing else keeps, so that it goes with its level."""
    return compiled_kernel(*arguments)


def most_lanes(voices: int) -> int:
    """Count the lanes, with spares for stolen voices. It is the same on every CPU."""
    return max(2 * voices, 16) if voices else 1


def voicing_for(
    program: KernelProgram,
    make: KernelMaker,
    controls: Mapping[str, int],
    trouble: int,
    voices: int = 0,
    glide: int | None = None,
    notes: int | None = None,
) -> Voicing:
    """Compile a program that is likely to play `notes` at once, if that is known."""
    lanes = max(1, 2 * voices)
    # A narrower kernel is quicker for few voices; more than it holds just take more groups.
    likely = min(lanes, notes or lanes, lanes if glide is None else 4)
    # The cache would keep another maker alive, and an export's holds all of its recordings.
    find = kernel_for if make is compiled_kernel else kernel_for.__wrapped__
    run, layout, buffers, tables = find(program, likely, make, host())
    rows = len(layout.inputs), layout.cell_rows, layout.line_rows
    cells = [layout.cells.get(name, 0) for name in (ALIVE, FAULT, END, CULPRIT)]
    kernel = patch.Kernel(run, tables, layout.width, layout.channels, buffers, *rows, *cells)
    names = *program.still, *program.moving
    read = [controls[name] if name in controls else BUILT_IN_CONTROLS[name] for name in names]
    slots = np.full(max(controls.values(), default=FIRST_PARAM) + 1, -1, np.int32)
    slots[read] = range(len(read))
    resampling = None if program.clock.speed == 1 else _resampling(program.clock)
    still = len(program.still)
    return Voicing(
        kernel, read, still, slots, voices, most_lanes(voices), glide, resampling, trouble
    )


@lru_cache(maxsize=128)
def kernel_for(program: KernelProgram, lanes: int, make: KernelMaker, _cpu: object) -> Kernel:
    """Return a program's kernel. It is remembered, so that variations of a sound share it."""
    return make(program, program.inputs, lanes, _written_recipe(program))


class _RecipePickler(pickle.Pickler):
    """This refuses what the package's own source does not determine: files, and users' nodes."""

    def reducer_override(self, value: Any) -> Any:
        # A class or function is pickled by its name, which says nothing of its code.
        maker = value if isinstance(value, type | FunctionType) else type(value)
        if isinstance(value, Path) or maker.__module__.partition(".")[0] not in _FIXED_PACKAGES:
            raise pickle.PicklingError
        if isinstance(value, Within):  # which file a module is in does not change its sound
            return str, (str(value),)
        return (tuple, (recipe_of(value),)) if isinstance(value, Record) else NotImplemented


def _written_recipe(program: KernelProgram) -> bytes | None:
    try:
        _RecipePickler(file := io.BytesIO()).dump(program.recipe)
    except (pickle.PicklingError, RecursionError):
        return None
    recipe = file.getvalue()
    # A param that the text does not mention cannot matter, so a change to it costs no compiling.
    mentioned = {n: v for n, v in program.params.items() if n.rpartition(".")[2].encode() in recipe}
    return recipe + repr(mentioned).encode()


@cache
def _resampling(clock: Clock) -> Resampling:
    """Design a Kaiser low-pass for each place where an output frame can fall between two inputs."""
    width, phases = max(float(clock.speed), 1), min(clock.speed.denominator, _MOST_PHASES)
    reach = math.ceil(REACH * width)
    offsets = (np.arange(-reach, reach + 1) - np.arange(phases)[:, None] / phases) / width
    window = np.i0(9 * np.sqrt(np.maximum(1 - (offsets / REACH) ** 2, 0)))
    taps = np.sinc(clock.cutoff * offsets) * window
    scaled = (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)
    return Resampling(*clock.speed.as_integer_ratio(), phases, scaled.ravel(), clock.cutoff)
