"""Resonators, waveguides and the one-pole nodes, against their maths and scipy."""

import numpy as np
import pytest
from scipy import signal
from soundlab import assert_close, clock, heard, source, white
from support import RATE, db, lone, peak_db

import synthaudio as sa


def mode(audio, freq, rate=RATE):
    """The error in cents and the seconds to fall 60 dB of the partial near `freq`."""
    size = len(audio) // 2
    probe = np.kaiser(size, 14) * np.exp(-2j * np.pi * freq * np.arange(size) / rate)
    hops = np.linspace(0, size, 41).astype(int)
    values = [
        audio[hop : hop + size] @ probe * np.exp(-2j * np.pi * freq * hop / rate) for hop in hops
    ]
    turn, fall = (
        np.polyfit(hops / rate, y, 1)[0] for y in (np.unwrap(np.angle(values)), db(np.abs(values)))
    )
    return 1200 * np.log2(1 + turn / (2 * np.pi * freq)), -60 / fall


def test_an_impulse_gives_a_fading_sine_of_amplitude_one():
    audio = heard(sa.Resonator(sa.Pulse(0), freq=1234.5, decay=0.3), 0.3)
    time = clock(audio)
    assert_close(audio, np.sin(2 * np.pi * 1234.5 * time) * 10 ** (-3 * time / 0.3), 1e-4)


@pytest.mark.parametrize("rate", [44_100, 96_000])
@pytest.mark.parametrize("moving", [False, True])
def test_a_resonator_is_within_a_cent_and_two_percent_of_its_decay(moving, rate):
    drift = " * (1 + 1e-6 * time)" * moving  # which sends its factors through control rate
    node = sa.Resonator(sa.Pulse(0), freq=f"pitch{drift}", decay="ring")
    engine = sa.Engine(lone(node, params={"pitch": 1, "ring": 1}, stop=1.1), rate=rate)
    for freq, decay in [(20, 60), (55, 2), (440, 0.6), (3000, 200), (12_000, 30), (19_000, 5)]:
        engine.play("it", params={"pitch": freq, "ring": decay})
        cents, seconds = mode(engine.render(2 * rate)[100:rate, 0], freq, rate)
        assert abs(cents) < 1, freq
        assert seconds == pytest.approx(decay, rel=0.02), freq


@pytest.mark.parametrize("sweep", [sa.Sine(3) * 9000, sa.Sine(5000) * 9000, sa.Noise() * 9000])
def test_a_resonator_keeps_its_level_however_it_moves(sweep):
    audio = heard(sa.Resonator(sa.Pulse(0), freq=sweep + 10_000, decay=1000), 2)
    assert abs(audio).max() < 1.001
    assert abs(audio[-RATE // 2 :]).max() > 0.97


def test_a_resonator_above_nyquist_is_silent():
    assert not heard(sa.Resonator(sa.Pulse(0), freq=30_000) + 0 * sa.Sine()).any()


def test_a_resonator_has_the_same_level_at_any_rate_as_a_node_and_as_an_effect():
    tone, body = sa.Sine(500) * 0.001, sa.Resonator(freq=500, decay=0.05)
    for preset in (lone(body.replace(input=tone)), lone(tone, effects=[body])):
        for rate in (22_050, 96_000):
            level = abs(sa.render(preset, rate=rate)[rate // 4 : rate // 3]).max()
            assert level == pytest.approx(0.001 * 0.05 * RATE / 2 / np.log(1000), rel=0.02)


@pytest.mark.parametrize("damping", [0, 4])
@pytest.mark.parametrize("rate", [44_100, 48_000])
@pytest.mark.sweep(3)
def test_a_waveguide_is_in_tune_from_a0_to_c8(rate, damping):
    nodes = {"echo": sa.Waveguide("out", decay=3, damping=damping)}
    engine = sa.Engine(lone(sa.Pulse(0) + "echo", nodes, stop=0.9), rate=rate)
    for note in [*range(-48, 39, 5), 39]:
        engine.play("it", note=note)
        freq = 440 * 2 ** (note / 12)
        cents, seconds = mode(engine.render(rate)[: int(0.8 * rate), 0], freq, rate)
        assert abs(cents) < 0.3, note
        assert 60 / seconds == pytest.approx(20 + damping * (freq / 1000) ** 2, rel=0.03), note


def test_a_waveguide_glides_without_a_click():
    nodes = {"echo": sa.Waveguide(sa.Sine(200), freq="100 + 300 * time")}
    audio = heard("echo", 1, nodes)[1000:]
    assert peak_db(np.diff(audio, 2)) < -55


@pytest.mark.parametrize(
    ("node", "freq", "kind"),
    [
        (sa.OnePole(freq=900), 900, "lowpass"),
        (sa.OnePole(freq=9000, mode="highpass"), 9000, "highpass"),
        (sa.DCBlock(), 10, "highpass"),
    ],
)
def test_one_pole_filters_are_first_order_butterworths(node, freq, kind, tmp_path):
    noise = white(4800) + 0.3
    expected = signal.lfilter(*signal.butter(1, freq, kind, fs=RATE), noise)
    assert_close(heard(node.replace(input=source(tmp_path, noise))), expected, 1e-5)


def test_a_dc_blocker_leaves_no_offset():
    assert abs(heard(sa.DCBlock(0.9), 1)[-100:]).max() < 1e-9


def test_a_follower_rises_and_falls_by_its_two_time_constants():
    audio = heard(sa.Follower("-0.5 * (time < 0.1 - 1e-9)", attack=0.005, release=0.04), 0.2)
    time = clock(audio) + 1 / RATE
    expected = np.where(time < 0.1 + 1e-9, 1 - np.exp(-time / 0.005), np.exp((0.1 - time) / 0.04))
    assert_close(audio, 0.5 * expected, 1e-4)
