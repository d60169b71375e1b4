"""Recordings play from memory or from disk, and levels come and go while sound plays."""

import gc
import math
import pickle
import random
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from live_tools import DELAY, Cardless
from mixing import KINDS, LEVEL_SOUNDS, hertz_of, improvise, losses, sine, unhurried, write_game
from support import RATE, ROOT, command, difference_db, peak_db, pull

import synthaudio as sa


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    return sa.load(write_game(tmp_path_factory.mktemp("game")))


def playing(path, rate=RATE, **keys):
    engine = sa.Engine(sa.Preset(use={"song": {"file": path, **keys}}), rate=rate)
    engine.play("song")
    return engine


@pytest.mark.parametrize("stream", [False, True])
def test_a_recording_loops_sample_for_sample(tmp_path, stream):
    noise = np.random.default_rng(1).uniform(-0.5, 0.5, (50_001, 2))
    soundfile.write(tmp_path / "é.1.wav", noise, RATE, "FLOAT")
    audio = playing(tmp_path / "é.1.wav", loop=True, stream=stream).render(200_004)
    assert difference_db(audio, np.tile(noise, (4, 1))) < -100


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [
        ("a.flac", 96_000, 2),
        ("a.wav", 22_050, 1),
        ("a.wav", RATE, 6),
        ("a.ogg", 44_100, 2),
        ("a.mp3", 44_100, 2),
        ("a.opus", RATE, 1),
    ],
)
def test_any_recording_keeps_its_pitch_and_length(tmp_path, stream, name, rate, channels):
    kind = {"format": "OGG", "subtype": "OPUS"} if name == "a.opus" else {}
    soundfile.write(tmp_path / name, np.tile(sine(2, rate=rate)[:, None], channels), rate, **kind)
    audio = playing(tmp_path / name, 44_100, stream=stream).render(100_000)
    assert hertz_of(audio[2000:86_000], 44_100) == pytest.approx(440, abs=0.02)
    assert np.flatnonzero(abs(audio[:, 1]) > 0.02)[-1] == pytest.approx(88_200, abs=20)


def test_a_streamed_mp3_has_no_seam_between_its_chunks(tmp_path):
    soundfile.write(tmp_path / "a.mp3", np.tile(sine(3)[:, None], 2), RATE)
    whole, _ = soundfile.read(tmp_path / "a.mp3")
    assert difference_db(playing(tmp_path / "a.mp3", stream=True).render(len(whole)), whole) < -90


@pytest.mark.parametrize("harm", ["gone", "truncated", "not sound"])
def test_a_stream_that_fails_is_reported_once_and_the_rest_plays_on(tmp_path, harm):
    soundfile.write(path := tmp_path / "song.wav", sine(11), RATE)
    engine = sa.Engine(sa.Preset(use=[path, "kick"]))
    path.write_bytes(path.read_bytes()[:200_000] if harm == "truncated" else b"words")
    if harm == "gone":
        path.unlink()
    engine.play("song")
    assert peak_db(engine.render(4 * RATE)[3 * RATE :]) < -200
    ((kind, message, _),) = losses(engine)
    assert (kind, "song.wav" in message) == ("fault", True)
    engine.play("kick")
    assert peak_db(engine.render(4000)) > -20


def test_a_file_that_is_not_sound_is_refused_by_name(tmp_path):
    (tmp_path / "a.wav").write_text("words")
    (tmp_path / "game.toml").write_text('use.line = "a.wav"')
    with pytest.raises(sa.PresetError, match=r"game.toml:1: use.line.*a.wav as sound"):
        sa.load(tmp_path / "game.toml")


def test_entries_survive_extends_and_pickling(game):
    for copy in (sa.Preset(extends=game, seed=1), pickle.loads(pickle.dumps(game))):
        assert copy.use.entries["few"].voices == 2
        assert copy.use.entries["long"].stream
    alone = sa.Preset(use={"song": {"file": game.use.entries["long"].file, "stream": True}})
    assert [file.name for file in alone.files()] == ["tone.wav"]


def test_stems_of_layers_that_feed_layers_add_up_to_the_mix(tmp_path):
    preset = ROOT / "tests" / "promises" / "format1" / "mixer.toml"
    assert command("render", preset, tmp_path / "mix.wav", "--stems").returncode == 0
    stems = {file.stem: soundfile.read(file)[0] for file in tmp_path.glob("mix_*.wav")}
    assert sorted(stems) == ["mix_main", "mix_music", "mix_sfx"]
    # Four files of 16 bits, each dithered, may differ by six steps.
    assert difference_db(sum(stems.values()), soundfile.read(tmp_path / "mix.wav")[0]) < -74


@pytest.mark.parametrize("sound", LEVEL_SOUNDS)
def test_a_level_fades_out_as_it_is_unloaded(game, sound):
    def heard(unloads):
        level = (engine := sa.Engine(game)).load("cave")
        engine.play(sound, gate=math.inf)
        if unloads:
            level.unload(fade=0.05)
        return engine.render(4000)

    gain = np.interp(np.arange(4000), [0, 2400], [1, 0])[:, None]
    assert peak_db(heard(False)) > -30
    assert difference_db(heard(True), heard(False) * gain) < -90


@pytest.mark.parametrize("is_paused", [False, True])
def test_an_unloaded_level_is_freed_and_its_name_can_be_used_at_once(game, is_paused):
    level = (engine := sa.Engine(game)).load("cave")
    plan = weakref.ref(engine._levels["cave"][1].plan)
    for sound in LEVEL_SOUNDS:
        engine.play(sound, gate=math.inf, layer="world").pitch(2)
        engine.play(sound, gate=math.inf, at=0.5)
    with pytest.raises(sa.PresetError, match="loaded already"):
        engine.load("cave")
    if engine.render(1000).any() and is_paused:
        engine.pause("world")
    level.unload(fade=0.02)
    with pytest.raises(sa.PresetError, match=r"cave\.torch"):
        engine.play("cave.torch")
    engine.load("cave")
    level.unload()  # it must leave the new one alone
    assert peak_db(pull(engine, RATE, 1000)[3000:]) < -200
    gc.collect()
    assert plan() is None
    engine.resume("world")
    engine.play("cave.torch")
    assert hertz_of(engine.render(4000)[1000:]) == pytest.approx(440, abs=0.02)


def test_a_level_outlasts_a_reopening(game):
    with Cardless(game) as player:
        level = player.load("cave")
        player.reopen()
        player.play("cave.torch", gate=math.inf)
        assert peak_db(player.render(2000)) > -30
        level.unload()
        assert peak_db(player.render(3000)[2000:]) < -200


@pytest.mark.filterwarnings("ignore:.*instruments.tied.tail")
@pytest.mark.parametrize("seed", range(10))
@pytest.mark.sweep(5)
def test_random_play_sounds_the_same_in_any_blocks_and_in_its_take(game, seed, tmp_path):
    whole, pieces, sizes = sa.Engine(game), sa.Engine(game), random.Random(seed)
    audio = improvise(whole, seed, whole.render)
    cut = improvise(pieces, seed, lambda n: pull(pieces, n, lambda: sizes.randint(1, 300)))
    assert difference_db(audio, cut) < -90
    events = losses(whole)
    assert events == losses(pieces)
    assert "fault" not in [kind for kind, _, _ in events]
    with Cardless(game, record=True) as player:
        heard = improvise(player, seed, lambda frames: unhurried(player, frames))[DELAY:]
        player.save_take(tmp_path / "take.toml")
    assert difference_db(sa.render(tmp_path / "take.toml")[: len(heard)], heard) < -90


def test_random_play_sounds_the_same_as_plain_python(game, monkeypatch):
    compiled = sa.Engine(game)
    audio = improvise(compiled, 4, compiled.render, longest=200)
    monkeypatch.setenv("SYNTHAUDIO_INTERPRET", "1")
    plain = sa.Engine(game)
    assert difference_db(improvise(plain, 4, plain.render, longest=200), audio) < -100


def test_levels_that_threads_load_together_keep_their_own_params(tmp_path):
    paths = [tmp_path / f"room{number}.toml" for number in range(1, 4)]
    for number, path in enumerate(paths, 1):
        nodes = f'instruments.it.nodes.out = "{number} * size"'
        path.write_text(f"params.size = {{ default = {number}, min = 0, max = 9 }}\n{nodes}")
    engine, levels = sa.Engine("kick"), []
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(engine.load, paths))
    for path in paths:
        voice = engine.play(path.stem, gate=math.inf)
        levels.append(engine.render(1000)[-1, 0])
        voice.stop()
    assert np.divide(levels, levels[0]) == pytest.approx([1, 4, 9])


def test_a_flood_of_every_kind_leaves_a_working_engine(game):
    engine = sa.Engine(game)
    for number in range(3000):
        sound, far = KINDS[number % len(KINDS)], number % 3 * 20
        voice = engine.play(sound, gate=0.05, position=(far, 0, 0), max_distance=9, doppler=1)
        voice.pitch(number % 5)
        if number % 500 == 0:
            engine.render(64)
    engine.render(RATE)
    assert {kind for kind, _, _ in losses(engine)} <= {"stolen", "dropped"}
    engine.play("long")
    assert hertz_of(engine.render(4000)[1000:]) == pytest.approx(440, abs=0.02)
