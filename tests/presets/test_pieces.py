"""The bundled music: its levels, and that it follows a game."""

from itertools import pairwise, product

import numpy as np
import pytest
from support import RATE, db, difference_db, peak_db, pull

import synthaudio as sa
from synthaudio.music.patterns import phrase_extents
from synthaudio.preset.finding import bundled_names

KNOBS = {
    "necromancer": "room",
    "stalker": "aggression",
    "arena": "wave",
    "voyage": "wind",
    "heist": "suspicion",
}
each = pytest.mark.parametrize("name", KNOBS)


def level_db(audio):
    return db(audio.std())


def run(engine, seconds):
    return pull(engine, round(seconds * RATE), 16_384)


def heard(engine):
    return [(event.name, event.bar) for event in engine.events() if event.kind != "beat"]


def alone(name, layer):
    """The piece with every other layer turned down."""
    preset = sa.load(name)
    muted = {other: {"gain": 0} for other in preset.layers if other != layer}
    return sa.Preset(extends=preset, layers=muted)


@each
@pytest.mark.slow
def test_no_scene_clips_at_either_end_of_the_knob(name):
    preset = sa.load(name)
    knob = preset.params[KNOBS[name]]
    # An orchestra is slow to render. Its knob only adds, and the journeys below cross bridges.
    ends = [knob.max] if name in bundled_names("music") else [knob.max, knob.min]
    scenes = [s for s in preset.scenes if s not in {way.via for way in preset.transitions}]
    for seed, (scene, value) in enumerate(product(scenes, ends)):
        audio = sa.render(preset, seed=seed, scene=scene, params={KNOBS[name]: value}, bars=4)
        assert -24 < peak_db(audio) < 0, (seed, scene, value)


@each
def test_every_track_fills_whole_bars_or_half_of_one(name):
    """Otherwise it would slip against the rest with each pass."""
    preset = sa.load(name)
    extents = phrase_extents(preset.phrases)
    bar = 3 if name == "voyage" else 4  # in quarter notes
    for track in preset.tracks:
        if not track.generate:
            bars = track.pattern.extent(extents).length / bar
            assert bars in (0.5, 1, 2, 4, 8, 16), track.name


def test_necromancer_walks_through_its_story():
    engine = sa.Engine("necromancer")
    audio = run(engine, 66)
    assert heard(engine) == [
        ("story", 1),
        ("graveyard", 1),
        ("march", 5),
        ("battle", 9),
        ("shop", 17),
        ("battle", 21),
        ("finale", 25),
        ("last stand", 33),
    ]
    assert peak_db(audio) < -1


def test_necromancers_kick_rests_in_the_shop_and_until_the_last_stand():
    audio = sa.render(alone("necromancer", "drums"))
    bars = [peak_db(audio[(2 * n * RATE) + RATE // 4 :][:RATE]) > -40 for n in range(40)]
    assert bars == [False] * 8 + [True] * 8 + [False] * 4 + [True] * 4 + [False] * 8 + [True] * 8


def test_necromancers_story_gives_way_to_the_game():
    engine = sa.Engine("necromancer")
    engine.scene("shop", at="2:1")
    engine.play("footstep")
    run(engine, 20)
    assert heard(engine) == [("story", 1), ("graveyard", 1), ("shop", 2)]


def test_necromancers_finale_starts_from_its_own_first_bar():
    preset = alone("necromancer", "finale")
    late, prompt = sa.Engine(preset), sa.Engine(preset, scene="finale")
    late.scene("finale", at="4:1")
    run(late, 6)
    after_the_fade = slice(RATE // 5, None)
    assert difference_db(run(late, 4)[after_the_fade], run(prompt, 4)[after_the_fade]) < -80


def test_the_stalker_quickens_with_the_scene_and_with_aggression():
    def beats(scene, aggression):
        engine = sa.Engine("stalker", scene=scene, params={"aggression": aggression})
        run(engine, 5)
        return sum(event.kind == "beat" for event in engine.events())

    calm = [beats(scene, 0) for scene in ("patrol", "search", "flee", "chase")]
    assert all(slower < faster for slower, faster in pairwise(calm))
    assert beats("chase", 1) > calm[-1]


def test_the_stalker_brightens_with_aggression():
    steady = sa.Preset(extends="stalker", scenes={"search": {"timeline": []}})
    calm, angry = (
        sa.render(steady, scene="search", bars=2, params={"aggression": a}) for a in (0, 1)
    )
    assert level_db(np.diff(angry, axis=0)) > level_db(np.diff(calm, axis=0)) + 3


def test_each_wave_of_the_arena_adds_an_audible_layer():
    waves = [sa.render("arena", scene="fight", bars=2, params={"wave": n}) for n in range(1, 6)]
    for fewer, more in pairwise(audio[: 3 * RATE] for audio in waves):
        assert level_db(more) > level_db(fewer)
        assert level_db(more - fewer) > level_db(more) - 15


def test_the_arena_begins_each_fight_on_a_bar_line_whenever_the_doors_shut():
    engine = sa.Engine("arena", scene="cleared", rate=8000)
    engine.scene("lock", at="2:4")
    pull(engine, 5 * 8000, 8000)
    scenes = [(event.name, event.bar, event.beat) for event in engine.events() if event.name]
    assert scenes == [("cleared", 1, 1), ("lock", 3, 1), ("fight", 4, 1)]


def test_the_arena_goes_from_stinger_to_fight_to_stinger_to_silence_and_again():
    engine = sa.Engine("arena")
    assert peak_db(run(engine, 1)) > -20
    engine.scene("cleared", at="4:1")
    run(engine, 4)
    assert peak_db(run(engine, 3)) > -20
    run(engine, 5)
    assert peak_db(run(engine, 2)) < -80
    engine.scene("lock", at="11:1")
    assert peak_db(run(engine, 4)) > -20
    assert heard(engine) == [("lock", 1), ("fight", 2), ("cleared", 4), ("lock", 11), ("fight", 12)]


def journey(name, requests, seconds):
    """The scenes that a game hears, and the sound, if it asks for each scene at its second."""
    engine, blocks = sa.Engine(name), []
    for second in range(seconds):
        if second in requests:
            engine.scene(requests[second])
        blocks.append(run(engine, 1))
    return heard(engine), np.array(blocks)


@pytest.mark.slow
def test_the_voyage_waits_for_its_phrases_and_bridges_the_storm():
    scenes, seconds = journey("voyage", {1: "sail", 9: "storm", 15: "landfall"}, 33)
    assert scenes == [
        ("harbour", 1),
        ("sail", 5),
        ("squall", 7),
        ("storm", 9),
        ("clearing", 13),
        ("landfall", 15),
    ]
    assert min(map(level_db, seconds[:26])) > -40
    assert peak_db(seconds) < -1
    assert peak_db(seconds[-1]) < -60


@pytest.mark.slow
def test_the_heist_is_spotted_at_once_and_hides_before_it_sneaks_again():
    scenes, seconds = journey("heist", {1: "sneak", 3: "chase", 6: "sneak", 12: "getaway"}, 26)
    assert scenes == [
        ("casing", 1),
        ("sneak", 2),
        ("spotted", 3),
        ("chase", 4),
        ("hiding", 6),
        ("sneak", 8),
        ("getaway", 10),
    ]
    assert min(map(level_db, seconds[:18])) > -40
    assert peak_db(seconds) < -1
    assert peak_db(seconds[-1]) < -60
