"""Layers, faders and scenes. `drone` holds a level of 1, so what is heard is the gain."""

import numpy as np
import pytest
from sequencing import BAR, INSTRUMENTS, QUARTER, Performance, drone, piece, random_blocks
from support import RATE, difference_db, peak_db, pull

import synthaudio as sa
from synthaudio.api.offline import Rendering, samples_of
from synthaudio.preset.options import Export

SHORTEST_FADE = 240  # frames


def level(preset, **options):
    return pull(sa.Engine(preset, **options), 100)[-1]


def line(frames, *corners):
    return np.interp(np.arange(frames), *zip(*corners, strict=True))


def test_a_layer_is_effects_gain_pan_fader_then_sends():
    clipped = {"effects": [sa.Drive()], "gain": 0.5, "pan": 1, "sends": {"hall": 0.25}}
    timeline = [{"fader": "a", "value": 0.5}]
    driven = level(piece(drone("a"), layers={"a": {"effects": [sa.Drive()]}}))[0]
    heard = level(piece(drone("a"), layers={"a": clipped, "hall": {"gain": 3}}, timeline=timeline))
    np.testing.assert_allclose(heard, [0, driven * 0.5 * 2**0.5 * 0.5 * 1.75], atol=1e-6)


def test_a_track_feeds_its_own_layer_else_its_instruments_else_main():
    instruments = {**INSTRUMENTS, "placed": {**INSTRUMENTS["flat"], "layer": "b"}}
    layers = {"a": {"gain": 2}, "b": {"gain": 3}, "main": {"gain": 5}}
    for name, layer, gain in (("placed", "a", 2), ("placed", None, 3), ("flat", None, 5)):
        preset = piece(drone(layer, instrument=name), instruments=instruments, layers=layers)
        assert level(preset)[0] == gain


def test_gains_and_sends_follow_params():
    layers = {"a": {"gain": "k", "sends": {"b": "k"}}, "b": {}}
    preset = piece(drone("a"), layers=layers, params={"k": 0}, master={"gain": "1 + k"})
    engine = sa.Engine(preset)
    engine.set("k", 1, fade=0.1, at=0.05)
    k = line(9600, (2400, 0), (7200, 1))
    np.testing.assert_allclose(pull(engine, 9600)[:, 0], (k + k * k) * (1 + k), atol=2e-6)


def test_a_layer_ducks_under_another_while_that_is_heard():
    ducked = sa.Compressor(key="voice", threshold_db=-20, ratio=4, knee_db=0, release=0.01)
    preset = piece(
        drone("music", velocity=0.05, pan=-1),
        drone("voice", pan=1, velocity=0.5**0.5),
        layers={"music": {"effects": [ducked]}},
        timeline=[{"at": 0.5, "fader": "voice", "value": 0}],
    )
    music = pull(sa.Engine(preset), RATE)[:, 0] / (0.05 * 2**0.5)
    # The key is 20 dB over the threshold, of which a ratio of 4 takes three quarters.
    np.testing.assert_allclose(20 * np.log10(music[[RATE // 2 - 1, -1]]), [-15, 0], atol=0.01)


def test_stems_sum_to_the_masters_input():
    preset = piece(
        {"instrument": "hiss", "notes": "(x S)? - S", "layer": "drums"},
        {"generate": sa.Melody(bars=1, form="A"), "layer": "lead"},
        layers={
            "drums": {"sends": {"hall": 0.3}},
            "lead": {"sends": {"hall": 0.5}, "pan": 0.3},
            "hall": {"effects": [sa.Reverb(seconds=0.3, dry=0)]},
        },
        master={"gain": 0.5},
    )
    rendering = Rendering(preset, Export())
    for block in rendering:
        stems = map(samples_of, rendering.engine.performance.mixer.stems)
        assert peak_db(sum(stems) - 2 * block) < -120
    assert rendering.peak > 0.1


@pytest.mark.parametrize("block", [37, 256, 10_000])
def test_an_interrupted_fade_goes_on_from_where_it_is(block):
    engine = sa.Engine(piece(drone("a")))
    engine.fader("a", 0, fade=0.2)
    first = pull(engine, 2400, block)
    engine.fader("a", 2, fade=0.1)
    engine.fader("a", 0.5, at=0.1)
    heard = np.concatenate([first, pull(engine, 7200, block)])[:, 0]
    expected = line(9600, (0, 1), (2400, 0.75), (4800, 1.375), (4800 + SHORTEST_FADE, 0.5))
    np.testing.assert_allclose(heard, expected, atol=1e-6)


def test_an_interrupted_param_goes_on_from_where_it_is_in_old_and_new_notes():
    instruments = {"flat": {"nodes": {"out": "k"}}}
    timeline = [
        {"set": "k", "value": 1, "fade": 0.2},
        {"at": 0.1, "set": "k", "value": 0, "fade": 0.1},
        {"at": 0.15, "play": "flat"},
    ]
    preset = piece(drone("a"), instruments=instruments, params={"k": 0}, timeline=timeline)
    expected = line(12_000, (0, 0), (4800, 0.5), (9600, 0)) * (1 + (np.arange(12_000) >= 7200))
    np.testing.assert_allclose(pull(sa.Engine(preset), 12_000)[:, 0], expected, atol=1e-6)


def test_a_fader_moved_sixty_times_a_second_never_steps():
    engine, chance, blocks = sa.Engine(piece(drone("a"))), np.random.default_rng(0), []
    for value in [0, 1, *chance.random(58)]:
        blocks.append(engine.render(800))
        engine.fader("a", value)
    steepest = np.abs(np.diff(np.concatenate(blocks)[:, 0])).max()
    assert steepest == pytest.approx(1 / SHORTEST_FADE, rel=1e-3)


@pytest.mark.parametrize("move", [{"fader": "a"}, {"set": "k"}])
def test_a_piece_can_fade_in_from_silence(move):
    timeline = [{**move, "value": 0}, {**move, "value": 1, "fade": 0.1}]
    preset = piece(drone("a"), timeline=timeline, params={"k": 1}, master={"gain": "k"})
    heard = pull(sa.Engine(preset), 6000)[:, 0]
    np.testing.assert_allclose(heard, line(6000, (0, 0), (4800, 1)), atol=1e-6)


class TestScenes:
    PRESET = piece(
        *(drone(layer) for layer in "abc"),
        layers={"b": {"gain": 10}, "c": {"gain": 100}},
        scenes={"one": {"layers": {"a": 1}}, "two": {"layers": {"b": 0.5}}},
    )

    def test_without_one_every_layer_is_in(self):
        assert level(self.PRESET)[0] == 111

    def test_layers_of_other_scenes_go_out_and_the_rest_are_left_alone(self):
        engine = sa.Engine(self.PRESET.replace(scene="one"))
        assert engine.render(1)[0, 0] == 101
        engine.fader("c", 2)
        engine.scene("two")
        assert pull(engine, 500)[-1, 0] == 205

    def test_an_option_chooses_the_first(self):
        preset = self.PRESET.replace(scene="one", duration=0.01)
        assert level(preset, scene="two")[0] == 105

    def test_asking_for_the_present_one_does_nothing(self):
        engine = sa.Engine(self.PRESET, scene="one")
        engine.fader("a", 3)
        engine.scene("one")
        assert pull(engine, 500)[-1, 0] == 103

    def test_an_interrupted_change_goes_on_from_where_it_is(self):
        engine = sa.Engine(self.PRESET, scene="one")
        engine.scene("two", fade=0.2)
        engine.scene("one", fade=0.1, at=0.1)
        expected = line(12_000, (0, 101), (4800, 103), (9600, 101))
        np.testing.assert_allclose(pull(engine, 12_000)[:, 0], expected, rtol=1e-6)


@pytest.mark.parametrize("block", [97, 4096, random_blocks(1)])
class TestCrossfade:
    BAR = round(240 * RATE / 333.3)

    def crossfaded(self, block, pan):
        tracks = [{"notes": "A3 E. C4+E4 12", "layer": layer} for layer in "ab"]
        scenes = {layer: {"layers": {layer: 1}} for layer in "ab"}
        layers = {"a": {"pan": -pan}, "b": {"pan": pan}}
        preset = piece(*tracks, scenes=scenes, scene="a", layers=layers, tempo=333.3)
        engine = sa.Engine(preset)
        start = pull(engine, 1234, block)
        engine.scene("b", at="bar", fade=0.3)
        changed = np.concatenate([start, pull(engine, 2 * self.BAR - 1234, block)])
        return changed, pull(sa.Engine(preset), 2 * self.BAR, 8192)

    def test_between_identical_layers_it_changes_nothing(self, block):
        assert difference_db(*self.crossfaded(block, 0)) < -120

    def test_it_starts_on_the_bars_frame(self, block):
        changed, unchanged = self.crossfaded(block, 1)
        share = line(len(changed), (self.BAR, 0), (self.BAR + 0.3 * RATE, 1))
        assert np.flatnonzero(changed[:, 1])[0] == self.BAR + 1  # the line leaves 0 on the bar
        assert difference_db(changed[:, 1], unchanged[:, 0] * share) < -120


class TestRestart:
    def performed(self, *tracks, at="1:4", **keys):
        timeline, scenes = [{"at": at, "scene": "s"}], {"s": {"restart": ["a"]}}
        return Performance(piece(*tracks, timeline=timeline, scenes=scenes, **keys))

    def test_it_rewinds_only_its_layers_and_closes_their_gates(self):
        heard = self.performed({"notes": "0 H 1 H", "layer": "a"}, "7 H 8 H", bars=1.5)
        assert heard.pitches == [0, 7, 1, 8, 0, 7, 1]
        assert heard.spans == [(0, 2), (0, 2), (2, 3), (2, 4), (3, 5), (4, 6), (5, 7)]

    def test_it_plays_a_finished_track_again(self):
        heard = self.performed({"notes": "0 Q", "layer": "a", "repeat": 2}, bars=4)
        assert heard.beats == [0, 1, 3, 4]

    def test_it_rewinds_chance_and_chords_too(self):
        track = {"generate": sa.Melody(evolve=True, form="A"), "layer": "a"}
        heard = self.performed(track, at="6:2", chords="Am W F W C W E W")
        first = [(n.on, n.pitch) for n in heard.notes if n.on < 4 * BAR]
        assert [(n.on - 21 * QUARTER, n.pitch) for n in heard.notes[-len(first) :]] == first


class TestSceneTimelines:
    SCENES = {  # noqa: RUF012
        "a": {"timeline": [{"mark": "in"}, {"at": 1, "mark": "s"}, {"at": "2:1", "mark": "bar"}]},
        "b": {},
    }

    def marks(self, *timeline):
        return Performance(piece(scenes=self.SCENES, timeline=timeline)).named("mark")

    def test_it_counts_from_entry(self):
        assert self.marks({"at": "2:2", "scene": "a"}) == [("in", 2.5), ("s", 3.5), ("bar", 4.5)]

    def test_it_is_cancelled_on_leaving_even_on_the_same_frame(self):
        assert self.marks({"scene": "a"}, {"at": 1, "scene": "b"}) == [("in", 0)]

    def test_it_begins_again_on_each_entry(self):
        visits = [{"at": at / 2, "scene": scene} for at, scene in enumerate("aba")]
        assert self.marks(*visits) == [("in", 0), ("in", 1), ("s", 2), ("bar", 3)]

    def test_a_game_that_chooses_a_scene_takes_over(self):
        scenes = {"tour": {"timeline": [{"at": "2:1", "scene": "b"}]}, "b": {}, "c": {}}
        engine = sa.Engine(piece(scenes=scenes, scene="tour"))
        engine.render(100)
        engine.scene("c", at="bar")
        engine.render(2 * BAR)
        assert [event.name for event in engine.events() if event.kind == "scene"] == ["tour", "c"]
