"""What the sequencer makes of an expression, against numpy."""

import math
import random

import pytest
from sequencing import Performance, piece

from synthaudio.dsp.graph.functions import FUNCTIONS, LOOK_UP, OPERATORS
from synthaudio.dsp.graph.signal import evaluate, parse
from synthaudio.plan.formulas import Formulas
from synthaudio.preset.commands import KNOB
from synthaudio.runtime.core.formula import Params
from synthaudio.runtime.core.ramp import Ramp

VALUES = 0.0, 1.0, -1.0, 0.5, 2.0, 8.0, -3.0, 0.3, 17.25, -440.1, 1e-9
NAMES = "a", "b", "c"


def calls():
    for name, function in FUNCTIONS.items():
        yield f"{name}({', '.join(NAMES[: min(function.most, 3)])})"
    for symbol in OPERATORS:
        yield "[b, 5, c][a]" if symbol == LOOK_UP else f"a {symbol} b"
    yield from ("min(sqrt(a), 1)", "max(1, log2(a))", "floor(a / b)", "pi * a", "a")


@pytest.mark.parametrize("text", list(calls()))
def test_every_function_and_operator_gives_what_numpy_gives(text):
    dice, signal = random.Random(text), parse(text)
    formula = Formulas({name: n for n, name in enumerate(NAMES)}).number(signal, KNOB)
    for _ in range(200):
        values = dict(zip(NAMES, dice.choices(VALUES, k=3), strict=True))
        result = Params([Ramp(value) for value in values.values()], 0).read(formula)
        assert result == pytest.approx(KNOB.clamp(signal, values), rel=1e-12, abs=1e-300), values


@pytest.mark.parametrize("text", ["2 ** a", "log2(a + 5)", "sqrt(a * 3)", "(a + 7) ** 2 / 25"])
def test_a_whole_result_is_exact_so_that_no_count_slips(text):
    whole = evaluate(parse(text), {"a": 3})
    assert whole == math.floor(whole)
    track = {"notes": "A4 Q", "repeat": f"floor({text})"}
    assert len(Performance(piece(track, params={"a": 3})).notes) == whole
