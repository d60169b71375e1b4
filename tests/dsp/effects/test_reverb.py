"""Reverb against scipy's convolution."""

import numpy as np
import pytest
from scipy.signal import butter, fftconvolve, sosfilt
from soundlab import (
    RATES,
    assert_close,
    clock,
    fitted,
    heard,
    impulse,
    played,
    recorded,
    source,
    white,
)
from support import RATE, difference_db, lone, peak_db, pull

import synthaudio as sa


def response(seconds, rate=RATE, seed=None, **settings):
    reverb = sa.Reverb(seconds, **{"dry": 0, **settings})
    return heard(impulse(rate), seconds + 0.1, rate=rate, seed=seed, stop=0.01, effects=[reverb])


def convolved(folder, frames, sound):
    """A preset that plays `sound` into a response of that length, and what scipy makes of it."""
    room = white(frames, 1, [2]) / np.float32(np.sqrt(frames))
    reverb = sa.Reverb(impulse=recorded(folder / "room.wav", room), wet=0.8, dry=0.25)
    stereo = sound.reshape(len(sound), -1).astype(float)
    expected = 0.8 * fftconvolve(stereo, room.astype(float), axes=0)
    expected[: len(sound)] += 0.25 * stereo
    return played([{"at": 0}], source(folder, sound), gate=0, effects=[reverb]), expected


@pytest.mark.parametrize("channels", [(), [2]], ids=["mono", "stereo"])
@pytest.mark.parametrize("frames", [1, 255, 257, 4097, 32_769, 150_000])
def test_offline_it_is_scipys_convolution(tmp_path, frames, channels):
    preset, expected = convolved(tmp_path, frames, white(70_000, 2, channels))
    assert difference_db(sa.render(preset), expected) < -100


@pytest.mark.parametrize("frames", [1, 256, 4097, 40_000, 100_000])
@pytest.mark.parametrize("sizes", [[256], [1, 17, 255, 256, 480, 1024, 5000], [40_000]], ids=str)
def test_live_it_is_scipys_convolution_at_any_block_size(tmp_path, frames, sizes):
    sound = white(40_000, 2, [2])
    sound[:20_000, 1] = sound[:20_000, 0]  # mono, and then stereo
    preset, expected = convolved(tmp_path, frames, sound)
    dice = np.random.default_rng(frames)
    audio = pull(sa.Engine(preset), len(expected) + 999, lambda: int(dice.choice(sizes)))
    assert difference_db(audio, expected) < -100


@pytest.mark.parametrize("seed", range(6))
def test_frames_that_nobody_heard_still_ring_in_those_that_follow(tmp_path, seed):
    dice = np.random.default_rng(seed)
    preset, expected = convolved(tmp_path, 70_000, white(150_000, seed, [2]))
    (voice,) = preset.instruments.values()
    layers, instruments = {"main": {"effects": voice.effects}}, {"it": voice.replace(effects=[])}
    engine, start = sa.Engine(preset.replace(layers=layers, instruments=instruments)), 0
    while start < 150_000:
        engine.fader("main", 0)
        start += len(pull(engine, int(dice.integers(300, 30_000))))
        engine.fader("main", 1)
        start += len(pull(engine, 240))
        assert difference_db(pull(engine, 3000), expected[start : start + 3000]) < -100
        start += 3000


@pytest.mark.parametrize("gap", [3000, 45_000, 300_000])
def test_it_wakes_cleanly_after_a_silence(tmp_path, gap):
    sound = np.concatenate([white(3000), np.zeros(gap, np.float32), white(3000, 5)])
    preset, expected = convolved(tmp_path, 40_000, sound)
    assert difference_db(sa.render(preset), expected) < -100
    assert difference_db(pull(sa.Engine(preset), len(expected), 1000), expected) < -100


@pytest.mark.parametrize(("rate", "damping"), [*((rate, 0) for rate in RATES), (48_000, 0.7)])
def test_the_noise_has_unit_energy_on_each_unrelated_side(rate, damping):
    room = response(1, rate, damping=damping)
    assert_close((room**2).sum(axis=0), 1, 1e-4)
    assert abs(room[:, 0] @ room[:, 1]) < 0.1


@pytest.mark.parametrize("decay", [0, 2, 5])
def test_the_noise_fades_by_its_power_of_the_time_left(decay):
    room = response(1, decay=decay)
    flat = room[:36_000] / ((1 - clock(room)[:36_000, None]) ** decay)
    levels = flat.reshape(10, -1).std(axis=1)
    np.testing.assert_allclose(levels, levels.mean(), rtol=0.03)
    assert peak_db(room[RATE:]) < -120


def test_damping_makes_the_highs_die_sooner():
    def late_share(damping, *band):
        power = (
            sosfilt(butter(4, *band, fs=RATE, output="sos"), response(1, damping=damping).T) ** 2
        )
        return power[:, RATE // 3 :].sum() / power.sum()

    assert late_share(0.8, 6000, "high") < 0.05 * late_share(0, 6000, "high")
    assert late_share(0.8, 400, "low") > 0.8 * late_share(0, 400, "low")


def test_predelay_wet_and_dry():
    expected = 0.5 * np.roll(response(0.2), 960, axis=0)
    expected[0] += 0.3
    assert_close(
        response(0.2, predelay=0.02, wet=0.5, dry=0.3), expected, 1e-5
    )  # tails are trimmed


def test_the_noise_follows_the_seed_unless_it_is_pinned():
    assert not np.allclose(response(0.05, seed=1), response(0.05, seed=2))
    pinned = lone(impulse(), effects=[sa.Reverb(0.05, seed=9)])
    assert np.array_equal(sa.render(pinned, seed=1), sa.render(pinned, seed=2))


def test_wet_follows_a_param():
    def render(wet):
        timeline = [{"at": 0}, {"at": 0.05, "set": "wet", "value": 0, "fade": 0.1}]
        reverb = sa.Reverb(0.5, wet=wet, dry=0)
        return fitted(
            sa.render(played(timeline, sa.Saw(), None, {"wet": 1}, effects=[reverb])), 9600
        )

    full = render(1)
    assert_close(render("wet"), full * np.interp(clock(full), [0.05, 0.15], [1, 0])[:, None], 1e-5)


def test_two_reverbs_in_a_row_are_convolved_in_turn():
    rooms = [sa.Reverb(0.05, dry=0, seed=seed) for seed in (1, 2)]
    first, second = (heard(impulse(), 0.05, effects=[room]) for room in rooms)
    assert_close(heard(impulse(), effects=rooms)[:-1], fftconvolve(first, second, axes=0), 1e-6)


def test_a_response_of_another_rate_keeps_its_gain_and_timing(tmp_path):
    file = recorded(tmp_path / "room.wav", np.eye(1, 4410, 441)[0], 44_100)
    signal = heard(sa.Sine(500), effects=[sa.Reverb(impulse=file, dry=0)])
    assert_close(signal[1000:], np.sin(2 * np.pi * 500 * (clock(signal) - 0.01))[1000:], 0.005)


def test_a_long_reverb_is_not_cut_off():
    audio = sa.render(lone(sa.Noise(), stop=0.05, effects=[sa.Reverb(6)]))
    assert len(audio) > 5.9 * RATE
    assert peak_db(audio[-2400:]) < -60
