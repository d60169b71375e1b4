"""Ramps and ADSRs against closed forms."""

import math

import numpy as np
import pytest
from soundlab import RATES, assert_close, clock, fitted, heard, played
from support import RATE, lone, pull

import synthaudio as sa

# Straight lines carry float32 rounding only. Curves are interpolated: see graph/control_rate.py.
STRAIGHT, CURVED = 2e-6, 2e-5


def ramp(*points, start=0):
    """Points as (at, to) or (at, to, curve), or as tables."""
    keys = ("at", "to", "curve")
    tables = [p if isinstance(p, dict) else dict(zip(keys, p, strict=False)) for p in points]
    return sa.Ramp(tables, start=start)


def toward(at, target, tau):
    return {"at": at, "toward": target, "tau": tau}


def adsr(time, attack, decay, sustain, release, gate):
    def held(time):
        return np.interp(time, [0, attack, attack + decay], [0, 1, sustain])

    return np.where(
        time < gate, held(time), held(gate) * np.clip(1 - (time - gate) / release, 0, 1)
    )


@pytest.mark.parametrize("rate", RATES)
def test_linear_points_are_joined_by_straight_lines(rate):
    times, values = [0, 0.0103, 0.05, 0.0507, 0.2], [0.3, 1, -1, 0.5, 0.25]
    signal = heard(ramp(*zip(times[1:], values[1:], strict=True), start=0.3), 0.3, rate=rate)
    assert_close(signal, np.interp(clock(signal, rate), times, values), STRAIGHT)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(("start", "end"), [(1, 0.001), (0.01, 2), (-1, -0.1), (3000, 40)])
def test_an_exponential_ramp_keeps_a_constant_ratio(start, end, rate):
    signal = heard(ramp((0.2, end, "exp"), start=start), 0.3, rate=rate)
    expected = start * (end / start) ** np.minimum(clock(signal, rate) / 0.2, 1)
    np.testing.assert_allclose(signal, expected, rtol=CURVED)


@pytest.mark.parametrize(("start", "end"), [(1, 0), (0, 1), (0, 0), (-1, 1), (1, -0.5), (0, -1)])
def test_an_exponential_ramp_through_zero_is_monotonic_and_arrives_exactly(start, end):
    signal = heard(ramp((0.1, end, "exp"), start=start), 0.15)
    assert (np.diff(signal) * np.sign(end - start) >= 0).all()
    assert_close(signal[0], start, STRAIGHT)
    assert_close(signal[4799], end, 0.003)
    assert (signal[4800:] == end).all()


@pytest.mark.parametrize("rate", RATES)
def test_steps_land_on_their_frames(rate):
    frames = [1, 2, 127, 128, 129, 1000, 1001, 2000]
    signal = heard(ramp(*((f / rate, n, "step") for n, f in enumerate(frames, 1))), rate=rate)
    assert (signal == np.searchsorted(frames, np.arange(len(signal)), "right")).all()


def test_a_step_lands_on_its_frame_after_ten_minutes():
    audio = sa.render(lone(ramp((600 + 1 / 8000, 1, "step")), stop=601), rate=8000)
    assert np.flatnonzero(audio)[0] == 600 * 8000 + 1


def test_a_blip_of_one_sample_is_not_missed():
    signal = heard(ramp((1000 / RATE, 1, "step"), (1001 / RATE, 0, "step")))
    assert np.flatnonzero(signal).tolist() == [1000]


def test_toward_leaves_at_its_time_and_goes_on_until_the_next_point():
    signal = heard(ramp((0.01, 1), toward(0.03, 0.2, 0.02), toward(0.08, 0.9, 0.005)), 0.12)
    time = clock(signal)
    first = 0.2 + 0.8 * np.exp(-(time - 0.03) / 0.02)
    second = 0.9 + (0.2 + 0.8 * math.exp(-2.5) - 0.9) * np.exp(-(time - 0.08) / 0.005)
    expected = np.select([time < 0.03, time < 0.08], [np.minimum(time / 0.01, 1), first], second)
    assert_close(signal, expected, CURVED)


def test_an_approach_goes_on_until_a_step():
    signal = heard(ramp(toward(0, 0, 0.02), (0.05, 1, "step"), start=1))
    assert_close(signal, np.where(clock(signal) < 0.05, np.exp(-clock(signal) / 0.02), 1), CURVED)


@pytest.mark.parametrize("curve", ["linear", "exp"])
@pytest.mark.parametrize(("target", "tau"), [(0.1, 0.02), (0, 0.001), (-1, 0.02)])
def test_a_point_after_an_approach_arrives_without_a_jump(curve, target, tau):
    signal = heard(ramp(toward(0, target, tau), (0.05, 0.5, curve), start=1))
    assert abs(np.diff(signal[:2401], 2)).max() < 0.001
    assert_close(signal[2399], 0.5, 0.002)
    assert_close(signal[2400:], 0.5, STRAIGHT)


@pytest.mark.parametrize(
    ("envelope", "gate", "seconds"),
    [
        (ramp((0.3, 1)), 0.1, 0.3),
        (ramp((0.1, 1)), 0.3, 0.3),
        (ramp((0.01, 1), toward(0.1, 0.5, 0.02)), 0.1, 0.3),
        (ramp((0.01, 1), ("gate + 0.2", 0.5)), 0.1, 0.3),
        (ramp((5, 1), ("gate + 0.2", 0.5)), 0.1, 0.3),
        (ramp((0.01, 1), toward("gate", 0.5, 0.02)), 0.1, 0.3),
        (sa.ADSR(attack=5, release=0.2) + 1, 0.1, 0.3),
        (ramp((0.2, 1)) + ramp((0.3, 1)), 0.1, 0.3),
    ],
)
def test_a_voice_lasts_until_its_gate_has_closed_and_its_envelopes_end(envelope, gate, seconds):
    assert_close(len(sa.render(lone(envelope, gate=gate))) / RATE, seconds + 0.0005, 0.00051)


@pytest.mark.parametrize("gate", [0.02, 0.05, 0.07, 0.15])
def test_a_point_at_the_gate_cancels_those_pending_and_goes_on_from_there(gate):
    signal = heard(ramp((0.05, 1), (0.1, 0.5), ("gate + 0.1", 0)), 0.3, gate=gate)
    assert_close(signal, adsr(clock(signal), 0.05, 0.05, 0.5, 0.1, gate), STRAIGHT)


@pytest.mark.parametrize("gate", [0.02, 0.15])
def test_an_approach_at_the_gate_starts_from_the_current_value(gate):
    signal = heard(ramp((0.05, 1), toward("gate", 0, 0.03)), 0.3, gate=gate)
    time = clock(signal)
    released = min(gate / 0.05, 1) * np.exp(-(time - gate) / 0.03)
    assert_close(signal, np.where(time < gate, np.minimum(time / 0.05, 1), released), CURVED)


def test_an_approach_after_the_gate_leaves_from_wherever_the_ramp_has_got_to():
    signal = heard(ramp((0.1, 1), toward("gate + 0.03", 0, 0.01)), 0.15, gate=0.02)
    time = clock(signal)
    expected = np.minimum(time / 0.1, 0.5) * np.exp(-np.maximum(time - 0.05, 0) / 0.01)
    assert_close(signal, expected, CURVED)


def test_points_may_be_shares_of_a_known_gate():
    signal = heard(ramp(("gate * 0.25", 1), ("gate", 0)), 0.25, gate=0.2)
    assert_close(signal, np.interp(clock(signal), [0, 0.05, 0.2], [0, 1, 0]), STRAIGHT)


@pytest.mark.parametrize(
    "envelope",
    [
        sa.ADSR(attack=0.01, decay=0.05, sustain=0.5, release=0.05),
        sa.ADSR(attack=0.01, decay=0.05, sustain=0.5, release=0.05, curve="exp"),
        ramp((0.01, 1), (0.06, 0.5, "exp"), ("gate + 0.05", 0)),
        ramp((0.01, 1), toward(0.01, 0.3, 0.02), toward("gate", 0, 0.01)),
        ramp((0.01, 1), toward(0.01, 0.3, 0.02), ("gate + 0.05", 0, "exp")),
        ramp((0.1, 1), toward("gate + 0.02", 0, 0.01)),
    ],
)
def test_a_held_note_that_is_released_sounds_like_one_of_that_length(envelope):
    engine = sa.Engine(lone(envelope))
    voice = engine.play("it", gate=math.inf)
    before = pull(engine, 1440)
    voice.release()
    live = np.concatenate([before, pull(engine, 8160)])[:, 0]
    assert_close(live, fitted(sa.render(lone(envelope, gate=0.03)), 9600), CURVED)


@pytest.mark.parametrize("rate", RATES)
def test_adsr_is_four_straight_lines(rate):
    envelope = sa.ADSR(attack=0.013, decay=0.04, sustain=0.6, release=0.07)
    signal = heard(envelope, 0.2, gate=0.1, rate=rate)
    assert_close(signal, adsr(clock(signal, rate), 0.013, 0.04, 0.6, 0.07, 0.1), STRAIGHT)


@pytest.mark.parametrize("curve", ["linear", "exp"])
@pytest.mark.parametrize("frame", [1, 240, 479, 480, 481, 1000, 1439, 1440, 1441])
def test_a_release_is_continuous_wherever_it_falls(frame, curve):
    envelope = sa.ADSR(attack=0.01, decay=0.02, sustain=0.5, release=0.1, curve=curve)
    signal = heard(envelope, 0.15, gate=frame / RATE)
    assert abs(np.diff(signal)).max() <= 1 / 480 + STRAIGHT  # the attack is its steepest part
    assert signal[frame] > 0
    assert not signal[frame + 4800 :].any()
    if curve == "linear":
        assert_close(signal, adsr(clock(signal), 0.01, 0.02, 0.5, 0.1, frame / RATE), STRAIGHT)


def test_an_exponential_decay_keeps_a_constant_ratio():
    signal = heard(sa.ADSR(attack=0, decay=0.1, sustain=0.1, curve="exp"), 0.1)
    np.testing.assert_allclose(signal, 0.1 ** (clock(signal) / 0.1), rtol=CURVED)


def test_stages_of_no_length_are_instant():
    signal = heard(sa.ADSR(attack=0, decay=0, sustain=0.5, release=0), 0.02, gate=0.01)
    assert (signal == np.where(np.arange(960) < 480, 0.5, 0)).all()


def test_envelope_numbers_are_read_as_the_note_starts():
    timeline = [{"at": 0}, {"at": 0.01, "set": "top", "value": 0.25}, {"at": 0.2}]
    preset = played(timeline, ramp((0.05, "top")), params={"top": 1}, gate=0.1)
    assert_close(sa.render(preset)[[4000, 13_600], 0], [1, 0.25], STRAIGHT)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([{"at": 0.2, "to": 1}, {"at": 0.1, "to": 0}], r"points\[2\].at.*order of time"),
        ([{"at": 0.1, "toward": 1}], "at, toward, tau"),
        ([{"at": 0.1, "to": 1, "curve": "expo"}], 'did you mean "exp"'),
        ([{"at": 0.1, "to": sa.Sine()}], "read once"),
    ],
)
def test_a_wrong_point_is_explained(points, message):
    with pytest.raises(sa.PresetError, match=message):
        lone({"type": "ramp", "points": points})
