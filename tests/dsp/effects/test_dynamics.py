"""Compressor and limiter."""

import numpy as np
import pytest
from soundlab import RATES, assert_close, clock, fitted, heard, source, white
from support import RATE, db, lone

import synthaudio as sa


def steps(*levels_db, seconds=0.1):
    """A constant signal that takes each level in turn."""
    points = [
        {"at": n * seconds, "to": 10 ** (level / 20), "curve": "step"}
        for n, level in enumerate(levels_db)
    ]
    return sa.Ramp(points)


@pytest.mark.parametrize(("knee", "ratio"), [(0, 4), (12, 4), (30, 12), (6, 1)])
def test_the_compressors_curve_has_a_centred_knee(knee, ratio):
    levels = np.arange(-50.0, 10, 2.5)
    effect = sa.Compressor(-20, knee_db=knee, ratio=ratio, attack=0.001, makeup_db=3)
    out = db(heard(steps(*levels), len(levels) / 10, effects=[effect])[4000::4800])
    over = levels + 20
    soft = (over + knee / 2) ** 2 / (2 * knee or 1)
    excess = np.select([over <= -knee / 2, over >= knee / 2], [0, over], soft)
    assert_close(out, levels - excess * (1 - 1 / ratio) + 3, 0.001)


@pytest.mark.parametrize("rate", RATES)
def test_attack_and_release_are_time_constants(rate):
    def reduction(**times):
        effect = sa.Compressor(-20, knee_db=0, ratio=2, **times)
        dry, wet = (heard(steps(0, -40), 0.2, rate=rate, effects=e) for e in ([], [effect]))
        return db(dry / wet).reshape(2, -1)

    elapsed = np.arange(1, rate // 10 + 1) / rate
    assert_close(reduction(attack=0.01)[0], 10 * (1 - np.exp(-elapsed / 0.01)), 0.001)
    assert_close(reduction(attack=0, release=0.03)[1], 10 * np.exp(-elapsed / 0.03), 0.001)


def test_below_the_threshold_a_compressor_changes_nothing_but_for_its_lookahead():
    quiet = sa.Noise() * 0.01
    assert np.array_equal(heard(quiet, effects=[sa.Compressor()]), heard(quiet))
    late = heard(quiet, effects=[sa.Compressor(lookahead=0.005)])
    assert np.array_equal(late[240:], heard(quiet)[:-240])


def test_both_sides_get_the_same_gain():
    for effect in sa.Compressor(), sa.Limiter(-12):
        audio = heard([0.01, 1], effects=[effect])[1000:]
        assert audio[:, 1].max() < 0.5
        np.testing.assert_allclose(audio[:, 1] / audio[:, 0], 100, rtol=1e-4)


def test_a_layer_ducks_under_its_key():
    duck = sa.Compressor(-20, knee_db=0, ratio=4, attack=0.001, release=0.005, key="voice")
    preset = sa.Preset(
        instruments={
            "pad": sa.Instrument({"out": [0.5, 0]}, layer="music", gate=0.4),
            "word": sa.Instrument({"out": [0, 1]}, layer="voice", gate=0.1),
        },
        layers={"music": {"effects": [duck]}},
        timeline=[{"play": "pad"}, {"play": "word", "at": 0.1}],
    )
    assert_close(db(sa.render(preset)[[4799, 9000, 18_000], 0] / 0.5), [0, -15, 0], 0.001)


@pytest.mark.parametrize("lookahead", [0, 1 / RATE, 0.001, 0.005, 0.1])
def test_a_limiter_keeps_every_sample_under_its_ceiling(tmp_path, lookahead):
    bursts = white(24_000, channels=[2]) * np.repeat(10 ** (4 * white(100, 1)), 240)[:, None]
    effect = sa.Limiter(-6, lookahead=lookahead, release=0.01)
    assert_close(
        db(abs(sa.render(lone(source(tmp_path, bursts), effects=[effect]))).max()), -6, 1e-4
    )


@pytest.mark.parametrize("lookahead", [0.001, 0.005, 0.0107])
def test_a_limiter_turns_down_smoothly_in_time_and_does_not_clip(lookahead):
    """The quiet side shows the gain, which alone must hold the loud side under the ceiling."""
    frames, spiky = round(lookahead * RATE), sa.Dust(100, seed=1) * 8 + 0.1
    audio = heard([0.01, spiky], 0.5, effects=[sa.Limiter(0, lookahead=lookahead)])[frames:]
    gain = audio[:, 0] / 0.01
    assert gain.min() < 0.2
    assert_close(audio[:, 1], heard(spiky, 0.5)[:-frames] * gain, 1e-5)
    assert abs(np.diff(gain)).max() < 2 / frames


def test_a_limiter_is_exact_under_its_ceiling_and_recovers_after_a_peak():
    assert np.array_equal(
        heard(sa.Noise() * 0.8, effects=[sa.Limiter()])[240:], heard(sa.Noise() * 0.8)[:-240]
    )
    preset = lone(steps(6, -20), stop=0.5, effects=[sa.Limiter(0, release=0.05, lookahead=0)])
    gain = fitted(sa.render(preset), 20_000)[4800:] * 10
    assert_close(gain, 1 - (1 - 10**-0.3) * np.exp(-(clock(gain) + 1 / RATE) / 0.05), 1e-4)
