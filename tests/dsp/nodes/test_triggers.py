"""Pulses, and what a trigger does to each node that has one."""

import math

import numpy as np
import pytest
from scipy import stats
from soundlab import assert_close, clock, heard
from support import RATE, lone, peak_db

import synthaudio as sa


def frames_of(pulses):
    assert set(np.unique(pulses)) <= {0, 1}
    return np.flatnonzero(pulses)


@pytest.mark.parametrize(
    ("freq", "rate"), [(7, 48_000), (0, 48_000), (441.7, 44_100), (3200, 8000)]
)
def test_a_pulse_is_on_the_nearest_frame(freq, rate):
    found = frames_of(heard(sa.Pulse(freq), 1, rate=rate))
    assert len(found) == max(math.ceil(freq), 1)
    assert abs(found - np.arange(len(found)) * rate / (freq or 1)).max() <= 0.5


def test_a_pulse_is_still_on_its_frame_after_an_hour():
    rate, freq = 8000, 0.3
    engine = sa.Engine(lone(sa.Pulse("pace"), params={"pace": freq}), rate=rate)
    engine.play("it", gate=math.inf)
    for _ in range(360):
        engine.render(10 * rate)
    found = 3600 * rate + frames_of(engine.render(9 * rate)[:, 0].round(4))
    assert found.tolist() == [round(count * rate / freq) for count in (1080, 1081, 1082)]


def test_a_pulse_adds_up_a_moving_rate():
    found = frames_of(heard(sa.Pulse("100 * time"), 1))
    assert_close(found, np.sqrt(np.arange(len(found)) / 50) * RATE, 1.5)


def test_full_jitter_is_a_poisson_process_and_less_keeps_the_rate():
    gaps = np.diff(frames_of(heard(sa.Pulse(100, jitter=1), 30))) / 480
    assert stats.kstest(gaps, "expon").pvalue > 0.01
    gaps = np.diff(frames_of(heard(sa.Pulse(100, jitter=0.25), 30))) / 480
    assert (gaps.mean(), gaps.std()) == pytest.approx((1, 0.25), abs=0.02)
    assert gaps.min() > 0.74


def test_since_counts_from_each_rise():
    audio = heard(sa.Since("(time % 0.02) > 0.00501"), 0.1)
    time, first = clock(audio), 241 / RATE
    assert_close(audio, np.where(time < first, time, (time - first + 1e-9) % 0.02), 1e-6)


def test_a_hold_keeps_what_it_was_given_at_each_trigger():
    audio = heard(sa.Hold(sa.Sine(3), trigger=sa.Pulse(100)))
    assert_close(audio, np.sin(2 * np.pi * 3 * (np.arange(4800) // 480) / 100), 1e-5)


def test_a_random_draws_anew_at_each_trigger():
    steps = heard(sa.Random(min=2, max=3, trigger=sa.Pulse(1000)), 1).reshape(1000, 48)
    assert (steps == steps[:, :1]).all()
    assert stats.kstest(steps[:, 0] - 2, "uniform").pvalue > 0.01


@pytest.mark.parametrize("wave", [sa.Sine, sa.Saw, sa.Square, sa.Triangle])
def test_an_oscillator_starts_its_cycle_afresh(wave):
    once = heard(wave(137), 0.01)
    assert_close(heard(wave(137, trigger=sa.Pulse(100)), 0.05), np.tile(once, 5), 1e-6)


POINTS = [{"at": 0.004, "to": 1}, {"at": 0.01, "to": 0.1, "curve": "exp"}, {"at": 0.015, "to": 0}]


def test_a_ramp_waits_and_then_has_its_usual_shape_each_time():
    audio = heard(sa.Ramp(POINTS, trigger="(time % 0.02) >= 0.01 - 1e-9"), 0.09)
    assert_close(audio, np.append(np.zeros(480), np.tile(heard(sa.Ramp(POINTS), 0.02), 4)), 1e-4)


@pytest.mark.parametrize(
    "envelope",
    [
        sa.ADSR(0.01, decay=0.2, sustain=0.2),
        sa.Ramp([{"at": 0.01, "to": 1}, {"at": 0.01, "toward": 0, "tau": 0.05}]),
        sa.Ramp([{"at": 0.05, "to": 0}], start=1),
    ],
)
def test_an_envelope_that_starts_again_does_not_click(envelope):
    audio = heard(envelope.replace(trigger=sa.Pulse(25, jitter=1)), 2, gate=3)
    assert audio.max() <= 1
    assert (np.diff(audio) > 0.0005).sum() > 2000, "it rises again and again"
    assert abs(np.diff(audio)).max() < 1.1 / (0.003 * RATE)


def test_a_triggered_node_reads_its_times_anew_at_each_trigger():
    nodes = {"hit": sa.Pulse(10), "length": sa.Random(min=0.01, max=0.05, trigger="hit")}
    box = sa.Ramp([{"at": 0, "to": 1}, {"at": "length", "to": 0, "curve": "step"}], trigger="hit")
    audio = heard([box, "length"], 1, nodes).reshape(10, -1, 2)
    assert_close(audio[..., 0].sum(axis=1), audio[:, 0, 1] * RATE, 1)
    assert audio[:, 0, 1].std() > 0.005


def test_an_adsr_is_released_by_the_gate_and_then_stays_so():
    envelope = sa.ADSR(0.001, decay=0.001, sustain=0.5, release=0.2, trigger=sa.Pulse(30))
    audio = heard(envelope, 0.4, gate=0.11)
    time = clock(audio)
    assert_close(audio[time > 0.11], np.maximum(0.5 - 2.5 * (time[time > 0.11] - 0.11), 0), 1e-4)


@pytest.mark.parametrize(
    ("struck", "ring"),
    [
        (
            lambda hit: (
                sa.Sine() * sa.Ramp([{"at": 0.01, "to": 1}, {"at": 0.3, "to": 0}], trigger=hit)
            ),
            0.7,
        ),
        (lambda hit: sa.Resonator(hit, decay=0.4) * 0.5, 0.9),
    ],
)
def test_a_voice_starts_nothing_new_once_it_would_end_and_waits_for_the_rest(struck, ring):
    audio = sa.render(lone(struck(sa.Pulse(10)), gate=0.5))
    assert len(audio) / RATE == pytest.approx(ring, abs=0.005)
    assert peak_db(audio[-200:]) < -35


def test_pulses_go_on_for_as_long_as_another_envelope():
    fade = sa.Ramp([{"at": 0.95, "to": 0.5}], start=1)
    assert np.count_nonzero(sa.render(lone(sa.Pulse(10) * fade, gate=0.1))) == 10
