"""Delay and feedback."""

import numpy as np
import pytest
from scipy.signal import lfilter
from soundlab import RATES, assert_close, clock, heard, impulse, played
from support import RATE

import synthaudio as sa

NOISE = sa.Noise(seed=1)


@pytest.mark.parametrize("frames", [1, 2, 2.25, 127, 128, 511.5, 4000])
def test_a_delay_is_interpolated_between_samples(frames):
    dry = heard(NOISE)
    expected = np.interp(np.arange(4800) - frames, np.arange(-1, 4800), [0, *dry], left=0)
    # The time is a float32, so it is off by up to 1.2e-7 of its length, on a slope of up to 2.
    assert_close(heard(sa.Delay(NOISE, time=frames / RATE)), expected, 2.4e-7 * (frames + 1))


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("frames", [1, 2, 3, 100])
def test_a_cycle_takes_its_delay_and_nothing_more(frames, rate):
    saw = sa.Saw(313)
    nodes = {"out": sa.expr("0.9 * back") + saw, "back": sa.Delay("out", time=frames / rate)}
    expected = lfilter([1], [1, *[0] * (frames - 1), -0.9], heard(saw, rate=rate))
    assert_close(heard(None, nodes=nodes, rate=rate), expected, 1e-5 * frames)


def test_a_time_is_held_between_one_sample_and_max_time():
    assert np.flatnonzero(heard(sa.Delay(impulse(), time=0))).tolist() == [1]
    assert heard(sa.Delay(impulse(), time="5 * velocity", max_time=0.01)).argmax() == 480


def test_a_moving_delay_bends_pitch():
    signal = heard(sa.Delay(sa.Sine(100), time=sa.Ramp([{"at": 0.1, "to": 0.05}])))
    assert_close(signal[2:], np.sin(2 * np.pi * 50 * clock(signal))[2:], 1e-4)


def test_a_plucked_string_is_in_tune():
    nodes = {
        "out": NOISE * "(time < 1 / freq)" + "0.995 * back",
        "back": sa.Delay("out", time="1 / freq", max_time=0.05),
    }
    sizes = abs(np.fft.rfft(heard(None, 1, nodes, note="A3")))
    assert sizes[100:300].argmax() + 100 == 220


def test_a_new_note_does_not_hear_the_last_one_in_its_delay():
    timeline = [{"at": 0}, {"at": 0.06, "velocity": 0}]
    audio = sa.render(played(timeline, sa.Delay(NOISE * "velocity", time=0.03), stop=0.05))
    assert len(audio) <= 0.05 * RATE


def test_a_delay_as_an_effect_rings_out_after_the_note():
    assert (
        heard(impulse(), 2, stop=0.01, effects=[sa.Delay(time=1.5, max_time=2)]).argmax() == 72_000
    )


def test_mistakes_are_explained():
    with pytest.raises(sa.PresetError, match="feedback must pass through a delay"):
        heard("a", nodes={"a": sa.Lowpass("a")})
    with pytest.raises(sa.PresetError, match="feedback must pass through a delay"):
        heard("a", nodes={"a": sa.Delay(1, time="a")})
    with pytest.raises(sa.PresetError, match="raise max_time"):
        sa.Delay(1, time=2)
