"""Slips of a newcomer's that are legal, or whose plain error would mislead."""

import math

import numpy as np
import pytest
from support import lone, pull

import synthaudio as sa


def load(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text)
    return sa.load(tmp_path / "mine.toml")


def test_a_misspelt_layer_gets_a_warning(tmp_path, recwarn):
    text = 'use = ["kick"]\ntracks = [{ instrument = "kick", steps = "x", layer = "%s" }]\n'
    text += "[layers.tune]"
    load(tmp_path, text % "tune")
    load(tmp_path, text % "drums")
    assert not recwarn
    with pytest.warns(UserWarning, match='nothing feeds the layer "tune"; is "tunes"'):
        load(tmp_path, text % "tunes")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('[instruments.x]\nout = "1"', r"under \[instruments.x.nodes\]"),
        ('[instruments.x.nodes]\nout = { type = "reverb" }', "list of `effects`"),
    ],
)
def test_the_advice_says_where_it_belongs(tmp_path, text, advice):
    with pytest.raises(sa.PresetError, match=advice):
        load(tmp_path, text)


def test_an_instrument_is_not_a_preset():
    with pytest.raises(sa.PresetError, match="or a Preset, not Instrument"):
        sa.render(sa.Instrument({"out": 1}))


def test_state_that_is_never_assigned_is_a_mistake():
    class Tone(sa.Node):
        def tick(self, state):
            return np.sin(state.time * state.freq)

    with pytest.raises(sa.PresetError, match=r"state\.freq, but never assigns"):
        sa.render(lone(Tone()))


@pytest.mark.parametrize(
    "level",
    [
        sa.Ramp([{"at": "gate - 0.1", "to": 1}, {"at": "gate + 0.1", "to": 0}], start=1),
        sa.Ramp([{"at": "gate * 0.8", "to": 1}, {"at": "gate + 0.1", "to": 0}], start=1),
        "1 - smoothstep(gate, gate + 0.1, time)",
    ],
)
def test_a_shape_drawn_around_the_gate_holds_and_releases_without_a_click(level):
    engine = sa.Engine(lone(level, tail=0.2))
    engine.play("it", gate=math.inf).release(at=0.5)
    heard = pull(engine, 48_000)[:, 0]
    np.testing.assert_allclose(heard[:24_000], 1, atol=1e-5)
    assert abs(np.diff(heard)).max() < 0.005  # the whole of a 5 ms fade is 0.004 a sample
    assert abs(heard[-10_000:]).max() == 0
