"""`play`, of instruments and of used presets whole."""

import math

import numpy as np
import pytest
from sequencing import INSTRUMENTS, Performance, drone, piece
from support import RATE, difference_db, lone, pull

import synthaudio as sa

SONG = piece(
    {"notes": "0 Q 3@0.5 Q", "layer": "lead"},
    {"instrument": "hiss", "notes": "(x S)? - S"},
    tempo=240,
    timeline=[{"at": "1:2", "play": "tick", "note": 7}],
    layers={"lead": {"pan": 0.4, "effects": [sa.Echo(time=0.02)]}},
    master={"gain": 0.5},
)
KNOB = {"k": {"default": 1, "min": 0, "max": 4}}
# One is played as a single voice, and the other through a mix of its own.
KNOBBED = [lone("k", params=KNOB), lone(1, params=KNOB).replace(master={"gain": "k"})]


def playing(used, *timeline, **keys):
    return sa.Preset(use={"it": used}, timeline=[{"play": "it", **e} for e in timeline], **keys)


def test_an_instrument_has_its_own_note_and_gate_unless_given_others():
    instruments = {"a": {"note": "C4", "gate": 0.25, "nodes": {"out": 0}}}
    timeline = [{"play": "a"}, {"at": 1, "play": "a", "note": "A5", "gate": 1, "velocity": 0.5}]
    notes = Performance(piece(instruments=instruments, timeline=timeline)).notes
    assert [note[:4] for note in notes] == [(0, RATE / 4, -9, 1), (RATE, 2 * RATE, 12, 0.5)]


def test_a_local_instrument_comes_before_a_used_preset():
    for name, level in (("flat", 1), ("flat.it", 2)):
        assert sa.render(piece(use={"flat": lone(2)}, timeline=[{"play": name}]))[9, 0] == level


@pytest.mark.parametrize("used", [SONG, lone(sa.Noise() * sa.Random())], ids=["song", "voice"])
class TestWhole:
    def test_with_a_seed_it_sounds_as_its_own_file(self, used):
        heard = sa.render(playing(used, {"at": 0.25, "seed": 5}, tempo=77, seed=1))
        assert not heard[: RATE // 4].any()
        assert difference_db(heard[RATE // 4 :], sa.render(used, seed=5)) < -100

    def test_each_play_draws_afresh_unless_pinned(self, used):
        def twice(**keys):
            audio = sa.render(playing(used, keys, {"at": 2, **keys}))
            return difference_db(audio[:RATE], audio[2 * RATE :][:RATE])

        assert twice() > -30
        assert twice(seed=3) < -100

    def test_it_feeds_the_layer_and_place_that_it_is_given(self, used):
        preset = playing(used, {"seed": 0, "layer": "far", "pan": -1}, layers={"far": {"gain": 2}})
        heard = sa.render(preset)
        assert difference_db(heard[:, 0] / (2 * 2**0.5), sa.render(used)[:, 0]) < -100
        assert np.abs(heard[:, 1]).max() < 1e-6


def test_velocity_multiplies_and_note_transposes_at_every_depth():
    inner = piece("0 Q 3@0.5 Q", instruments={"tone": {"note": "C4", "nodes": {"out": 0}}})
    middle = playing(inner, {"note": "D4", "velocity": 0.5})
    notes = Performance(playing(middle, {"note": "C5", "velocity": 0.5})).notes
    assert [(note.pitch, note.velocity) for note in notes] == [(14, 0.25), (17, 0.125)]


def test_a_used_preset_keeps_its_own_tempo_and_length():
    outer = playing(piece("0 Q", tempo=60, bars=1), {"at": 1}, tempo=200, duration=1.5)
    outer = outer.replace(timeline=[*outer.timeline, {"at": 1.2, "tempo": 90}])
    assert Performance(outer).beats == [2, 4, 6, 8]


def test_the_gate_of_a_piece_is_how_long_its_tracks_go_on():
    inner = piece("0 Q", timeline=[{"play": "tone", "note": 5, "gate": None}])
    heard = Performance(playing(inner, {"gate": 1.5}))
    assert (heard.pitches, heard.spans) == ([5, 0, 0, 0], [(0, 1), (0, 1), (1, 2), (2, 3)])


def test_the_gate_of_a_sound_goes_to_the_notes_that_name_none():
    inner = piece(timeline=[{"play": "tone"}, {"at": 0.5, "play": "tone", "gate": 0.5}])
    assert Performance(playing(inner, {"gate": 2})).spans == [(0, 4), (1, 2)]


@pytest.mark.parametrize(
    "used",
    [*KNOBBED, piece(timeline=[{"play": "flat"}]), piece({"instrument": "flat", "notes": "x Q"})],
)
def test_held_it_sounds_until_released(used):
    engine = sa.Engine(playing(used))
    voice = engine.play("it", gate=math.inf)
    assert pull(engine, 2 * RATE + 777, 8192).min() >= 1
    voice.release()
    assert not pull(engine, RATE, 8192)[49:].any()


def test_the_end_of_a_file_releases_a_held_piece():
    heard = Performance(playing(piece("0 H"), {"gate": 1e300}, duration=2.5))
    assert heard.spans == [(0, 2), (2, 4), (4, 5)]


def test_a_held_voice_is_released_when_another_takes_its_name():
    held = {"play": "tone", "gate": math.inf, "voice": "v"}
    heard = Performance(piece(timeline=[held, {**held, "at": 1}, {"at": 3, "release": "v"}]))
    assert heard.spans == [(0, 2), (2, 6)]


@pytest.mark.parametrize("used", KNOBBED, ids=["voice", "mix"])
class TestParams:
    def test_the_outer_preset_gives_a_new_default(self, used):
        assert sa.render(playing(used, {}, params={"it.k": 2}))[9, 0] == 2
        assert sa.render(playing(used, {}), params={"it.k": 3})[9, 0] == 3

    def test_set_reaches_what_is_sounding_unless_it_has_its_own(self, used):
        engine = sa.Engine(playing(used, {"pan": -1}, {"pan": 1, "params": {"k": 2}}))
        engine.set("it.k", 3, fade=0.1, at=0.1)
        heard = pull(engine, 12_000) / 2**0.5
        np.testing.assert_allclose(heard[[4800, 7200, 9600]], [(1, 2), (2, 2), (3, 2)], atol=1e-5)

    def test_a_play_joins_a_fade_that_is_under_way(self, used):
        engine = sa.Engine(playing(used, {"at": 0.1}))
        engine.set("it.k", 3, fade=0.2)
        np.testing.assert_allclose(pull(engine, 9601)[[4800, 9600], 0], [2, 3], atol=1e-5)

    def test_one_voice_can_be_set_alone(self, used):
        engine = sa.Engine(playing(used, {}))
        engine.play("it").set("k", 4, at=0.01)
        engine.set("it.k", 0.5, at=0.02)
        np.testing.assert_allclose(pull(engine, 2000)[[0, 900, 1900], 0], [2, 5, 4.5], atol=1e-5)

    def test_a_voice_that_is_still_to_begin_can_be_changed_or_cancelled(self, used):
        engine = sa.Engine(playing(used))
        engine.play("it", at=0.01).set("k", 3)
        engine.play("it", at=0.01).release()
        np.testing.assert_allclose(pull(engine, 1000)[[479, 480, 999], 0], [0, 3, 3], atol=1e-5)


@pytest.mark.parametrize("block", [256, RATE])
def test_set_reaches_a_used_preset_that_is_ringing_out(block):
    used = piece(drone("main"), params=KNOB, master={"gain": "k"}, duration=0.1)
    engine = sa.Engine(playing(used, {}))
    engine.set("it.k", 2, at=0.5)
    assert pull(engine, RATE, block)[-1, 0] == pytest.approx(2)


def test_a_fade_from_outside_does_not_lengthen_a_used_piece():
    outer = playing(piece("0 Q", params=KNOB), {})
    outer = outer.replace(timeline=[*outer.timeline, {"set": "it.k", "value": 2, "fade": 5}])
    assert Performance(outer).beats == [0]


def test_a_tracks_used_instrument_follows_its_presets_params():
    track = {"instrument": "it", "notes": "x W"}
    engine = sa.Engine(piece(track, use={"kit": KNOBBED[0]}, instruments=INSTRUMENTS))
    engine.set("kit.k", 3, at=0.01)
    assert list(pull(engine, 1000)[[0, -1], 0]) == [1, 3]


def test_a_fade_never_leaves_its_range():
    engine = sa.Engine(lone("sqrt(k) + sqrt(1 - k)", params={"k": 0}))
    voice = engine.play("it", gate=math.inf)
    for frames in range(300, 500):
        for goal in (1, 0):
            (voice if frames > 400 else engine).set("k", goal, fade=frames / RATE)
            assert engine.render(frames + 3).min() > 0.99
    assert [event for event in engine.events() if event.kind == "fault"] == []
