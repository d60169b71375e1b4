"""The parts of a file that a sample node plays, its lists of files, and waves from files."""

from itertools import pairwise

import numpy as np
import pytest
from soundlab import aliasing_db, assert_close, clock, heard, recorded, white
from support import RATE, db, lone

import synthaudio as sa


@pytest.fixture
def noise(tmp_path):
    samples = white(4800, channels=[2])
    return recorded(tmp_path / "noise.wav", samples), samples


def test_stereo_stays_stereo_through_whatever_reads_it(noise):
    file, samples = noise
    nodes = {"both": sa.Sample(file, channel="stereo")}
    assert_close(heard("both * 0.5", 0.09, nodes), 0.5 * samples[:4320], 1e-6)
    assert_close(heard(["both.right", "both"], 0.09, nodes), samples[:4320, [1, 1]], 1e-6)


@pytest.mark.parametrize(("start", "end"), [(0.01, 0.03), (0.03, 0.01)])
@pytest.mark.parametrize("rate", [1, -1])
@pytest.mark.parametrize("loop", [False, True])
def test_it_plays_only_between_start_and_end(noise, start, end, rate, loop):
    file, samples = noise
    node = sa.Sample(file, channel="left", start=start, end=end, rate=rate, loop=loop)
    part = samples[480:1440, 0][::rate]
    assert_close(heard(node, 0.06), np.concatenate([part, *[part * loop] * 2]), 1e-5)


def test_the_voice_ends_with_the_part(noise):
    audio = sa.render(lone(sa.Sample(noise[0], end=0.05) + 0.01, gate=0.001))
    assert len(audio) / RATE == pytest.approx(0.051, abs=0.0002)


def test_a_signal_drives_the_playhead(tmp_path):
    file = recorded(tmp_path / "tone.wav", np.sin(2 * np.pi * 200 * np.arange(RATE * 20) / RATE))
    audio = heard(sa.Sample(file, position="19 + 0.02 * wobble"), 0.5, {"wobble": sa.Sine(9)})
    assert_close(audio, np.sin(2 * np.pi * 200 * 0.02 * np.sin(2 * np.pi * 9 * clock(audio))), 2e-3)


def test_a_fast_playhead_does_not_alias_and_is_silent_outside_the_file(tmp_path):
    file = recorded(tmp_path / "high.wav", np.sin(2 * np.pi * 15_000 * np.arange(RATE) / RATE))
    assert db(abs(heard(sa.Sample(file, position="3 * time"))[200:]).max()) < -60
    assert not heard(
        sa.Sample(file, position="-1 - time") + sa.Sample(file, position="2 + time")
    ).any()
    looped = heard(sa.Sample(file, position="time - 5.05", loop=True))
    assert_close(looped, np.sin(2 * np.pi * 15_000 * clock(looped)), 1e-3)


def test_a_trigger_plays_it_again_and_it_waits_for_the_first(noise):
    file, samples = noise
    node = sa.Sample(file, channel="left", end=0.01, trigger="(time % 0.02) >= 0.005 - 1e-9")
    once = np.concatenate([np.zeros(240), samples[:480, 0], np.zeros(240)])
    assert_close(heard(node, 0.06), np.tile(once, 3), 1e-5)


def test_a_sample_that_is_cut_by_its_trigger_does_not_click(tmp_path):
    file = recorded(tmp_path / "low.wav", np.sin(2 * np.pi * 50 * np.arange(RATE) / RATE))
    assert abs(np.diff(heard(sa.Sample(file, trigger=sa.Pulse(40)), 0.5))).max() < 0.015


def numbered(folder, count):
    """Files of different lengths and rates, each of which holds its own number in tenths."""
    return [
        recorded(folder / f"{n}.wav", np.full(300 + 50 * n, 0.1 * (n + 1)), (RATE, 24_000)[n % 2])
        for n in range(count)
    ]


def check_choices(audio, count):
    chosen = np.rint(audio[100::2400][:120, 0] * 10).astype(int) - 1
    assert len(chosen) == 120
    assert all(a != b for a, b in pairwise(chosen))
    assert np.bincount(chosen, minlength=count).min() > 0.6 * 120 / count
    assert len(set(pairwise(chosen))) == count * (count - 1), "every order comes up"


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize("by", ["trigger", "play", "track", "nested play"])
def test_a_list_of_files_never_gives_the_same_twice_running(tmp_path, count, by):
    node = sa.Sample(numbered(tmp_path, count))
    plays = [{"at": n / 20, "play": "it"} for n in range(120)]
    preset = {
        "trigger": lambda: lone(node.replace(trigger=sa.Pulse(20)), gate=6),
        "play": lambda: lone(node, gate=0.01).replace(timeline=plays),
        "track": lambda: lone(node).replace(tempo=300, tracks=[sa.Track("it", notes="(x S)*120")]),
        "nested play": lambda: sa.Preset(
            use={"it": lone(node, gate=0.01).replace(master={"gain": 1.01})}, timeline=plays
        ),
    }[by]()
    check_choices(sa.render(preset), count)


def test_a_missing_file_in_a_list_is_named(noise):
    with pytest.raises(sa.PresetError, match=r"file\[2\]: there is no file"):
        sa.Sample([noise[0], "nowhere.wav"])
    with pytest.raises(sa.PresetError, match=r"rate: `position` alone"):
        sa.Sample(noise[0], position="time", rate=2)


def test_a_wavetable_plays_and_blends_its_cycles(tmp_path):
    turn = 2 * np.pi * np.arange(2048) / 2048
    shapes = [np.sin, lambda x: 0.5 * np.cos(3 * x) + 0.1, lambda x: 0.3 * np.sin(20 * x + 1)]
    file = recorded(tmp_path / "waves.wav", np.concatenate([shape(turn) for shape in shapes]))
    audio = heard(sa.Wavetable(file, freq=220, position="time * 10"))
    waves, place = [shape(2 * np.pi * 220 * clock(audio)) for shape in shapes], clock(audio) * 20
    expected = sum(wave * np.maximum(1 - abs(place - n), 0) for n, wave in enumerate(waves))
    assert_close(audio, expected, 1e-3)


@pytest.mark.parametrize("freq", [111, 1777, 7001])
def test_a_wavetable_does_not_alias(tmp_path, freq):
    file = recorded(tmp_path / "saw.wav", np.linspace(-1, 1, 600))
    assert aliasing_db(heard(sa.Wavetable(file, freq=freq), 1), freq) < -80


def test_a_file_that_is_not_whole_cycles_is_refused(noise):
    with pytest.raises(sa.PresetError, match=r"file: noise.wav has 4,800 frames.*`size`"):
        sa.Wavetable(noise[0], size=2048)


@pytest.mark.parametrize("rate", [44_100, 96_000])
def test_a_normalised_response_is_as_loud_as_the_reverbs_own(tmp_path, rate):
    response = white(9600, channels=[2]) * np.exp(-np.arange(9600) / 2000)[:, None]
    file = recorded(tmp_path / "hall.wav", response.astype(np.float32))

    def gain(**keys):
        hiss = sa.Lowpass(sa.Noise(), freq=6000) * 0.01
        wet, dry = (
            sa.render(lone(hiss, gate=2, effects=effects), rate=rate)[rate // 2 : 2 * rate]
            for effects in ([sa.Reverb(impulse=file, dry=0, **keys)], [])
        )
        return db(wet.std() / dry.std())

    assert gain() > 18
    assert gain(normalize=True) == pytest.approx(0, abs=0.5)
