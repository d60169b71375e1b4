"""Echo and chorus."""

import numpy as np
import pytest
from scipy.signal import lfilter
from soundlab import RATES, assert_close, clock, heard, impulse, played
from support import RATE, lone, peak_db

import synthaudio as sa

NOISE = sa.Noise(seed=1)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("feedback", [0, 0.6, -0.6])
def test_an_echo_is_a_comb_filter(feedback, rate):
    dry, gap = heard(NOISE, 0.2, rate=rate), [0] * (rate // 50 - 1)
    expected = 0.7 * dry + lfilter([0, *gap, 0.4], [1, *gap, -feedback], dry)
    echo = sa.Echo(0.02, feedback=feedback, wet=0.4, dry=0.7)
    assert_close(heard(NOISE, 0.2, rate=rate, effects=[echo]), expected, 5e-4)  # a float32 time


def test_bouncing_repeats_take_turns():
    echo = sa.Echo(0.01, feedback=0.5, wet=1, bounce=True)
    expected = [[1, 1], [1, 0], [0, 0.5], [0.25, 0], [0, 0.125]]
    assert_close(heard(impulse(), 0.05, effects=[echo])[::480], expected, 1e-4)


def test_damping_dulls_each_repeat_further_and_keeps_the_lows():
    echo = sa.Echo(0.02, feedback=1, damping=0.5, wet=1)
    with pytest.warns(UserWarning, match="still sounds"):
        repeats = heard(impulse(8000), 0.08, rate=8000, effects=[echo]).reshape(4, -1)
    sizes = abs(np.fft.rfft(repeats))
    assert_close(sizes[:, 0], 1, 1e-3)
    assert_close(sizes[:, -1], sizes[1, -1] ** np.arange(4), 1e-3)
    assert sizes[1, -1] < 0.8


def test_repeats_ring_out_across_long_silences():
    audio = sa.render(lone(impulse(), stop=0.01, effects=[sa.Echo(3, feedback=0.2, wet=1)]))
    assert_close(audio[:: 3 * RATE, 0][:6], [1, 1, 0.2, 0.04, 0.008, 0.0016], 1e-6)
    assert peak_db(audio[-2400:]) < -60


def test_the_time_follows_a_param():
    timeline = [{"at": 0, "set": "gap", "value": 0.03}, {"at": 0.1}]
    echo = sa.Echo("gap", feedback=0, dry=0)
    assert (
        sa.render(played(timeline, impulse(), None, {"gap": 0.5}, effects=[echo])).argmax() == 6240
    )


def test_a_chorus_adds_copies_whose_delays_waver_a_quarter_cycle_apart():
    chorus = sa.Chorus(5, depth=0.002, time=0.01, wet=0.4, dry=0.8)
    audio = heard(sa.Sine(100), 0.4, effects=[chorus])
    time = clock(audio)[:, None]
    delays = 0.01 + 0.002 * np.sin(2 * np.pi * (5 * time + [0, 0.25]))
    expected = 0.8 * np.sin(200 * np.pi * time) + 0.4 * np.sin(200 * np.pi * (time - delays))
    assert_close(audio[600:], expected[600:], 1e-4)
