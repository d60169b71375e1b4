"""Playing sound files."""

import numpy as np
import pytest
from soundlab import assert_close, clock, fitted, heard, recorded, white
from support import RATE, lone

import synthaudio as sa

SOUND = white(2400)


@pytest.fixture
def file(tmp_path):
    return recorded(tmp_path / "sound.wav", SOUND)


@pytest.mark.parametrize("oversample", [1, 4])
def test_an_unlooped_sample_keeps_its_voice_until_it_ends(file, oversample):
    audio = sa.render(lone(sa.Sample(file) + 1, gate=0, oversample=oversample))
    assert_close(len(audio) / RATE, 0.051, 0.001)


def test_a_sample_at_its_own_rate_is_exact(file):
    assert np.array_equal(sa.render(lone(sa.Sample(file), gate=0))[:, 0], SOUND)


def test_start_rate_and_loop(file):
    assert (heard(sa.Sample(file, start=0.01), 0.04) == SOUND[480:]).all()
    assert (heard(sa.Sample(file, rate=2), 0.025) == SOUND[::2]).all()
    assert (heard(sa.Sample(file, rate=-1, start=0.04), 0.04) == SOUND[1920:0:-1]).all()
    assert (heard(sa.Sample(file, loop=True), 0.15) == np.tile(SOUND, 3)).all()
    assert not heard(sa.Sample(file, start=1)).any()


def test_a_sample_plays_backwards_from_its_end(file):
    audio = sa.render(lone(sa.Sample(file, rate=-1, start=0.05), gate=0))
    assert np.array_equal(audio[1:, 0], SOUND[::-1])


def test_a_looped_sample_ends_with_the_gate(file):
    assert_close(len(sa.render(lone(sa.Sample(file, loop=True), gate=0.01))) / RATE, 0.01, 0.0011)


def test_a_sample_that_stands_still_does_not_hold_its_voice_for_ever(file):
    stopping = sa.Sample(file, rate=sa.Ramp([{"at": 0.02, "to": 0}], start=1))
    assert len(sa.render(lone(stopping, gate=0.1), rate=8000)) < 8000


@pytest.mark.parametrize("file_rate", [22_050, 44_100, 96_000])
def test_a_file_of_another_rate_keeps_its_pitch_and_loops_without_a_seam(tmp_path, file_rate):
    tone = np.sin(2 * np.pi * 200 * np.arange(file_rate // 10) / file_rate)
    signal = heard(sa.Sample(recorded(tmp_path / "a.wav", tone, file_rate), loop=True), 0.25)
    assert_close(signal, np.sin(2 * np.pi * 200 * clock(signal)), 1e-4)


def test_channels_of_a_stereo_file(tmp_path):
    sound = white(480, channels=[2])
    file = recorded(tmp_path / "stereo.wav", sound)
    for channel, expected in ("left", sound[:, 0]), ("right", sound[:, 1]), ("mix", sound.mean(1)):
        assert_close(heard(sa.Sample(file, channel=channel), 0.01), expected, 1e-7)


def test_a_file_is_found_from_the_presets_folder(file):
    preset = file.with_name("preset.toml")
    preset.write_text('[instruments.it.nodes]\nout = { type = "sample", file = "sound.wav" }')
    assert (fitted(sa.render(preset), 2400) == SOUND).all()


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "there is no file"),
        (lambda path: path.write_text("not a sound"), "cannot read"),
        (lambda path: recorded(path, np.zeros(0)), "empty"),
        (lambda path: recorded(path, np.array([0, np.nan])), "NaN"),
        (lambda path: recorded(path, SOUND, 5), "rate of 5 Hz"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, write, message):
    write(tmp_path / "bad.wav")
    with pytest.raises(sa.PresetError, match=f"file: .*{message}"):
        sa.Sample(tmp_path / "bad.wav")
