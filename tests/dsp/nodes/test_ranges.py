"""A signal stays within the range of the exact one, so that a `sqrt` of it is safe."""

import numpy as np
import pytest
from soundlab import played
from support import RATE, lone

import synthaudio as sa


def many_notes(node):
    """Two hundred notes, one at a time, with the voice's own fade out of the way."""
    timeline = [{"at": n * 0.12, "gate": 0.02 + n * 1e-4} for n in range(200)]
    audio = sa.render(played(timeline, node, stop=0.11))[:, 0]
    return np.pad(audio, (0, RATE))[: 200 * 5760].reshape(200, -1)[:, :5200]


def chance(low, high):
    return sa.Random(low, max=high)


@pytest.mark.parametrize("curve", ["linear", "exp"])
def test_envelopes_stay_between_0_and_1(curve):
    ramp = sa.Ramp(
        [
            {"at": chance(0.001, 0.005), "to": 0},
            {"at": chance(0.006, 0.02), "to": 1, "curve": curve},
            {"at": chance(0.02, 0.03), "to": chance(0.1, 0.9), "curve": curve},
            {"at": chance(0.04, 0.08), "to": 0, "curve": curve},
            {"at": 0.085, "toward": 1, "tau": chance(0.0005, 0.002)},
        ]
    )
    adsr = sa.ADSR(chance(0.001, 0.01), decay=0.03, sustain=0, release=0.03, curve=curve)
    for node in ramp, adsr:
        notes = many_notes(node)
        assert notes.min() == 0
        assert 0.999 < notes.max() <= 1


def test_a_slow_wave_stays_within_its_peaks():
    notes = many_notes(sa.expr("0.5 + 0.5 * sin(1.5 + time * 3 * (1 + gate * 9))"))
    assert 0.99999 < notes.max() <= 1


@pytest.mark.parametrize("shape", [sa.Sine, sa.Triangle, sa.Saw, sa.Square])
def test_an_lfo_stays_within_one(shape):
    wave = sa.render(lone(shape(3.01), stop=20))
    assert 0.98 < abs(wave).max() <= 1


def test_the_seed_that_took_a_ramp_below_zero_renders():
    assert abs(sa.render("footstep_gravel", seed=206)).max() > 0.1
