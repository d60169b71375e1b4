"""Positions, against the laws that the manual states."""

import math

import numpy as np
import pytest
from support import RATE, db, difference_db, lone, pull

import synthaudio as sa


def settled(position, listener=None, out=1.0, **options):
    engine = sa.Engine(lone(out))
    if listener:
        engine.listener(*listener)
    engine.play("it", gate=math.inf, position=position, **options)
    return pull(engine, 4800, 4800)[2400:]


def panned(pan):
    angle = (pan + 1) * math.pi / 4
    return math.sqrt(2) * np.array([math.cos(angle), math.sin(angle)])


@pytest.mark.parametrize(
    ("distance", "reach", "gain"),
    [(0, None, 1), (0.5, None, 1), (2, None, 0.5), (40, None, 0.025), (6, 11, 0.5), (12, 11, 0)],
)
def test_gain_falls_as_one_over_distance_or_in_a_line(distance, reach, gain):
    assert settled((0, 0, -distance), max_distance=reach)[-1] == pytest.approx(gain, abs=1e-5)


def test_any_place_and_heading_give_the_gains_of_the_geometry():
    dice = np.random.default_rng(0)
    for _ in range(12):
        source, ears = dice.uniform(-9, 9, (2, 3)) + 1e7  # far from the origin, where float32 fails
        forward = dice.uniform(-1, 1, 3)
        right = np.cross(forward * (1, 0, 1), (0, 1, 0))
        distance = max(np.linalg.norm(source - ears), 1)
        side = (source - ears) @ right / np.linalg.norm(right) / distance
        assert settled(source, (ears, forward))[-1] == pytest.approx(panned(side) / distance, 1e-4)


def test_highs_are_dulled_by_distance_and_from_behind():
    def highs(position):
        level = settled(position, out=sa.Sine(freq=20_000)).std() * math.sqrt(2)
        return level * math.hypot(*position)

    # The shelf's low-pass lets 7% of 20 kHz through, nearly at right angles to the rest.
    assert highs((0, 0, -1)) == pytest.approx(1, abs=0.01)
    assert highs((0, 0, -21)) == pytest.approx(0.5, abs=0.01)
    assert highs((0, 0, 1)) == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize("who", ["voice", "listener"])
def test_moving_once_a_frame_makes_no_zipper_noise(who):
    engine = sa.Engine(lone(sa.Sine(freq=1000)))
    voice, blocks = engine.play("it", gate=math.inf, position=(-5, 0, -2)), []
    for step in range(60):
        if who == "voice":
            voice.move((step / 6 - 5, 0, -2))
        else:
            engine.listener((-step / 6, 0, 0), (math.sin(step / 20), 0, -math.cos(step / 20)))
        blocks.append(engine.render(RATE // 60))
    spectrum = abs(np.fft.rfft(np.concatenate(blocks)[:, 0] * np.blackman(RATE)))
    # Steps at 60 Hz would put side bands near -40 dB; -70 dB is far below hearing beside the tone.
    assert db(np.r_[spectrum[:900], spectrum[1100:]].max() / spectrum.max()) < -70


def test_a_timeline_places_and_moves_a_whole_preset_as_commands_do():
    preset = sa.Preset(use={"far": lone(sa.Saw()).replace(master={"gain": 0.5})})
    engine = sa.Engine(preset)
    engine.play("far", position=(-2, 0, 0), max_distance=9).move((4, 0, 1), fade=0.2, at=0.1)
    engine.listener((0, 0, 1), (1, 0, 0), at=0.2)
    timeline = [
        {"play": "far", "position": [-2, 0, 0], "max_distance": 9, "voice": "v"},
        {"at": 0.1, "move": "v", "position": [4, 0, 1], "fade": 0.2},
        {"at": 0.2, "listener": [0, 0, 1], "forward": [1, 0, 0]},
    ]
    audio = sa.render(preset.replace(timeline=timeline))
    assert difference_db(audio, pull(engine, RATE)) < -100
    assert abs(audio[:4800, 1]).max() < 1e-4 < abs(audio[:4800, 0]).max()
    assert difference_db(audio[-4800:, 0], audio[-4800:, 1]) < -100


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("side", [-1, -0.6, 0, 1])
def test_both_channels_of_a_stereo_sound_go_where_it_is_put(side, whole):
    def gains(pair):
        source = lone(pair).replace(master={"gain": 1}) if whole else lone(pair)
        engine = sa.Engine(sa.Preset(use={"it": source}))
        engine.play("it", gate=math.inf, position=(side, 0, -math.sqrt(1 - side**2)))
        return pull(engine, 480)[-1]

    near, far = 1 - abs(side) / 2, abs(side) / 2
    assert gains([1, 0]) == pytest.approx(panned(side) * [near, far], abs=1e-4)
    assert gains([0, 1]) == pytest.approx(panned(side) * [far, near], abs=1e-4)


def test_an_instruments_own_pan_does_not_pull_it_from_its_place():
    engine = sa.Engine(lone(1.0, pan=-0.8))
    engine.play("it", position=(1, 0, 0))
    assert pull(engine, 480)[-1] == pytest.approx(panned(1), abs=1e-4)


def power(engine, frames):
    return np.hypot(*pull(engine, frames).T) / math.sqrt(2)


@pytest.mark.parametrize("who", ["voice", "listener", "legato"])
@pytest.mark.parametrize(("start", "end"), [(100, -100), (3, -80), (-500, 2)])
@pytest.mark.parametrize("repeats", [1, 12])
def test_a_jump_is_never_louder_than_its_ends(who, start, end, repeats):
    engine = sa.Engine(lone(1.0, legato=who == "legato"))
    voice = engine.play("it", gate=math.inf, position=(start, 0, 0))
    levels = [power(engine, 4800)[-1:]]
    for _ in range(repeats):  # a game that says where things are on every frame
        if who == "voice":
            voice.move((end, 0, 0))
        elif who == "listener":
            engine.listener((start - end, 0, 0))
        else:
            engine.play("it", gate=math.inf, position=(end, 0, 0))
        levels.append(power(engine, 800))
    levels = np.concatenate([*levels, power(engine, 4800)])
    assert levels.max() < 1.01 / min(abs(start), abs(end))
    assert levels[-1] == pytest.approx(1 / abs(end), rel=1e-3)


def test_a_move_with_a_fade_does_pass_the_listener():
    engine = sa.Engine(lone(1.0))
    engine.play("it", gate=math.inf, position=(100, 0, 0)).move((-100, 0, 0), fade=0.5)
    levels = power(engine, RATE // 2)
    assert (levels[1000], levels.max()) == pytest.approx((0.011, 1), rel=0.05)


@pytest.mark.parametrize("sound", ["it", "whole"])
def test_a_sound_that_is_placed_as_it_begins_is_there_from_its_first_sample(sound):
    preset = lone(1.0).replace(use={"whole": lone(1.0).replace(master={"gain": 1})})
    early, late = sa.Engine(preset), sa.Engine(preset)
    early.listener((1000, 0, 0), (1, 0, 0))
    early.play(sound, position=(1000, 0, 40))
    late.play(sound).move((1000, 0, 40))
    late.listener((1000, 0, 0), (1, 0, 0))
    np.testing.assert_allclose(pull(late, 4800), pull(early, 4800), atol=1e-6)


def test_a_sound_with_no_place_sets_out_from_the_listener():
    engine = sa.Engine(lone(1.0))
    engine.listener((1000, 0, 0))
    engine.play("it", gate=math.inf).move((1000, 0, -1), at=0.1)
    assert power(engine, RATE // 4) == pytest.approx(1, abs=1e-3)
