"""A failed render is played again with a watch on every node, to find which went wrong first."""

from collections.abc import Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from synthaudio.compiler.kernels.kernel import Kernel, compiled_kernel
from synthaudio.compiler.kernels.layout import FAULT
from synthaudio.compiler.kernels.traced_program import RUNAWAY
from synthaudio.dsp.graph.evaluator import Evaluator
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.node import When
from synthaudio.dsp.graph.state import across_all
from synthaudio.plan.programs import CULPRIT


def watched_kernel(
    program: Any, inputs: Sequence[str], voices: int, recipe: bytes | None
) -> Kernel:
    """Compile a program so that it records which of its steps failed first."""
    program = copy(program)
    program.watch = _watch
    return compiled_kernel(program, inputs, voices)


def _watch(tick: Evaluator) -> None:
    """Keep the first step that was ever NaN, or else the first that is huge as the voice fails."""
    backend = tick.context.backend
    first_nan: Lanes = backend.constant(0, np.int32)
    first_huge: Lanes = first_nan
    for place, name in reversed(list(enumerate(tick.graph.order, 1))):
        if (value := tick.values.get((name, When.LIVE))) is not None and name != "#stop":
            anywhere = partial(across_all, backend, tick.copies[name], np.bitwise_or)
            first_nan = np.where(anywhere(value != value), place, first_nan)
            first_huge = np.where(anywhere(abs(value) >= RUNAWAY), place, first_huge)
    earlier = backend.load("#nan", np.int32)
    first_nan = np.where(earlier != 0, earlier, first_nan)
    suspect = np.where(first_nan != 0, first_nan, first_huge)
    failed = backend.load(FAULT, np.int32) != 0
    backend.store("#nan", first_nan)
    backend.store(CULPRIT, np.where(failed, backend.load(CULPRIT, np.int32), suspect))
