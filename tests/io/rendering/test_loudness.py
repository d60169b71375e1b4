"""Loudness and variations, judged by pyloudnorm, ffmpeg and scipy."""

import re

import numpy as np
import pyloudnorm
import pytest
from export_tools import NOISE, STEP, names, read, tone, tool, write
from scipy.signal import resample_poly
from support import EXAMPLES, RATE, db, lone, peak_db

import synthaudio as sa
from synthaudio.io.rendering.loudness import measure_true_peak
from synthaudio.io.sound_files.progress import no_progress
from synthaudio.io.sound_files.spool import Spool


def lufs(path, rate=RATE):
    """A short sound is given silence to fill one window, as the manual says."""
    audio = read(path)
    padded = np.pad(audio, ((0, max(0, round(0.4 * rate) - len(audio))), (0, 0)))
    return pyloudnorm.Meter(rate).integrated_loudness(padded)


def true_peak(path):
    return peak_db(resample_poly(read(path), 16, 1, window=("kaiser", 8)))


@pytest.mark.parametrize(
    ("preset", "rate"),
    [
        (EXAMPLES / "crypt.toml", 48_000),
        (tone(seconds=3, freq=40), 44_100),
        (tone(1e-6, 3, freq=8000, pan=0.5), 96_000),
        (lone("n * 0.1", {"n": NOISE}, gate=3), 22_050),
        (lone("n * (0.003 + 0.1 * (time < 4))", {"n": NOISE}, gate=12), 48_000),
    ],
    ids=["music", "low", "faint and high", "noise", "gated"],
)
def test_two_other_meters_agree(tmp_path, preset, rate):
    (path,) = sa.save(preset, tmp_path / "a.wav", loudness=-23, rate=rate)
    assert lufs(path, rate) == pytest.approx(-23, abs=0.2)
    said = tool("ffmpeg", "-nostats", "-i", path, "-af", "ebur128", "-f", "null", "-")
    assert float(re.findall(r"I: +(\S+) LUFS", said)[-1]) == pytest.approx(-23, abs=0.2)


def test_the_standards_own_calibration(tmp_path):
    """A 997 Hz sine at full scale in one channel reads -3.01 LUFS."""
    (path,) = sa.save(tone(seconds=5), tmp_path / "a.wav", loudness=-23.01, bits=32)
    assert peak_db(read(path)) == pytest.approx(-20, abs=0.01)


@pytest.mark.parametrize(("peak", "ceiling"), [(None, -1), (-6, -6)])
def test_the_ceiling_holds_between_the_samples(tmp_path, peak, ceiling):
    nodes = {"a": {"type": "sine", "freq": 12_000, "phase": 0.125}, "e": {"type": "adsr"}}
    with pytest.warns(UserWarning, match=f"under {ceiling} dBTP"):
        (path,) = sa.save(lone("a * e", nodes), tmp_path / "a.wav", loudness=0, peak=peak, seed=1)
    assert true_peak(path) == pytest.approx(ceiling, abs=0.1)
    assert peak_db(read(path)) == pytest.approx(ceiling - 3.01, abs=0.1)


@pytest.mark.filterwarnings("error")
def test_eight_short_steps_meet_one_target(tmp_path):
    files = sa.save(
        write(tmp_path / "s.toml", STEP), tmp_path / "a.wav", variations=8, loudness=-30
    )
    assert len({len(read(path)) for path in files}) == 8
    assert [lufs(path) for path in files] == pytest.approx([-30] * 8, abs=0.1)


def test_steps_stay_matched_when_the_ceiling_holds_one_back(tmp_path):
    preset = write(tmp_path / "s.toml", STEP)
    with pytest.warns(UserWarning, match="not -10") as told:
        files = sa.save(preset, tmp_path / "a.wav", variations=8, loudness=-10)
    assert len(told) == 1
    assert np.ptp([lufs(path) for path in files]) < 0.1
    assert max(map(true_peak, files)) == pytest.approx(-1, abs=0.2)


@pytest.mark.parametrize("level", [{"loudness": -20}, {"peak": -1}])
def test_silence_stays_silent(tmp_path, level):
    with pytest.warns(UserWarning, match="silent"):
        (path,) = sa.save(lone(0), tmp_path / "a.wav", **level)
    assert len(read(path)) and not read(path).any()


def test_each_variation_is_the_render_of_its_seed(tmp_path):
    files = sa.save(EXAMPLES / "laser.toml", tmp_path / "a.wav", variations=3, seed=10)
    assert names(tmp_path) == ["a_01.wav", "a_02.wav", "a_03.wav"]
    (third,) = sa.save(EXAMPLES / "laser.toml", tmp_path / "b.wav", seed=12)
    assert [path.read_bytes() == third.read_bytes() for path in files] == [False, False, True]


def test_variations_without_chance_get_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="all alike"):
        sa.save(tone(), tmp_path / "a.wav", variations=2)


def repeated(path):
    """Whole passes of a loop, for a minute or more."""
    audio = read(path)
    return np.tile(audio, (-(-60 * RATE // len(audio)), 1))


@pytest.mark.parametrize("seconds", [0.002, 0.03, 0.15, 0.39, 0.77, 2, 2.35, 10.45])
@pytest.mark.parametrize("out", ["a", "a * exp(-30 * time)"], ids=["steady", "struck"])
@pytest.mark.sweep(7)
def test_a_loop_is_as_loud_as_asked_when_it_repeats(tmp_path, out, seconds):
    preset = lone(out, {"a": {"type": "sine", "freq": 500}}, gate=0.3)
    preset = preset.replace(tracks=[{"instrument": "it", "steps": "x..."}] * (out != "a"))
    (path,) = sa.save(preset, tmp_path / "a.wav", loop=True, duration=seconds, loudness=-30)
    heard = pyloudnorm.Meter(RATE).integrated_loudness(repeated(path))
    assert heard == pytest.approx(-30, abs=0.1)  # what EBU Tech 3341 allows a meter


@pytest.mark.parametrize("frames", [8, 4800, 40_000])
def test_a_loops_true_peak_is_measured_across_its_seam(tmp_path, frames):
    """A cosine at its crest would ring, and read high, if silence lay beyond the ends."""
    spool = Spool(tmp_path, 1, 1, frames, loop=True)
    spool.append(np.cos(np.pi / 4 * (np.arange(frames) + 0.5), dtype=np.float32)[None, None])
    assert db(measure_true_peak(spool, 0, no_progress)) == pytest.approx(0, abs=0.02)


def test_a_loop_that_holds_only_a_constant_gets_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="not -20"):
        (path,) = sa.save(lone(0.5), tmp_path / "a.wav", loop=True, duration=0.1, loudness=-20)
    assert peak_db(read(path)) == pytest.approx(-1, abs=0.01)
