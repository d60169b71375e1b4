"""A play's own params reach its instrument's effects if it begins while nothing else sounds."""

import random

import numpy as np
import pytest
from support import RATE, difference_db, lone, pull

import synthaudio as sa

# The bus is 1 for each voice, so the output shows the effect's param.
SCALE = sa.Module({"out": "input * by"}, inputs={"input": 0, "by": 1})
METER = lone(1, params={"level": 0.1}, gate=0.1, effects=[SCALE(by="level")])


def levels(timeline, *times):
    audio = sa.render(METER.replace(timeline=timeline))[:, 0]
    return [round(float(audio[round(time * RATE)]), 4) for time in times]


def play(at, level=None, **more):
    return {"at": at, "play": "it", "params": {} if level is None else {"level": level}, **more}


def test_it_is_as_if_the_param_were_set_for_the_whole_render():
    effects = [sa.Lowpass(freq="cutoff"), sa.Reverb(0.2, wet="cutoff / 1000")]
    preset = lone(sa.Saw() * 0.2, params={"cutoff": 4000}, effects=effects)
    own = preset.replace(timeline=[{"at": 0, "play": "it", "params": {"cutoff": 300}}])
    assert difference_db(sa.render(own), sa.render(preset, params={"cutoff": 300})) < -110


def test_each_lone_play_has_its_own_and_one_without_goes_back_to_the_presets():
    timeline = [play(0, 0.5), play(0.2, 0.7), {"at": 0.25, "set": "level", "value": 0.2}, play(0.4)]
    assert levels(timeline, 0, 0.2, 0.28, 0.4) == [0.5, 0.7, 0.7, 0.2]


def test_a_play_that_joins_another_changes_nothing():
    assert levels([play(0, 0.3), play(0.05, 0.9)], 0.04, 0.08, 0.12) == [0.3, 0.6, 0.3]
    assert levels([play(0, 0.3), play(0, 0.9)], 0.04) == [0.2]


def test_setting_the_lone_voices_param_reaches_them_too():
    timeline = [play(0, voice="v"), {"at": 0.02, "set": "level", "value": 0.8, "voice": "v"}]
    assert levels(timeline, 0.01, 0.05) == [0.1, 0.8]


def test_the_echo_of_an_earlier_play_does_not_click():
    preset = lone(1, params={"level": 0}, gate=0.1, effects=[sa.Echo(0.15, dry=0, wet="level")])
    audio = sa.render(preset.replace(timeline=[play(0, 0.1), play(0.2, 0.9)]))[9000:11_000, 0]
    assert (audio[0], audio[-1]) == pytest.approx((0.1, 0.9))
    assert abs(np.diff(audio)).max() < 0.004


def test_who_is_alone_does_not_depend_on_the_blocks():
    dice = random.Random(5)
    times = np.cumsum([dice.uniform(0.095, 0.107) for _ in range(20)]).tolist()
    preset = METER.replace(timeline=[play(at, dice.random()) for at in times])
    small = pull(sa.Engine(preset), 2 * RATE, lambda: dice.randint(1, 200))
    assert difference_db(small, pull(sa.Engine(preset), 2 * RATE, 4096)) < -110
