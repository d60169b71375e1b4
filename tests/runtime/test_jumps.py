"""Saved states and seeks, against a performance that has simply played on."""

import copy
import json
import math
from contextlib import suppress

import numpy as np
import pytest
from adaptive_tools import ADAPTIVE, Adapter, Logged
from sequencing import BAR, QUARTER, Performance, piece
from support import RATE, difference_db, pull

import synthaudio as sa

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
STRETCH = 8 * RATE


def through_json(state):
    return json.loads(json.dumps(state, allow_nan=False))


def assert_go_on_alike(original, other):
    ours, theirs = (game.frame for game in (original, other))
    wanted = original.skip(STRETCH).track_notes(ours, STRETCH)
    assert other.skip(STRETCH).track_notes(theirs, STRETCH) == wanted
    assert other.clock[1:] == pytest.approx(original.clock[1:])
    for key in ("params", "faders", "kept"):
        assert other.state()[key] == original.state()[key]


def subject(seed):
    draw = Adapter(seed, is_corrected=True)
    return draw, draw.music(fades_params=False)


@pytest.mark.parametrize("seed", [*range(30), 125, 208])  # the last two have times that read params
def test_a_restored_game_goes_on_with_the_same_notes(seed):
    draw, preset = subject(seed)
    original, fresh = Logged(preset), Logged(preset).skip(draw.pick(0, 12_345))
    for _ in range(draw.pick(1, 3, 8)):
        draw.steer(original)
        original.skip(int(draw.between(0, 1.2, 5) * RATE))
    fresh.restore(through_json(original.state()))
    assert_go_on_alike(original, fresh)


@pytest.mark.parametrize("seed", [*range(30, 50), 353, 398, 399])  # the last three swing
def test_a_seek_equals_playing_there(seed):
    draw, preset = subject(seed)
    frame = int(draw.between(0, 7, 5) * RATE)
    sought = Logged(preset).skip(draw.pick(0, 200_001))
    sought.seek(frame / RATE)
    assert_go_on_alike(Logged(preset).skip(frame), sought)


@pytest.mark.parametrize("name", ["necromancer", "stalker", "arena"])
def test_bundled_music_is_restored_and_sought(name):
    preset = sa.load(name)
    original, restored, sought = (Logged(preset) for _ in range(3))
    restored.restore(through_json(original.skip(3_333_333).state()))
    sought.seek(3_333_333 / RATE)
    wanted = original.skip(STRETCH).track_notes(3_333_333, STRETCH)
    assert wanted and restored.skip(STRETCH).track_notes(0, STRETCH) == wanted
    assert sought.skip(STRETCH).track_notes(0, STRETCH) == wanted


def test_held_notes_and_held_plays_are_chased_and_the_games_voices_play_on():
    timeline = [
        {"at": "2:1", "release": "gone"},
        {"at": 0, "play": "tone", "note": 1, "gate": math.inf, "voice": "gone"},
        {"at": 0, "play": "tone", "note": 2, "gate": math.inf, "voice": "held"},
        {"at": "3:1", "release": "held"},
    ]
    game = Logged(piece("3 W", timeline=timeline))
    game.play("tone", note=4, gate=math.inf)
    game.skip(100).seek("2:2")
    notes = [(n.pitch, n.frame, n.off) for n in game.skip(4 * QUARTER).notes()]
    end = 100 + 3 * QUARTER
    assert {(1, 0, 100), (2, 0, 100), (3, 0, 100)} < set(notes)
    assert sorted(note for note in notes if note[1] == 100) == [(2, 100, end), (3, 100, end)]
    assert next(off for pitch, _, off in notes if pitch == 4) > 10**12


def test_a_seek_keeps_what_the_game_has_set_and_replays_the_rest():
    timeline = [
        {"at": "2:1", "set": "a", "value": 2},
        {"at": "2:1", "set": "b", "value": 2},
        {"at": "2:1", "tempo": 200},
        {"at": "2:2", "scene": "shop", "sync": "bar"},
    ]
    scenes = {"calm": {"layers": {"main": 1}}, "shop": {}, "boss": {}}
    params = {name: {"default": 1, "min": 0, "max": 9} for name in "ab"}
    game = Logged(piece("x Q", params=params, timeline=timeline, scenes=scenes, scene="calm"))

    def after_seek(to):
        game.skip(10).seek(to)
        state = game.state()
        return state["scene"], *state["params"].values(), state["tempo"], state["faders"]["main"]

    game.skip(3 * BAR)
    assert after_seek("1:2") == ("calm", 1, 1, 120, 1)
    game.set("a", 7)
    game.fader("main", 0.5)
    assert after_seek("9:1") == ("shop", 7, 2, 200, 0.5)
    game.scene("boss")
    game.tempo(99)
    game.restore(game.state())
    assert after_seek("5:1") == ("boss", 7, 2, 99, 0)


def test_a_seek_during_a_bridge_still_reaches_the_scene():
    scenes = {"calm": {}, "fill": {}, "boss": {}}
    game = Logged(piece("x Q", scenes=scenes, transitions=[{"at": "now", "via": "fill"}]))
    game.scene("boss")
    game.skip(QUARTER).seek("9:1")
    assert game.skip(2 * BAR).heard()[-1] == ("boss", BAR)


@pytest.mark.parametrize(
    ("seek", "keys", "end"),
    [
        ("1:1", {}, 2 * BAR),
        ("3:1", {}, 2 * BAR),
        ("1:1", {"bars": 9}, 2 * BAR),
        ("1:1", {"duration": 11}, 11 * RATE),
        (3.99999, {"duration": 5}, 5 * RATE),
        ("7:1", {"bars": 8}, 4 * BAR),
    ],
)
def test_a_file_whose_timeline_seeks_ends(seek, keys, end):
    file = Performance(piece("x W", timeline=[{"at": "3:1", "seek": seek}], **keys))
    assert file.end == end and all(note.on < end for note in file.notes)


def test_held_music_loops_by_its_own_timeline_and_keeps_its_params():
    params = {"up": {"default": 0, "min": 0, "max": 12}}
    track, loop = {"notes": "0 W 1 W 2 W", "detune": "up"}, [{"at": "3:1", "seek": "2:1"}]
    game = Logged(sa.Preset(use={"song": piece(track, params=params, timeline=loop)}), silent=False)
    voice = game.play("song", gate=math.inf)
    pull(game, 10)
    voice.set("up", 12)
    pull(game, 4 * BAR, 2**16)
    assert [(n.frame, n.pitch) for n in game.notes(1)] == [
        (0, 0),
        *((n * BAR, 13) for n in (1, 2, 3, 4)),
    ]


def places(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, item in items:
        yield (*path, key)
        if isinstance(item, dict | list):
            yield from places(item, (*path, key))


def spoiled(state, path, value):
    table = state = copy.deepcopy(state)
    for key in path[:-1]:
        table = table[key]
    if value is ...:
        del table[path[-1]]
    else:
        table[path[-1]] = value
    return state


@pytest.fixture(scope="module")
def saved():
    game = Logged(ADAPTIVE).skip(5 * RATE + 24_000)
    game.set("danger", 0.9)
    game.scene("boss")
    return game.skip(100).state()


def test_a_spoiled_field_is_refused_by_name_and_changes_nothing(saved):
    game = Logged(ADAPTIVE).skip(999)
    before = game.state()
    assert {"ramp", "next_meter"} < saved.keys() and saved["coming"]
    for path in places(saved):
        for value in (math.nan, [[{}]], {1: object()}):
            with pytest.raises(sa.PresetError, match=f"state.{path[0]}"):
                game.restore(spoiled(saved, path, value))
    assert game.state() == before


def test_a_missing_or_extreme_field_is_refused_or_plays(saved):
    game = Logged(ADAPTIVE)
    for path in places(saved):
        for value in (..., 0, "0", 999_999, "16777216", "99/64"):
            with suppress(sa.PresetError):
                game.restore(spoiled(saved, path, value))
                through_json(game.skip(2000).state())
    for key in saved.keys() - {"scene", "ramp", "next_meter"}:
        with pytest.raises(sa.PresetError, match=key):
            game.restore(spoiled(saved, [key], ...))


def test_a_state_from_elsewhere_is_refused(saved):
    for state, cause in [
        (saved | {"preset": "other"}, 'saved from "other", and not from "quest"'),
        (saved | {"version": 2, "novelty": 1}, "newer synthaudio"),
        (saved | {"scene": "bos"}, 'state.scene: unknown scene "bos"'),
        (json.dumps(saved), "state: expected"),
    ]:
        with pytest.raises(sa.PresetError, match=cause):
            Logged(ADAPTIVE).restore(state)


def meddled(seed, block, frames=5000, commands=40):
    draw, voices, states = Adapter(seed), [], []
    game, audio = sa.Engine(draw.music(loops=seed % 2), rate=8000), []
    for _ in range(commands):
        draw.meddle(game, voices, states)
        audio.append(pull(game, draw.pick(1, frames // 10, frames), block))
    return np.concatenate(audio), game.events(), game.state()


@pytest.mark.parametrize("seed", range(4))
def test_random_commands_sound_the_same_in_blocks_of_any_size(seed):
    (audio, *reports), (other, *other_reports) = meddled(seed, 5000), meddled(seed, 61)
    assert reports == other_reports and "fault" not in {event.kind for event in reports[0]}
    assert difference_db(audio, other) < -100  # the kernels' float32 rounds with their runs


@pytest.mark.parametrize("seed", range(4, 8))
def test_random_commands_give_the_same_cues_as_plain_python(seed, monkeypatch):
    def play():
        draw, voices, states = Adapter(seed), [], []
        game = Logged(draw.music(loops=seed % 2))
        for _ in range(40):
            draw.meddle(game, voices, states)
            game.skip(draw.pick(0, 999, 20_000))
        return game.notes(), game.events(), game.state()

    compiled = play()
    monkeypatch.setenv("SYNTHAUDIO_INTERPRET", "1")
    assert play() == compiled
