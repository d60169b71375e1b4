"""Expressions mean what they mean in Python, and are never handed to it."""

import math
import pickle
import random

import numpy as np
import pytest
from support import lone

import synthaudio as sa
from synthaudio.dsp.graph.signal import evaluate, names_in, parse

MEANINGS = {
    "pi": math.pi,
    "min(3, 1, 2) + max(1, 5) * abs(-2)": 11,
    "clip(5, 0, 2) + clip(-5, 0, 2)": 2,
    "exp(1)": math.e,
    "log2(8) + sqrt(16)": 7,
    "sin(pi / 6)": 0.5,
    "tanh(1)": math.tanh(1),
    "floor(-1.5)": -2,
    "mix(10, 20, 0.25)": 12.5,
    "smoothstep(0, 4, 1)": 0.15625,
    "db(-6)": 10**-0.3,
    "hz(12)": 880,
    "log(10) + log10(1000) + pow(2, 0.5)": math.log(10) + 3 + 2**0.5,
    "cos(pi / 3)": 0.5,
    "ceil(-1.5) + ceil(2.1) + round(2.5) + round(-2.6)": 2,
    "sign(-3) + 2 * sign(0) + 4 * sign(0.1)": 3,
    "1 + 7 % 3 * 2": 3,
    "-7 % 3 + 10 * (7 % -3) + 49%49": -18,
    "[1, 2 + 3, 7,][1.9] + [4][3] + [2, 9][-1]": 11,
    "-2 ** 2": -4,
    "2 ** -1 * 4": 2,
    "2 ** 3 ** 2": 512,
    "8 / 4 / 2 - 1 - 1": -1,
    "(1 < 2) + (2 <= 2) + (1 > 2) + (1 >= 2) + (2 == 2) + (2 != 2)": 3,
    "1 + 1 > 1.5": 1,
    ".5e1 − 6 ÷ 2 × 1.": 2,
}


@pytest.mark.parametrize(("text", "value"), MEANINGS.items())
def test_meaning_when_read_once_and_when_compiled(text, value):
    assert evaluate(parse(text), {}) == pytest.approx(value, rel=1e-12)
    # A few float32 operations, each within 3e-7.
    assert sa.render(lone(text, gate=0.01))[0, 0] == pytest.approx(value, rel=2e-6)


def arithmetic(dice, depth):
    if not depth:
        return dice.choice(["x", "1.5", "2.0", "0.25", "3e-1"])
    a, b = (arithmetic(dice, dice.randrange(depth)) for _ in range(2))
    return dice.choice(
        [f"{a} {dice.choice(['+', '-', '*', '/', '**'])} {b}"] * 5
        + [f"({a})", f"-{a}", f"+{a}", f"min({a}, {b})", f"({a} < {b})"]
    )


def test_arithmetic_agrees_with_python():
    dice, compared = random.Random(1), 0
    for _ in range(2000):
        text = arithmetic(dice, 5)
        try:
            expected = float(eval(text, {"x": 0.7}))
        except (ArithmeticError, TypeError):  # where numpy gives inf or NaN
            continue
        assert evaluate(parse(text), {"x": 0.7}) == pytest.approx(expected, rel=1e-9), text
        compared += 1
    assert compared > 1800


def test_any_text_is_a_number_or_an_error():
    dice, read = random.Random(2), 0
    pieces = [*"()+-*/<>=,.^#0123456789ex é²٣\0\n", "**", "min(", "hz(", "clip(", "1e999", "pi"]
    for _ in range(10_000):
        try:
            number = parse("".join(dice.choices(pieces, k=dice.randrange(8))))
        except sa.PresetError:
            continue
        assert isinstance(evaluate(number, dict.fromkeys(names_in(number), 0.0)), float)
        read += 1
    assert read > 500


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("2 ^ 3", r"power as \*\*"),
        ("0,5 * x", "decimals with a point"),
        ("50%", "as a fraction"),
        ("-6dB", r"db\(-6\)"),
        ("2 x", "expected an operator"),
        ("0 < x < 1", "do not chain"),
        ("(1 + 2", "closing bracket"),
        ("1 + 2)", "never opened"),
        ("", "expected a number"),
        ("Sqrt(2)", 'did you mean "sqrt"'),
        ("clip(1)", "takes 3 values, not 1"),
        ("__import__('os')", "unknown function"),
        ("x[0]", "only a table"),
    ],
)
def test_what_cannot_be_read(text, hint):
    with pytest.raises(sa.PresetError, match=hint):
        parse(text)


def test_the_longest_sum_can_be_sent_to_another_process():
    assert evaluate(pickle.loads(pickle.dumps(parse("x+" * 4999 + "x"))), {"x": 1}) == 5000


@pytest.mark.parametrize(
    "text",
    [
        "x % 0.7 + (x * 30) % -4",
        "log(abs(x) + 0.1) + log10(2 + x * x) + pow(1.3, x) + cos(x)",
        "round(x) + 3 * ceil(x) + 9 * sign(x)",
        "[5, x, -1][x]",
        f"{[n * n % 17 for n in range(40)]}[x * 9]",
    ],
)
def test_the_same_in_a_voice_at_any_pace_and_in_the_sequencer(text):
    table, _, place = text.rpartition("][")
    python = f"{table}][int(np.clip({place[:-1]}, 0, len({table}]) - 1))]" if table else text
    names = {"np": np, "sign": np.sign, **vars(math)}
    for x in (-2.31, 0.52, 1.27, 3.9):
        expected = eval(python, names | {"x": x})
        for nodes in ({"x": "knob"}, {"x": "knob + time"}, {"x": "knob" + sa.Sine()}):
            audio = sa.render(lone(f"100 + {text}", nodes, {"knob": x}, gate=0.001))
            assert audio[0, 0] - 100 == pytest.approx(expected, abs=1e-4)
        play = {"at": 0, "play": "it", "velocity": f"0.5 + ({text}) / 100"}
        audio = sa.render(lone("velocity", params={"x": x}, gate=0.001).replace(timeline=[play]))
        assert audio[0, 0] == pytest.approx(0.5 + expected / 100, abs=1e-6)
