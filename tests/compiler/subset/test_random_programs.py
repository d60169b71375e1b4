"""Compiled code gives CPython's result, or a fault where CPython raises or a limit is passed.

Compact code gives the same result wherever there is no fault.
SYNTHAUDIO_PROGRAMS sets how many programs are tried.
"""

import os

import numpy as np
import pytest
from subset_programs import Author, with_limits, without_limits
from subset_tools import compact, compiled, module_of

from synthaudio.compiler.subset.instances import Fault

FUNCTIONS, CALLS = 40, 40
RAISED = ArithmeticError, IndexError, ValueError, AssertionError, NameError


def described(value):
    """Return text that tells -0.0 from 0.0 and 1 from 1.0, and in which NaN equals NaN."""
    *plain, ints, shapes = value
    return repr((plain, list(ints), list(shapes)))


def outcome(program, number, arguments, failures):
    try:
        with np.errstate(all="ignore"):
            return described(getattr(program, f"run_{number}")(*arguments))
    except failures as error:
        return error


@pytest.mark.parametrize("seed", range(int(os.environ.get("SYNTHAUDIO_PROGRAMS", 3))))
@pytest.mark.slow
def test_a_random_program_agrees_with_cpython(seed, tmp_path):
    source = (author := Author(seed)).program(FUNCTIONS)
    module = module_of(without_limits(source), tmp_path)
    plain, limited = module.Program(), module_of(with_limits(source), tmp_path).Program()
    machine, small, results = compiled(module.Program), compact(module.Program, {}), 0
    for number in range(FUNCTIONS):
        for _ in range(CALLS):
            arguments = author.arguments()
            got = outcome(machine, number, arguments, Fault)
            where = f"run_{number}{arguments} in {module.__file__}"
            if isinstance(got, Fault):
                assert isinstance(outcome(limited, number, arguments, RAISED), RAISED), (got, where)
            else:
                assert got == outcome(plain, number, arguments, RAISED), where
                assert got == outcome(small, number, arguments, Fault), where
                results += 1
    assert results > FUNCTIONS * CALLS / 3  # or else faults would be hiding the rest
