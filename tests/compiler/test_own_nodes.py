"""Graphs built in Python, nodes of a user's own, and the numpy functions that they may call."""

import math
import re

import numpy as np
import pytest
from scipy.signal import lfilter
from soundlab import assert_close, clock, error_db, heard, source
from support import RATE, ROOT, lone

import synthaudio as sa
from synthaudio.dsp.graph.trace import COMPOSITES, INSTRUCTIONS

NOISE = sa.Noise(seed=1)


class DCBlock(sa.Processor):
    """Removes an offset."""

    freq: float = 20

    def tick(self, state, input, freq):
        pole = np.exp(-2 * np.pi * freq / state.rate)
        state.output = input - state.input + pole * state.output
        state.input = input
        return state.output


def blocked(signal, freq):
    return lfilter([1, -1], [1, -np.exp(-2 * np.pi * freq / RATE)], signal, axis=0)


def node(tick):
    return type("Mine", (sa.Processor,), {"tick": tick})


def test_a_node_of_ten_lines_works_in_a_graph_as_an_effect_and_on_numpy():
    assert_close(heard(DCBlock(NOISE + 1, freq="freq")), blocked(heard(NOISE + 1), 440), 1e-5)
    sides = [NOISE, 1]
    assert_close(heard(sides, effects=[DCBlock(freq=300)]), blocked(heard(sides), 300), 1e-5)
    assert error_db(lone(DCBlock(NOISE, freq=sa.Sine(90) * 100 + 200))) < -100


def test_operators_build_the_same_graph_as_expressions():
    a, b = sa.Saw(110), sa.Sine(3)
    built = (1 - a) * b / 2 + -(a**2) + np.float32(2) * b * "velocity" + 2**b - 1 / (b + 2)
    written = "(1 - a) * b / 2 + -a ** 2 + 2 * b * velocity + 2 ** b - 1 / (b + 2)"
    assert_close(heard(built), heard(written, nodes={"a": a, "b": b}), 1e-6)


def test_one_object_is_one_node_however_often_it_is_used():
    noise = sa.Noise()
    assert not heard(noise - noise).any()
    assert heard(sa.Noise() - sa.Noise()).any()


def test_what_state_offers():
    class Probe(sa.Node):
        def tick(self, state):
            state.count = state.recall("count", np.int32) + 1
            state.part("other").count += 0.5
            line = state.line(10)
            earlier = line.read(state.constant(10, np.int32))
            line.write(state.time * state.rate)
            state.lasts_until(state.gate + 0.01)
            return state.count + state.part("other").count + earlier

    audio, frames = sa.render(lone(Probe(), gate=0.01))[:, 0], np.arange(960)
    assert_close(audio[:960], 1.5 * (frames + 1) + np.maximum(frames - 10, 0), 1e-3)
    assert_close(len(audio), 960 + 24, 24)


def test_a_late_input_may_close_a_cycle():
    class Last(sa.Processor):
        late = ("input",)

        def tick(self, state):
            return state.kept

        def feed(self, state, input):
            state.kept = input

    assert (heard(Last("out") + 1) == np.arange(1, 4801)).all()


@pytest.mark.parametrize(
    ("tick", "message"),
    [
        (lambda self, state, input: input if input > 0 else 0, "use np.where"),
        (lambda self, state, input: max(input, 0), "use np.where"),
        (lambda self, state, input: np.arcsin(input), "np.arcsin cannot be compiled"),
        (lambda self, state, input: np.cumsum(input), "np.cumsum cannot be compiled"),
        (lambda self, state, input: input * np.ones(3), "mixing a signal with"),
        (lambda self, state, input: input.astype(np.int64), r"astype\(int64\)"),
        (lambda self, state, input: math.sin(input), "numpy"),
        (lambda self, state, input: None, "must return"),
        (lambda self, state, input: (input, input), "must return"),
        (lambda self, state, input, gian: input, '"gian"'),
        (sa.Processor.tick, "tick"),
    ],
)
@pytest.mark.parametrize("place", ["nodes", "effects"])
def test_a_wrong_node_is_explained(tick, message, place):
    wrong = node(tick)
    preset = lone(wrong(NOISE)) if place == "nodes" else lone(NOISE, effects=[wrong()])
    with pytest.raises(sa.PresetError, match=rf"instruments\.it\.{place}.*{message}"):
        sa.render(preset)


def test_a_wrong_input_or_state_name_is_explained():
    with pytest.raises(sa.PresetError, match='did you mean "freq"'):
        DCBlock(NOISE, frq=3)
    with pytest.raises(AttributeError, match=r"state\.time is built in"):
        heard(node(lambda self, state, input: setattr(state, "time", input))(1))


def whole(x):
    return (x * 1000).astype(np.int32)


POSITIVE = ("sqrt", "log", "log2", "log10")
INTEGRAL = ("bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift")


def call(name, x):
    """The function on operands that suit it, made from x, which is within ±0.5."""
    function, x = getattr(np, name), x * 8
    if name in ("clip", "where"):
        return function(x, -1, 0.3) if name == "clip" else function(x > 1, x, -2)
    if name in INTEGRAL:
        return function(*[whole(x), whole(x) & 3][: function.nin]).astype(np.float32) / 4000
    if name == "power":
        return function(abs(x), x / 2) + function(x, 3) + function(x - 5, np.floor(x))
    x = abs(x) + 0.001 if name in POSITIVE else x * 0.3 if name == "tan" else x
    return function(*[x, np.floor(x * x) + 0.5][: function.nin])


@pytest.mark.parametrize("name", sorted({*INSTRUCTIONS, *COMPOSITES, "where"}))
@pytest.mark.sweep(4)
def test_each_function_that_compiles_agrees_with_numpy_and_is_in_the_manual(name, tmp_path):
    x = np.arange(-2048, 2048, dtype=np.float32) / 4096
    mine = node(lambda self, state, input: call(name, input))
    actual = heard(mine(source(tmp_path, x)), len(x) / RATE)
    np.testing.assert_allclose(actual, call(name, x).astype(float), rtol=3e-6, atol=3e-6)
    if name in COMPOSITES:
        assert re.search(rf"\b{name}\b", (ROOT / "docs" / "python.md").read_text("utf-8"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("min(x, 1, 2) + max(x, -1) + abs(x)", lambda x: x.clip(None, 1) + x.clip(-1) + abs(x)),
        ("clip(x, -1, 2) * pi", lambda x: x.clip(-1, 2) * np.pi),
        (
            "exp(x) + log2(x + 5) + sqrt(x + 5)",
            lambda x: np.exp(x) + np.log2(x + 5) + (x + 5) ** 0.5,
        ),
        ("sin(3 * x) + tanh(x) + 3", lambda x: np.sin(3 * x) + np.tanh(x) + 3),
        ("floor(x) + (x > 1) - (x <= -2)", lambda x: np.floor(x) + (x > 1) - 1.0 * (x <= -2)),
        ("mix(2, 6, x)", lambda x: 2 + 4 * x),
        ("smoothstep(0, 1, x)", lambda x: 3 * x.clip(0, 1) ** 2 - 2 * x.clip(0, 1) ** 3),
        ("db(6 * x) + hz(x) / 440", lambda x: 10 ** (0.3 * x) + 2 ** (x / 12)),
        ("(x + 5) ** 1.5 + 2 ** x", lambda x: (x + 5) ** 1.5 + 2**x),
    ],
)
def test_expressions_of_time_follow_their_formulas(text, expected):
    signal = heard(text, 0.25, {"x": "time * 32 - 4.0003"})
    np.testing.assert_allclose(signal, expected(clock(signal) * 32 - 4.0003), rtol=2e-5, atol=2e-5)
