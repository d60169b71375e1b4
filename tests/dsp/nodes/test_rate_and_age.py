"""A sound has the same level at any sample rate, and is as clean old as it is new."""

import math

import numpy as np
import pytest
from scipy.signal import resample_poly
from soundlab import assert_close, heard, impulse, pitch
from support import RATE, db, lone, pull

import synthaudio as sa

OTHER_RATES = [8000, 22_050, 44_100, 44_101, 96_000]
NOISES = {
    "white": sa.Noise(),
    "pink": sa.Noise("pink"),
    "fast": sa.Noise(rate=2.5),
    "product": sa.Noise(seconds=1.1) * sa.Noise(seconds=1.3),
    "dust": sa.Dust(3000),
    "shaped dust": sa.Dust(3000) ** 5,
}


def level(signal):
    return db(np.sqrt(np.square(signal).mean()))


@pytest.mark.parametrize("rate", OTHER_RATES)
@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_filtered_noise_has_the_level_that_it_has_at_48_khz(noise, rate):
    node = sa.Lowpass(noise, freq=600)
    assert_close(level(heard(node, 0.5, rate=rate)), level(heard(node, 0.5)), 0.05)


@pytest.mark.parametrize("oversample", [1, 4])
@pytest.mark.parametrize("rate", [8000, 44_100, 96_000])
def test_noise_at_another_rate_is_the_same_wave_resampled(rate, oversample):
    nodes = {"echo": sa.Delay("out", time=0.01)}
    node = sa.Lowpass(sa.Lowpass(sa.Noise(), freq=300), freq=300) + "0.5 * echo"
    usual, other = (heard(node, 0.3, nodes, rate=r, oversample=oversample) for r in (RATE, rate))
    expected = resample_poly(usual, rate, RATE, window=("kaiser", 12))
    assert_close(other[100:-100], expected[100:-100], 1e-3 * usual.std())


@pytest.mark.parametrize("rate", [44_100, 96_000])
def test_resampled_voices_do_not_depend_on_the_block_size(rate):
    def played(block):
        plays = [{"at": 0.0101 * n, "play": "it"} for n in range(5)]
        preset = lone(sa.Noise() * 0.2, gate=0.015, voices=2).replace(timeline=plays)
        return pull(sa.Engine(preset, rate=rate), rate // 12, block)

    assert_close(played(1), played(4096), 1e-6)


@pytest.mark.parametrize("rate", [16_000, 96_000])
@pytest.mark.parametrize("damping", [0, 1])
def test_a_reverb_has_the_same_gain_in_the_bass_at_any_rate(damping, rate):
    def gain(rate):
        reverb = sa.Reverb(seconds=4, decay=0.5, damping=damping, dry=0)
        response = sa.render(lone(impulse(rate), effects=[reverb]), rate=rate)
        return level(abs(np.fft.rfft(response, 5 * rate, axis=0))[: 5 * 500])

    assert_close(gain(rate), gain(RATE), 0.4)  # each is one draw of some 4,000 bins


def aged(nodes, seconds):
    """A tenth of a second from a held voice of that age."""
    engine = sa.Engine(lone(None, nodes))
    engine.play("it", gate=math.inf)
    engine._engine.skip(seconds * RATE, 0)
    return engine.render(RATE // 10)[:, 0]


@pytest.mark.parametrize(
    "nodes",
    [
        {"out": "sin(2 * pi * freq * time)"},
        {"out": "sin(angle)", "angle": "turn * time", "turn": "2 * pi * 440"},
        {"out": "sin(2 * pi * freq * time + 3 * wobble)", "wobble": sa.Sine(110)},
        {"out": "turns - floor(turns)", "turns": "time * 100"},
        {"out": "time * 100 - floor(time * 100) < 0.251"},
        {"out": sa.Sine(0, phase="440 * time")},
    ],
)
def test_an_hour_old_voice_is_as_clean_as_a_new_one(nodes):
    assert aged(nodes, 0).std() > 0.2
    assert_close(aged(nodes, 3600), aged(nodes, 0), 2e-4)


def test_a_decay_that_begins_after_an_hour_is_smooth():
    expected = np.exp(-np.arange(RATE // 10) / RATE / 0.01)
    assert_close(aged({"out": "exp(-(time - 3600) / 0.01)"}, 3600), expected, 2e-5)


def test_a_step_of_floor_lands_on_its_frame():
    assert (heard("floor(time * 1000)", 0.5) == np.arange(RATE // 2) // 48).all()


def test_an_instrument_with_a_sample_rate_aliases_alike_at_any_output_rate():
    preset = lone("sin(2 * pi * 7000 * time)", sample_rate=8000, gate=0.3)
    for rate in (44_100, 48_000):
        assert pitch(sa.render(preset, rate=rate)[500:9000, 0], rate) == pytest.approx(
            1000, abs=0.1
        )
