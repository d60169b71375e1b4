"""Playing sound files."""

import shutil
import struct
import subprocess

import numpy as np
import pytest
import soundfile
from soundlab import assert_close, clock, fitted, heard, recorded, spectrum, white
from support import RATE, db, lone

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


@pytest.mark.filterwarnings("ignore:.*is over by then")
def test_start_rate_and_loop(file):
    assert (heard(sa.Sample(file, start=0.01), 0.04) == SOUND[480:]).all()
    assert (heard(sa.Sample(file, rate=0.5), 0.05)[::2] == SOUND[:1200]).all()
    assert (heard(sa.Sample(file, rate=-1, start=0.04), 0.04) == SOUND[1920:0:-1]).all()
    assert (heard(sa.Sample(file, loop=True), 0.15) == np.tile(SOUND, 3)).all()
    assert not heard(sa.Sample(file, start=1)).any()


def test_a_sample_plays_backwards_from_its_end(file):
    audio = sa.render(lone(sa.Sample(file, rate=-1, start=0.05), gate=0))
    assert np.array_equal(audio[1:, 0], SOUND[::-1])


@pytest.mark.parametrize("rate", [-1, "-1 + 0 * time"])
def test_in_reverse_a_sample_begins_at_its_end(file, rate):
    assert np.array_equal(sa.render(lone(sa.Sample(file, rate=rate), gate=0))[:, 0], SOUND[::-1])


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


def tones(hertz, rate, seconds=0.5):
    time = np.arange(round(rate * seconds)) / rate
    return sum(np.sin(2 * np.pi * each * time) for each in hertz) * 0.4


def size_at(signal, hertz, rate=RATE):
    bins, sizes = spectrum(signal, rate)
    return np.linalg.norm(sizes[abs(bins - hertz) < 8 * bins[1]])


@pytest.mark.parametrize("moving", [False, True])
@pytest.mark.parametrize(
    ("file_rate", "speed", "rate"),
    [
        (96_000, 1, 48_000),
        (192_000, 1, 44_100),
        (48_000, 1, 16_000),
        (44_100, 2, 48_000),
        (48_000, -3, 48_000),
        (48_000, 19, 48_000),
    ],
)
@pytest.mark.sweep(3)
def test_what_would_pass_nyquist_is_removed(tmp_path, file_rate, speed, rate, moving):
    low, high = (share * rate / abs(speed) for share in (0.05, 0.7))
    file = recorded(tmp_path / "a.wav", tones([low, high], file_rate, 0.4 * abs(speed)), file_rate)
    node = sa.Sample(file, rate=f"{speed} + 0 * time" if moving else speed)
    signal = heard(node, 0.35, rate=rate)[rate // 20 :]
    wanted = size_at(tones([0.05 * rate], rate, 0.3), 0.05 * rate, rate)
    assert_close(db(size_at(signal, 0.05 * rate, rate) / wanted), 0, 0.1)
    assert db(size_at(signal, 0.3 * rate, rate) / wanted) < -70


def with_loop(path, samples, start, end, direction=0, rate=RATE):
    """A WAV whose `smpl` chunk marks those frames; the chunk names the last one, not the end."""
    body = recorded(path, samples, rate).read_bytes()[8:]
    fields = (0, 0, 0, 60, 0, 0, 0, 1, 0, 0, direction, start, end - 1, 0, 0)
    body += b"smpl" + struct.pack("<16I", 60, *fields)
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    return path


@pytest.mark.parametrize(
    ("direction", "expected"),
    [
        (0, [SOUND[:700], *[SOUND[700:1000]] * 20]),
        (1, [SOUND[:700], *[SOUND[700:1000], SOUND[998:700:-1]] * 10]),
        (2, [SOUND[:1000], *[SOUND[999:699:-1]] * 20]),
    ],
)
def test_a_marked_loop_follows_the_attack(tmp_path, direction, expected):
    file = with_loop(tmp_path / "a.wav", SOUND, 700, 1000, direction)
    assert (heard(sa.Sample(file, loop=True)) == np.concatenate(expected)[:4800]).all()
    assert (heard(sa.Sample(file), 0.05) == SOUND).all(), "unlooped, it plays straight through"


@pytest.mark.parametrize("speed", [0.37, 1, 2.5, 11, -1.7])
def test_a_marked_loop_has_no_seam_at_any_speed(tmp_path, speed):
    samples = np.concatenate([white(501), tones([100], RATE, 0.03), white(300)])
    file = with_loop(tmp_path / "a.wav", samples, 501, 501 + 1440)
    signal = heard(sa.Sample(file, rate=f"{speed} + 0 * time", loop=True), 0.6)[RATE // 10 :]
    angles = 2 * np.pi * 100 * speed * clock(signal)
    basis = np.c_[np.sin(angles), np.cos(angles)]
    weights = np.linalg.lstsq(basis, signal, rcond=None)[0]
    assert_close(np.hypot(*weights), 0.4, 1e-3)
    assert_close(signal, basis @ weights, 1e-3)


@pytest.mark.parametrize("end", ["LOOPLENGTH=300", "LOOPEND=1000"])
def test_loop_comments_are_read(tmp_path, ffmpeg, end):
    source, file = recorded(tmp_path / "a.wav", SOUND), tmp_path / "a.flac"
    ffmpeg("-i", source, "-metadata", "LOOPSTART=700", "-metadata", end, file)
    expected = np.concatenate([SOUND[:700], *[SOUND[700:1000]] * 20])
    assert_close(heard(sa.Sample(file, loop=True)), expected[:4800], 1e-4)


@pytest.fixture
def ffmpeg():
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg is not installed")
    return lambda *words: subprocess.run(["ffmpeg", "-v", "error", *map(str, words)], check=True)


@pytest.mark.parametrize("extension", ["wav", "flac", "ogg"])
@pytest.mark.parametrize("layout", ["quad", "5.0", "5.1", "7.1"])
@pytest.mark.sweep(5)
def test_surround_is_folded_down_as_ffmpeg_does_it(tmp_path, ffmpeg, layout, extension):
    count = {"quad": 4, "5.0": 5, "5.1": 6, "7.1": 8}[layout]
    speakers = np.stack([tones([60 + 37 * n], RATE, 0.2) / 4 for n in range(count)], axis=1)
    speakers.astype("<f4").tofile(raw := tmp_path / "raw")
    file, folded = tmp_path / f"a.{extension}", tmp_path / "folded.wav"
    ffmpeg("-f", "f32le", "-ar", RATE, "-ch_layout", layout, "-i", raw, file)
    ffmpeg("-i", file, "-af", "aresample=ochl=stereo:osf=flt", "-c:a", "pcm_f32le", folded)
    expected = soundfile.read(folded)[0][:4800]
    for channel, side in ("left", expected[:, 0]), ("right", expected[:, 1]):
        assert_close(heard(sa.Sample(file, channel=channel)), side, 1e-3)
    assert_close(heard(sa.Sample(file)), expected.mean(axis=1), 1e-3)


@pytest.mark.parametrize(
    ("write", "keys", "message"),
    [
        (lambda p: recorded(p, np.c_[SOUND, -SOUND]), {}, 'channel: .*opposite phase.*"left"'),
        (lambda p: recorded(p, white(99, channels=[9])), {}, "file: .*9 channels"),
        (lambda p: recorded(p, SOUND), {"start": 1}, "start: .*under 0.05 s"),
        (lambda p: recorded(p, SOUND), {"rate": 0}, "rate: .*stands still"),
        (lambda p: with_loop(p, SOUND, 5000, 6000), {"loop": True}, "loop: .*holds no sound"),
    ],
)
def test_a_sample_that_will_not_sound_as_meant_gets_a_warning(tmp_path, write, keys, message):
    with pytest.warns(UserWarning, match=f"nodes.out.{message}"):
        lone(sa.Sample(write(tmp_path / "a.wav"), **keys))
