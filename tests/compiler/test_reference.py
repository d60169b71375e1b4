"""The compiled path against the same node code run on numpy arrays.

The stated error is the worst sample, relative to the peak: -80 dB. Slow values are drawn as chords
within 1e-5 (-100 dB) of their curves, and a saw's edge or a resonance magnifies that about tenfold.
"""

import pytest
from soundlab import error_db, played
from specimens import EFFECTS, NODES, SOURCE, as_effect, modulated, random_graph, specimen
from support import RATE, lone

import synthaudio as sa

STATED_DB = -80
BRIEF = {"gate": 0.012, "stop": 0.018}
WOBBLES = {
    "steady": None,
    "swept": sa.Ramp([{"at": 0.02, "to": 0.05, "curve": "exp"}], start=0.4),
    "audio-rate": sa.Sine(710) * 0.4,
}


@pytest.mark.parametrize("wobble", WOBBLES)
@pytest.mark.parametrize("tag", NODES)
@pytest.mark.sweep(7)
def test_every_node(tag, wobble, tmp_path):
    table = specimen(tag, tmp_path)
    if WOBBLES[wobble]:
        table = modulated(tag, table, WOBBLES[wobble])
    assert error_db(lone(table, **BRIEF)) < STATED_DB


@pytest.mark.parametrize("tag", [tag for tag in NODES if "trigger" in NODES[tag].fields])
@pytest.mark.sweep(5)
def test_copies_of_every_node_that_has_a_trigger(tag, tmp_path):
    table = specimen(tag, tmp_path) | {"trigger": sa.Pulse("200 + 70 * index"), "count": 2}
    assert error_db(lone(table, **BRIEF), frames=100) < STATED_DB


@pytest.mark.parametrize("tag", EFFECTS)
@pytest.mark.sweep(7)
def test_every_effect_while_a_param_moves_its_inputs(tag):
    effect = as_effect(modulated(tag, specimen(tag), sa.expr("knob")))
    timeline = [{"at": 0, "pan": 0.3}, {"at": 0.008, "set": "knob", "value": 0.3, "fade": 0.01}]
    preset = played(timeline, SOURCE, params={"knob": 0}, effects=[effect], **BRIEF)
    assert error_db(preset) < STATED_DB


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.slow
def test_random_graphs(seed):
    timeline = [{"at": 0.0023 * n, "note": 5 * n - 14, "velocity": 1 - n / 9} for n in range(3)]
    assert error_db(played(timeline, None, random_graph(seed), **BRIEF)) < STATED_DB


@pytest.mark.parametrize("attack", [0, 1 / RATE, 3.5 / RATE, 0.001])
@pytest.mark.sweep(4)
def test_instant_attacks_on_level_pitch_and_cutoff(attack):
    nodes = {
        "snap": sa.ADSR(attack, decay=0.002, sustain=0.2, release=0, curve="exp"),
        "out": sa.Lowpass(sa.Saw("freq * (1 + snap)"), freq="200 + 9000 * snap", q=3) * "snap",
    }
    preset = played([{"at": 0}, {"at": 0.0011, "note": 7}], None, nodes, gate=0.005)
    assert error_db(preset, RATE, 320) < STATED_DB


@pytest.mark.slow
def test_a_long_sweep_at_the_usual_rate():
    """Long and gentle enough for the longest stretches of slow values."""
    cutoff = sa.Ramp([{"at": 0, "toward": 300, "tau": 0.15}], start=4000)
    voice = sa.Lowpass(sa.Saw(), freq=cutoff, q=4) * sa.ADSR(0.005, decay=0.2, sustain=0.5)
    assert error_db(lone(voice, note="A2", stop=0.03), RATE, 1200) < STATED_DB


def test_deep_fm_with_feedback():
    nodes = {
        "modulator": sa.Sine("freq * 2", phase=sa.Delay("modulator", time=0) * 0.1),
        "out": sa.Sine("freq + modulator * 3000 * exp(-time * 50)"),
    }
    assert error_db(lone(None, nodes, stop=0.012), RATE, 500) < STATED_DB


@pytest.mark.parametrize("voices", [1, 3, 20])
def test_many_notes_with_stealing_and_panning(voices):
    timeline = [{"at": n / 1000, "note": n - 12, "pan": n / 12 - 1} for n in range(24)]
    voice = sa.Saw() * sa.ADSR(0.002, release=0.004)
    assert error_db(played(timeline, voice, voices=voices, gate=0.02), frames=250) < STATED_DB


def test_legato_with_glide_post_and_oversampling():
    timeline = [{"at": 0}, {"at": 0.008, "note": 7, "velocity": 0.5}]
    settings = {"legato": True, "glide": 0.006, "oversample": 2, "post": "1 - 10 * time"}
    preset = played(timeline, sa.Saw() * "velocity", gate=0.01, **settings)
    assert error_db(preset) < STATED_DB
