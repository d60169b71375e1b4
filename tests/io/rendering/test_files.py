"""Formats, sample values and repeatability."""

import json
import struct
import tracemalloc

import numpy as np
import pytest
import soundfile
from export_tools import NOISE, STEP, chunks, read, rms, tone, tool, write
from support import EXAMPLES, RATE, command, db, lone, peak_db

import synthaudio as sa
from synthaudio.io.sound_files.formats import Encoding
from synthaudio.io.sound_files.wav import header_and_trailer

FORMATS = ["wav", "flac", "ogg", "opus", "mp3"]
LASER = EXAMPLES / "laser.toml"


def test_a_float_file_is_exactly_what_the_preset_says(tmp_path):
    preset = sa.load(LASER).replace(master={"effects": [{"type": "reverb", "wet": 0.1}]})
    (path,) = sa.save(preset, tmp_path / "a.wav", bits=32, seed=3, params={"power": 1})
    assert np.array_equal(read(path, "float32"), sa.render(preset, seed=3, params={"power": 1}))


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("bits", [16, 24, 32])
def test_wav_headers_are_plain_and_consistent(tmp_path, bits, channels):
    path = tmp_path / "a.wav"
    sa.save(tone(), path, bits=bits, channels=channels, rate=44_100, duration=1001 / 44_100)
    found, stride, frames = chunks(path), channels * bits // 8, len(read(path))
    tag = 3 if bits == 32 else 1
    header = (tag, channels, 44_100, 44_100 * stride, stride, bits)
    assert struct.unpack_from("<HHIIHH", found["fmt "]) == header
    assert len(found["data"]) == frames * stride
    assert "smpl" not in found
    assert int(tool("sox", "--i", "-s", path)) == frames


@pytest.mark.parametrize("extension", FORMATS)
def test_other_programs_read_every_format(tmp_path, extension):
    (path,) = sa.save(tone(pan=0.3), tmp_path / f"a.{extension}")
    meant, heard = sa.render(tone(pan=0.3)), read(path)
    assert heard.shape == meant.shape
    assert db(rms(heard - meant) / rms(meant)) < -20  # one frame's delay would give -17.7
    probe = tool("ffprobe", "-v", "error", "-show_streams", "-of", "json", path)
    (stream,) = json.loads(probe)["streams"]
    assert (stream["channels"], stream["sample_rate"]) == (2, "48000")
    tool(
        "ffmpeg", "-v", "error", "-xerror", "-err_detect", "crccheck", "-i", path, "-f", "null", "-"
    )
    assert b"LOOP" not in path.read_bytes()[:4096]


@pytest.mark.parametrize("extension", FORMATS)
def test_the_shortest_sound_can_be_read_back(tmp_path, extension):
    (path,) = sa.save(tone(), tmp_path / f"a.{extension}", duration=0.001, rate=8000)
    assert len(read(path)) == len(sa.render(tone(), duration=0.001, rate=8000))


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.sweep(5)
def test_same_seed_same_bytes(tmp_path, extension):
    a, b, c, d = (tmp_path / f"{name}.{extension}" for name in "abcd")
    sa.save(LASER, a), sa.save(LASER, b), sa.save(LASER, d, seed=1)
    assert command("render", LASER, c).returncode == 0
    assert a.read_bytes() == b.read_bytes() == c.read_bytes() != d.read_bytes()


@pytest.mark.parametrize("extension", ["ogg", "opus", "mp3"])
def test_quality_buys_size(tmp_path, extension):
    hiss, path = lone("n * 0.2", {"n": NOISE}, gate=1), tmp_path / f"a.{extension}"
    sizes = [sa.save(hiss, path, quality=q)[0].stat().st_size for q in (0, 5, 10)]
    assert sizes[0] < sizes[1] < sizes[2]


@pytest.mark.parametrize("bits", [16, 24])
def test_wav_and_flac_hold_the_same_integers(tmp_path, bits):
    wav, flac = (sa.save(LASER, tmp_path / name, bits=bits)[0] for name in ("a.wav", "a.flac"))
    assert np.array_equal(read(wav, "int32"), read(flac, "int32"))
    steps = (read(wav) - sa.render(LASER)) * 2 ** (bits - 1)
    assert abs(steps).max() <= (1.5 if bits == 16 else 0.5)


@pytest.mark.parametrize("steps", [0.01, 0.25, 0.5, 100.3])
def test_dither_is_unbiased_white_and_as_loud_at_any_level(tmp_path, steps):
    (path,) = sa.save(lone(steps / 32768, gate=2), tmp_path / "a.wav", channels=2)
    error = read(path, "int16")[:-100] - steps
    # Triangular dither leaves 1/6 + 1/12 of a step squared. The limits are 6 standard errors.
    assert abs(error.mean()) < 0.007
    assert error.var() == pytest.approx(0.25, abs=0.007)
    for a, b in (error.T, (error[1:, 0], error[:-1, 0]), (error[32768:, 0], error[:-32768, 0])):
        assert abs(np.corrcoef(a, b)[0, 1]) < 0.025


def test_digital_silence_stays_silent(tmp_path):
    (path,) = sa.save(tone(seconds=0.1, oneshot=True), tmp_path / "a.wav", duration=1)
    assert len(read(path)) == RATE
    assert not read(path)[RATE // 5 :].any()


@pytest.mark.parametrize("extension", FORMATS)
def test_too_loud_a_sound_is_turned_down_and_not_clipped(tmp_path, extension):
    with pytest.warns(UserWarning, match=r"6\.02 dB over full scale, so it was turned down"):
        (path,) = sa.save(tone(2), tmp_path / f"a.{extension}")
    audio = read(path)[4800:-4800]
    assert -1.5 < peak_db(audio) < 0
    assert db(abs(audio).max() / rms(audio)) == pytest.approx(3.01, abs=0.5)


def test_a_float_file_keeps_what_is_over_full_scale(tmp_path):
    with pytest.warns(UserWarning, match="float file keeps"):
        (path,) = sa.save(tone(2), tmp_path / "a.wav", bits=32)
    assert peak_db(read(path)) == pytest.approx(6.02, abs=0.01)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("level", "peak"), [(0.001, 0), (8, -3), (1e-20, -6)])
def test_peak_is_met(tmp_path, level, peak):
    (path,) = sa.save(tone(level), tmp_path / "a.wav", peak=peak)
    assert peak_db(read(path)) == pytest.approx(peak, abs=0.01)


def test_the_tail_is_kept_and_the_silence_after_it_is_not(tmp_path):
    preset = tone(0.1, 0.1, effects=[{"type": "reverb", "seconds": 6}])
    audio = read(sa.save(preset, tmp_path / "a.wav", bits=24)[0])
    assert 5.5 * RATE < len(audio) < 6.11 * RATE
    assert peak_db(audio[-2400:]) < -60


def test_five_minutes_of_ogg(tmp_path):
    preset = write(tmp_path / "a.toml", STEP)
    arguments = ["--duration", 300, "--channels", 2, "--rate", 16_000]
    assert command("render", preset, tmp_path / "a.ogg", *arguments).returncode == 0
    assert soundfile.info(tmp_path / "a.ogg").frames == 300 * 16_000


def test_memory_is_flat_in_length(tmp_path):
    peaks = []
    for seconds in (50, 200):
        tracemalloc.start()
        (path,) = sa.save(tone(), tmp_path / "a.wav", duration=seconds, channels=2, bits=32)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        if seconds == 50:  # already too long for the spool's memory
            assert np.array_equal(read(path), sa.render(tone(), duration=50, channels=2))
    assert peaks[1] < 1.1 * peaks[0]


@pytest.mark.parametrize(("frames", "kind"), [(2**30 - 27, "WAV"), (2**30 - 25, "RF64")])
def test_a_wav_past_4_gib_is_rf64(tmp_path, frames, kind):
    before, after = header_and_trailer(Encoding("wav", RATE, 2, frames, 16, 6, True, 0))
    with (path := tmp_path / "sparse.wav").open("wb") as file:
        file.write(before)
        file.seek(4 * frames - 4, 1)
        file.write(struct.pack("<hh", 123, -456) + after)
    with soundfile.SoundFile(path) as sound:
        assert (sound.format, sound.frames) == (kind, frames)
        sound.seek(frames - 1)
        assert sound.read(dtype="int16").tolist() == [[123, -456]]
    assert f"duration_ts={frames}" in tool("ffprobe", "-v", "error", "-show_streams", path)
    path.unlink()
