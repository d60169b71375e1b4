"""Trials share kernels, and still make the very sound that a render does."""

import numpy as np
import pytest
from support import lone

import synthaudio as sa
from synthaudio.io.matching import trials
from synthaudio.io.matching.target import RATE
from synthaudio.preset.options import Export

LOOPED_NOISE = lone(
    "hiss * level",
    {"hiss": {"type": "noise", "seconds": "loop"}},
    {"level": {"default": 1, "min": 0.1, "max": 1}, "loop": {"default": 1, "min": 0.01, "max": 1}},
    gate=0.2,
)


@pytest.mark.parametrize("name", ["coin", "organ_wet", "elevator_door", "noise"])
@pytest.mark.sweep(3)
def test_a_trial_is_a_render(name):
    preset = LOOPED_NOISE if name == "noise" else sa.load(name)
    kernels, dice = trials.SharedKernels(), np.random.default_rng(1)
    for seed in range(2):
        params = {key: dice.uniform(knob.min, knob.max) for key, knob in preset.knobs.items()}
        wanted = sa.render(preset, params=params, seed=seed, channels=2).sum(axis=1)[:RATE]
        found = trials.play(preset, Export(set=params, seed=seed), RATE, kernels)
        np.testing.assert_allclose(found[: len(wanted)], wanted, atol=1e-4 * abs(wanted).max())


def test_only_a_param_that_is_built_into_a_kernel_costs_compiling(monkeypatch):
    compiled, real = [], trials.compiled_kernel
    monkeypatch.setattr(
        trials, "compiled_kernel", lambda *given: compiled.append(1) or real(*given)
    )
    kernels, counts = trials.SharedKernels(), []
    for params in ({}, {"level": 0.5}, {"level": 0.2}, {"loop": 0.05}):
        trials.play(LOOPED_NOISE, Export(set=params), RATE, kernels)
        counts.append(len(compiled))
    assert counts == [1, 1, 1, 2]


def test_a_trial_skips_the_silence_before_a_sound_and_stops_early():
    late = LOOPED_NOISE.replace(timeline=[{"at": 5, "play": "it", "gate": 3600}])
    sound = trials.play(late, Export(), RATE, trials.SharedKernels())
    assert RATE < np.count_nonzero(sound) <= len(sound) < 3 * RATE
