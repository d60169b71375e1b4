"""Plays are limited, stolen and reported, and those that cannot be heard become virtual."""

import math

import pytest
from mixing import SMOOTH, TONES, holding, losses, roughness, write_game
from support import RATE, difference_db, lone, peak_db

import synthaudio as sa


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    return sa.load(write_game(tmp_path_factory.mktemp("game")))


def limited(nested=False, **rules):
    """Return an engine whose sound `it` is a steady level, so that a sum tells who is left."""
    inner = lone("0.1 * velocity").replace(**({"master": {"gain": 1}} if nested else {}))
    return sa.Engine(sa.Preset(use={"it": {"preset": inner, **rules}}))


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(
    ("steal", "loser"), [("oldest", 0), ("quietest", 1), ("farthest", 2), ("none", 3)]
)
def test_each_way_to_steal_picks_its_loser(nested, steal, loser):
    engine, wanted = limited(nested, voices=3, steal=steal), limited(nested)
    for number, (velocity, metres) in enumerate([(0.9, 1), (0.1, 2), (1, 4), (0.7, 1)]):
        for each in (engine, wanted)[: 1 if number == loser else 2]:
            options = {"velocity": velocity, "position": (0, 0, metres)}
            each.play("it", gate=math.inf, at=number * 101 / RATE, **options)
    assert engine.render(2000)[-1] == pytest.approx(wanted.render(2000)[-1])
    assert losses(engine) == [("dropped" if steal == "none" else "stolen", "it", 303)]


def test_a_play_never_steals_from_a_higher_priority():
    engine = limited(voices=1, priority=2)
    for frame, priority in enumerate([None, 1, 2]):
        engine.play("it", gate=math.inf, priority=priority, at=frame / RATE)
    engine.render(100)
    assert losses(engine) == [("dropped", "it", 1), ("stolen", "it", 2)]


def test_a_cooldown_counts_from_the_last_play_that_sounded():
    engine = limited(cooldown=0.01)
    for frame in (0, 479, 480, 700, 960):
        engine.play("it", at=frame / RATE)
    engine.render(1000)
    assert losses(engine) == [("dropped", "it", 479), ("dropped", "it", 700)]


@pytest.mark.parametrize("pitch", [0, 3])
def test_an_instruments_own_limit_counts_only_voices_that_sound(pitch):
    engine = sa.Engine(lone("0.1", voices=2, stop="gate"))
    for gate in (0.001, 0.001, 0.001, 0.001, 1, 1, 1):
        engine.play("it", gate=gate).pitch(pitch)
        engine.render(200)
    assert losses(engine) == [("stolen", "it", 1200)]


def test_a_flood_of_effects_never_evicts_music():
    music = lone("0.1").replace(tracks=[{"instrument": "it", "notes": "C4 W"}])
    engine = sa.Engine(sa.Preset(use={"music": music, "hush": lone("0").replace(duration=9)}))
    engine.play("music", gate=math.inf)
    before = engine.render(1000)[-1]
    for _ in range(300):
        engine.play("hush")
    assert engine.render(1000)[-1] == pytest.approx(before)
    assert [event[:2] for event in losses(engine)] == [("stolen", "hush")] * (301 - 64)


def virtual_voices(engine):
    played = engine._engine.performance.dispatcher.roster.played.values
    return sum(bool(each.is_virtual) for each in played)


@pytest.mark.parametrize("sound", TONES)
@pytest.mark.parametrize("is_born_so", [True, False])
def test_a_muted_voice_comes_back_in_its_place(game, sound, is_born_so):
    engine, _ = holding(game, sound, at=0.001)
    engine.volume(0, layer="world", at=0 if is_born_so else 0.02)
    engine.volume(1, layer="world", at=0.5)
    engine.render(23_000)
    assert virtual_voices(engine) == (sound != "long")  # a stream has to keep its place on disk
    audio, plain = engine.render(5000), holding(game, sound, at=0.001)[0].render(28_000)
    if sound == "tied":  # its pitch may glide, so its phase is no function of its age
        assert peak_db(audio[2000:]) == pytest.approx(peak_db(plain[25_000:]), abs=0.01)
    else:
        assert difference_db(audio[2000:], plain[25_000:]) < -90
    # The voice and its layer both fade in. A delay line wakes empty, and so with a step.
    assert sound == "lined" or roughness(audio) < 2 * SMOOTH


@pytest.mark.parametrize("sound", ["plain", "whole", "short"])
def test_a_voice_out_of_range_keeps_its_place_through_a_pause(game, sound):
    def heard(start):
        engine, voice = holding(game, sound, position=(0, 0, start), max_distance=10)
        engine.pause("sfx", at=3001 / RATE)
        engine.resume("sfx", at=7777 / RATE)
        voice.move((0, 0, 2), at=0.3)
        return engine.render(20_000)[-2000:]

    assert peak_db(heard(2)) > -30
    assert difference_db(heard(50), heard(2)) < -90


@pytest.mark.parametrize("sound", ["plain", "whole", "short"])
def test_a_virtual_voice_ends_in_its_time(game, sound):
    engine, voice = holding(game, sound, gate=0.1, position=(0, 0, 50), max_distance=10)
    voice.move((0, 0, 2), at=0.2)
    assert not engine.render(15_000).any()
    assert virtual_voices(engine) == 0
