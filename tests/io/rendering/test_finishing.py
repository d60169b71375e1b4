"""Limiting, held sounds in three parts, and loops that fit a sound's own rhythm."""

import re
import warnings

import numpy as np
import pytest
from export_tools import read, rms, tone, tool
from support import RATE, db, difference_db, lone

import synthaudio as sa


def metered(path):
    """The integrated loudness and the true peak, by ffmpeg."""
    report = tool("ffmpeg", "-i", path, "-af", "ebur128=peak=true", "-f", "null", "-")
    return [float(re.findall(rf"{label}: +(\S+)", report)[-1]) for label in ("I", "Peak")]


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [
        ("explosion", -14, {}),
        ("necromancer", -10, {"bars": 4}),
        ("rain", -18.5, {"peak": -6, "loop": True}),
    ],
)
@pytest.mark.sweep(3)
def test_limiting_reaches_a_loudness_that_gain_cannot(tmp_path, name, target, options):
    path = tmp_path / "a.wav"
    with pytest.warns(UserWarning, match="or add --limit"):
        sa.save(name, path, loudness=target, **options)
    with warnings.catch_warnings(action="error"):
        sa.save(name, path, loudness=target, limit=True, **options)
    loudness, peak = metered(path)
    assert loudness == pytest.approx(target, abs=0.2)
    assert peak <= options.get("peak", -1)


def test_limiting_leaves_alone_what_does_not_need_it(tmp_path):
    files = [
        sa.save("coin", tmp_path / f"{n}.wav", loudness=-24, limit=n)[0] for n in (False, True)
    ]
    assert files[0].read_bytes() == files[1].read_bytes()


def test_limiting_does_not_distort_bass_and_says_when_it_falls_short(tmp_path):
    swell = lone(
        sa.Sine(50) * "0.1 + 0.9 * smoothstep(0, 0.1, time) * smoothstep(1, 0.9, time)", gate=4
    )
    audio = read(sa.save(swell, tmp_path / "a.wav", loudness=-10, limit=True, bits=32)[0])
    spectrum = abs(np.fft.rfft(audio[RATE // 4 : 3 * RATE // 4, 0]))
    assert db(spectrum[40:].max() / spectrum[25]) < -60
    with pytest.warns(UserWarning, match="more limiting would crush it"):
        sa.save("click", tmp_path / "b.wav", loudness=-3, limit=True)


def parts(folder, preset, **options):
    files = sa.save(preset, folder / "a.wav", parts=True, bits=32, **options)
    assert [file.stem for file in files] == ["a_start", "a_loop", "a_end"]
    return [read(file) for file in files]


@pytest.mark.parametrize("options", [{}, {"loudness": -12}, {"duration": 1.2345}])
def test_parts_join_without_a_click_in_any_order(tmp_path, options):
    swell = sa.ADSR(attack=0.8, release=0.5)
    preset = lone(sa.Sine(100 + swell * 37.3) * swell * 0.3, gate=2)
    start, loop, end = parts(tmp_path, preset, **options)
    level = abs(loop[:2000]).max()
    for order in ([start, loop, loop, end], [start, end]):
        # A sine's second difference is its level times the square of its angular step.
        bends = np.diff(np.concatenate(order)[:, 0], 2)
        assert abs(bends).max() < 2 * level * (2 * np.pi * 137.3 / RATE) ** 2
    assert 0.8 < len(start) / RATE < 2 and len(end) / RATE == pytest.approx(0.52, abs=0.01)
    assert abs(start[:100]).max() < 0.01 * level > abs(end[-100:]).max()


def test_parts_of_music_are_its_first_pass_a_later_one_and_its_tail(tmp_path):
    def song(bars):
        track = sa.Track("kick", notes="x Q x Q x Q - E x E")
        return sa.Preset(
            use=["kick"], tracks=[track], bars=bars, master={"effects": [sa.Echo(0.3)], "gain": 0.3}
        )

    start, loop, end = parts(tmp_path, song(1))
    assert difference_db(np.concatenate([start, loop, loop, end]), sa.render(song(3))) < -50


def test_a_sound_that_does_not_hold_has_no_parts(tmp_path):
    with pytest.raises(sa.PresetError, match=r"export.parts: this sound dies away"):
        sa.save("coin", tmp_path / "a.wav", parts=True)
    assert not list(tmp_path.iterdir())


THROB = sa.Noise() * (sa.Sine(1.3) * 0.1 + 0.11)
TICKS = sa.Resonator(sa.Pulse(1.3), freq=2000, decay=0.05) * 0.5


@pytest.mark.parametrize(("sound", "beats"), [(THROB, 5), (TICKS, 4)])
@pytest.mark.parametrize("rate", [44_100, 48_000])
def test_a_loop_with_no_length_given_fits_its_rhythm(tmp_path, sound, beats, rate):
    audio = read(sa.save(lone(sound, gate=3.5), tmp_path / "a.wav", loop=True, rate=rate)[0])
    assert len(audio) / rate * 1.3 == pytest.approx(beats, abs=0.005)
    assert rms(audio[-int(rate / 1.3) :]) == pytest.approx(rms(audio), rel=0.05)


def test_a_length_that_stumbles_is_kept_with_a_warning_that_names_a_better(tmp_path):
    with pytest.warns(UserWarning, match=r"stumbles where it loops; a duration of 3.07\d s"):
        (path,) = sa.save(lone(THROB), tmp_path / "a.wav", loop=True, duration=3.2)
    assert len(read(path)) == 3.2 * RATE


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("preset", "seconds"), [(lone(THROB), 4 / 1.3), ("wind", 3.3), ("rain", 3.3), (tone(), 1)]
)
def test_a_length_that_fits_or_a_sound_with_no_rhythm_gets_no_warning(tmp_path, preset, seconds):
    (path,) = sa.save(preset, tmp_path / "a.wav", loop=True, duration=seconds)
    assert len(read(path)) == round(seconds * RATE)
