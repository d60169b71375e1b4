"""The distance hears what differs between two sounds, and not how they were recorded."""

import numpy as np
import pytest
import soundfile
from scipy.signal import resample

from synthaudio.io.matching.distance import Comparison
from synthaudio.io.matching.target import LONGEST, RATE, Target

TIME = np.arange(RATE // 2) / RATE


def ping(freq=440, tau=0.05):
    wave = sum(np.sin(2 * np.pi * n * freq * TIME) / n for n in (1, 2, 5))
    return (0.4 * wave * np.exp(-TIME / tau)).astype(np.float32)


def hiss(frames, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, frames).astype(np.float32)


@pytest.fixture
def against(tmp_path):
    def difference(recorded, rate=RATE, subtype="FLOAT"):
        soundfile.write(tmp_path / "target.wav", recorded, rate, subtype)
        target = Target(tmp_path / "target.wav")
        return lambda sound: Comparison(target).difference(target.aligned(sound))

    return difference


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.sweep(3)
def test_rate_level_channels_and_silence_change_next_to_nothing(against, seed):
    dice = np.random.default_rng(seed)
    rate = [8000, 11_025, 22_050, 44_100, 96_000, 192_000][seed % 6]
    sound = resample(np.pad(ping(), RATE // 4), rate)
    gains = dice.uniform(0.2, 1, dice.integers(1, 9)) * 10 ** dice.uniform(-8, 8)
    compare = against(np.pad(sound, (dice.integers(3 * rate), 0))[:, None] * gains, rate)
    semitone = compare(ping(freq=466)).distance
    assert semitone > 1
    assert compare(ping()).distance < semitone / 20


@pytest.mark.parametrize(
    ("spoil", "subtype"),
    [
        (lambda sound: np.stack([sound, -sound], axis=1), "FLOAT"),
        (lambda sound: sound + 0.3, "FLOAT"),
        (lambda sound: sound + 0.03 * hiss(len(sound)), "FLOAT"),
        (lambda sound: sound / 300, "PCM_16"),
        (lambda sound: sound, "PCM_U8"),
    ],
    ids=["channels that cancel", "an offset", "hiss", "few bits in use", "8 bits"],
)
def test_a_poor_recording_is_still_near(against, spoil, subtype):
    compare = against(spoil(np.pad(ping(), RATE // 2)), subtype=subtype)
    assert compare(ping()).distance < compare(ping(tau=0.1)).distance / 10


def test_the_distance_is_in_decibels(against):
    """With equal energies, one half is 10 log(2 / 5) dB from the target, and one 10 log(8 / 5)."""
    sound = hiss(4 * RATE)
    stepped = sound * np.repeat(np.float32([1, 2]), 2 * RATE)
    expected = np.sqrt(np.mean(np.square(10 * np.log10([2 / 5, 8 / 5]))))
    # The longest windows straddle the step for a twentieth of the time.
    assert against(sound)(stepped).distance == pytest.approx(expected, rel=0.05)


def test_the_outline_points_the_way_from_afar(against):
    compare = against(ping())
    sizes = [np.linalg.norm(compare(ping(440 * 2 ** (n / 4))).outline) for n in range(6)]
    assert (np.diff(sizes) > 0).all()


def test_a_sound_may_outlast_a_target_only_if_that_was_cut_off(against):
    long = hiss(2 * RATE)
    faded = long[:RATE] * np.minimum(np.arange(RATE)[::-1] / 48, 1)
    assert against(long[:RATE])(long).distance < 0.05
    assert against(faded)(long).distance > 5


def test_only_the_start_of_a_long_target_is_compared(tmp_path):
    soundfile.write(tmp_path / "long.wav", hiss(60 * 8000), 8000)
    target = Target(tmp_path / "long.wav")
    assert (target.length, target.is_shortened) == (LONGEST, True)


@pytest.mark.parametrize("rate", [1000, 48_000, 768_000])
def test_the_shortest_target_has_a_distance(against, rate):
    assert 0 < against(np.float32([0, 0.5, 0]), rate)(ping()).distance < 100
