"""A failed render is played again with a watch on every node, to find which went wrong first."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from synthaudio.compiler.kernels.kernel import CompiledKernel, Kernel, KernelInstance
from synthaudio.compiler.kernels.traced_program import FAULT, RUNAWAY
from synthaudio.dsp.graph.evaluator import Evaluator
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.node import When

_CULPRIT = "#culprit"  # a cell: the step's place in the graph's order, counted from 1


def watched_kernel(program: Any, inputs: Sequence[str], voices: int) -> Kernel:
    program = copy(program)
    program.watch = _watch
    return CompiledKernel(program, inputs, voices)


def _watch(tick: Evaluator) -> None:
    """Keep the first step that was ever NaN, or else the first that is huge as the voice fails."""
    backend = tick.context.backend
    first_nan: Lanes = backend.constant(0, np.int32)
    first_huge: Lanes = first_nan
    for place, name in reversed(list(enumerate(tick.graph.order, 1))):
        if (value := tick.values.get((name, When.LIVE))) is not None and name != "#stop":
            first_nan = np.where(value != value, place, first_nan)
            first_huge = np.where(abs(value) >= RUNAWAY, place, first_huge)
    earlier = backend.load("#nan", np.int32)
    first_nan = np.where(earlier != 0, earlier, first_nan)
    suspect = np.where(first_nan != 0, first_nan, first_huge)
    failed = backend.load(FAULT, np.int32) != 0
    backend.store("#nan", first_nan)
    backend.store(_CULPRIT, np.where(failed, backend.load(_CULPRIT, np.int32), suspect))


def culprit(machine: KernelInstance) -> int | None:
    """Return the place in its graph's order of the step that failed, if the kernel was watched."""
    if _CULPRIT not in machine.layout.cells:
        return None
    place = int(machine.reading(_CULPRIT)[machine.reading(FAULT).argmax()])
    return place - 1 if place else None
