"""Loops and stems. An `Engine`, which plays for ever, says what a late pass sounds like."""

import math
import struct

import numpy as np
import pytest
import soundfile
from export_tools import NOISE, SAW, chunks, names, read, rms, tone, tool
from support import EXAMPLES, RATE, db, difference_db, lone, peak_db, pull

import synthaudio as sa

BAR = 2 * RATE
ENVELOPE = {"type": "adsr", "attack": 0.02, "decay": 0.1, "sustain": 0.5, "release": 0.3}
REVERB = {"type": "reverb", "seconds": 5, "wet": 0.5}
COMPRESSOR = {"type": "compressor", "threshold_db": -30, "ratio": 8, "release": 1}


def song(notes="A3 Q C4 Q E4 Q G3 Q", effects=(), instrument=None, **keys):
    nodes = {"a": {"type": "sine"}, "e": ENVELOPE, "out": "a * e * 0.3"}
    return sa.Preset(
        instruments={"it": {"nodes": nodes, **(instrument or {})}},
        tracks=[{"instrument": "it", "notes": notes}],
        **{"master": {"effects": effects}, **keys},
    )


def loop(folder, preset, **options):
    return read(sa.save(preset, folder / "a.wav", loop=True, bits=32, **options)[0])


def steepest(audio):
    """The largest step between frames, the seam included."""
    return abs(audio - np.roll(audio, 1, axis=0)).max()


@pytest.mark.parametrize(
    "preset",
    [
        song(effects=[REVERB]),
        song("A3 W", [REVERB], bars=2),
        song(effects=[{"type": "echo", "time": 0.7, "feedback": 0.6}]),
        song(effects=[REVERB, COMPRESSOR]),
        song(effects=[REVERB, {"type": "drive"}, {"type": "limiter", "ceiling_db": -20}]),
        song("A3 Q C4 E - Q. G3 Q", [COMPRESSOR], {"legato": True, "glide": 0.1}),
        song(instrument={"voices": 1}),
    ],
    ids=["reverb", "two bars", "echo", "compressor", "limiter", "legato", "stealing"],
)
@pytest.mark.sweep(3)
def test_a_loop_equals_a_late_pass(tmp_path, preset):
    audio = loop(tmp_path, preset, channels=2)
    assert len(audio) == BAR * (preset.bars or 1)
    late = pull(sa.Engine(preset), 12 * BAR, 4096)[-len(audio) :]
    assert difference_db(audio, late) - peak_db(late) < -80


def test_an_unbroken_legato_line_has_no_seam(tmp_path):
    audio = loop(tmp_path, song(instrument={"legato": True, "glide": 0.05}))
    assert rms(audio[:2400]) == pytest.approx(0.15 / math.sqrt(2), rel=0.05)  # no new attack
    assert steepest(audio) < 1.05 * 0.15 * 2 * math.pi * 330 / RATE


def test_chance_is_drawn_once_and_its_tails_wrap(tmp_path):
    preset = song("((A3 Q | C4 Q | E4 E G4 E))*4", [REVERB], bars=1, seed=5)
    once = sa.render(preset)
    wrapped = np.pad(once, ((0, -len(once) % BAR), (0, 0))).reshape(-1, BAR, 2).sum(axis=0)
    assert difference_db(loop(tmp_path, preset), wrapped) < -90


def test_a_timeline_starts_again_on_each_pass(tmp_path):
    preset = song(
        "A3 W",
        params={"level": 1},
        master={"gain": "level"},
        bars=2,
        timeline=[
            {"at": "1:3", "set": "level", "value": 0.5, "fade": 0.1},
            {"at": "2:1", "tempo": 240},
            {"at": "2:2", "fader": "main", "value": 0.2, "fade": 0.1},
        ],
    )
    audio, once = loop(tmp_path, preset), sa.render(preset)
    assert len(audio) == 3 * RATE
    assert difference_db(audio[RATE // 2 :], once[RATE // 2 : 3 * RATE]) < -90
    assert steepest(audio) < 0.45 * 2 * math.pi * 220 / RATE


@pytest.mark.parametrize("whole", [False, True])
def test_a_drone_under_music_is_held_and_not_piled_up(tmp_path, whole):
    drone = lone("n * e * 0.2", {"n": {"type": "noise"}, "e": {"type": "adsr", "attack": 1}})
    drone = drone.replace(master={"gain": 1}) if whole else drone
    timeline = [{"at": 0, "play": "drone", "gate": math.inf}]
    preset = song("- W", use={"drone": drone}, timeline=timeline)
    held = rms(sa.render(drone, duration=4)[2 * RATE : 3 * RATE])
    levels = [db(rms(part) / held) for part in np.split(loop(tmp_path, preset), 20)]
    assert max(map(abs, levels)) < 0.3


@pytest.mark.parametrize("gate", [None, math.inf])
def test_a_used_piece_starts_again_in_step(tmp_path, gate):
    piece = song(effects=[{**REVERB, "seed": 1}])
    timeline = [{"at": 0, "play": "piece", "gate": gate}]
    preset = sa.Preset(use={"piece": piece}, timeline=timeline, duration=2)
    assert difference_db(loop(tmp_path, preset), loop(tmp_path, piece)) < -80


def test_an_ambience_keeps_its_power_through_the_crossfade(tmp_path):
    nodes = {"n": {"type": "noise"}, "e": {"type": "adsr", "attack": 3, "sustain": 1, "release": 3}}
    audio = loop(tmp_path, lone("n * e * 0.2", nodes), duration=4)
    assert len(audio) == 4 * RATE
    levels = [db(rms(part) / (0.2 / math.sqrt(3))) for part in np.split(audio, 40)]
    assert max(map(abs, levels)) < 0.3  # 5 standard errors; a linear fade would dip by 3 dB


@pytest.mark.parametrize("freq", [100, 100.1, 100.125, 100.4])
def test_a_hum_joins_without_a_click_or_a_bump(tmp_path, freq):
    audio = loop(tmp_path, tone(freq=freq), duration=2)
    assert steepest(audio) < 1.02 * 0.5 * 2 * math.pi * freq / RATE
    assert max(abs(db(rms(part) / rms(audio))) for part in np.split(audio, 20)) < 0.3


def test_a_sound_that_dies_away_is_struck_on_each_pass(tmp_path):
    fall = {"type": "ramp", "start": 0.3, "points": [{"at": 0.8, "to": 0}]}
    preset = lone("a * e", {"a": SAW, "e": fall})
    once = np.pad(sa.render(preset), ((0, RATE), (0, 0)))
    wrapped = once[: RATE // 2] + once[RATE // 2 : RATE]
    assert difference_db(loop(tmp_path, preset, duration=0.5), wrapped) < -90


@pytest.mark.parametrize("bits", [16, 24, 32])
@pytest.mark.sweep(3)
def test_stems_of_a_loop_have_its_length_and_sum_to_it(tmp_path, bits):
    files = sa.save(EXAMPLES / "crypt.toml", tmp_path / "a.wav", loop=True, stems=True, bits=bits)
    assert names(tmp_path) == ["a.wav", "a_bass.wav", "a_drone.wav", "a_drums.wav"]
    mix, *stems = map(read, files)
    assert {len(audio) for audio in (mix, *stems)} == {837_818}
    assert min(map(peak_db, stems)) > -40
    assert difference_db(sum(stems), mix) < -90


def test_stems_are_the_masters_input_from_the_same_draws(tmp_path):
    preset = sa.Preset(
        instruments={"it": {"nodes": {"n": NOISE, "a": SAW, "out": "(n + a) * 0.05"}}},
        tracks=[
            {"instrument": "it", "layer": name, "notes": "((A3 E | - E))*8"} for name in ("x", "y")
        ],
        layers={"x": {"sends": {"hall": 0.5}}, "hall": {"effects": [{"type": "reverb"}]}},
        master={"gain": 0.5, "effects": [COMPRESSOR]},
    )
    mix, *stems = map(read, sa.save(preset, tmp_path / "a.wav", stems=True, bits=32, peak=-30))
    gain = 10 ** ((peak_db(mix) - peak_db(sa.render(preset))) / 20)
    assert len(stems) == 3
    assert {len(stem) for stem in stems} == {len(mix)}
    assert difference_db(sum(stems) / gain, sa.render(preset.replace(master={}))) < -90


def test_a_wav_loop_ends_on_its_last_frame(tmp_path):
    (path,) = sa.save(song(), tmp_path / "a.wav", loop=True)
    words = struct.unpack("<15I", chunks(path)["smpl"])
    assert (words[7], words[10], words[11], words[12]) == (1, 0, 0, BAR - 1)
    with soundfile.SoundFile(path) as sound:
        assert f"Start :     0  End : {BAR - 1}" in sound.extra_info


@pytest.mark.parametrize("extension", ["ogg", "opus", "flac"])
def test_loop_comments(tmp_path, extension):
    path = tmp_path / f"a.{extension}"
    sa.save(song("A3 W", tempo=110, bars=8), path, loop=True)
    assert len(read(path)) == 837_818
    said = tool("ffprobe", "-show_format", "-show_streams", path)
    assert "TAG:LOOPSTART=0\n" in said and "TAG:LOOPLENGTH=837818\n" in said and "##" not in said
    if extension == "ogg":
        said = tool("ogginfo", path)
        assert "LOOPLENGTH=837818" in said and "WARNING" not in said.upper()


def test_an_mp3_loop_comes_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="no loop points"):
        assert len(read(sa.save(song(), tmp_path / "a.mp3", loop=True)[0])) == BAR
