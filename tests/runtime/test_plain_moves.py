"""Moves take a short cut past the usual checks, which must change nothing."""

import math

import numpy as np
import pytest
from support import lone, pull

import synthaudio as sa

POINTS = [(3, 0, -1), [3.0, 0.0, -1.0], tuple(np.float64([3, 0, -1])), np.array([3.0, 0, -1])]


def heard(point, at):
    engine = sa.Engine(lone(0.5))
    voice = engine.play("it", position=(-2, 0, 0))
    pull(engine, 480)
    voice.move(point, fade=0.1, at=at)
    engine.listener(point[::-1], point, at=at)
    return pull(engine, 9600)


@pytest.mark.parametrize("point", POINTS, ids=repr)
def test_a_move_for_now_is_the_same_as_one_for_this_very_time(point):
    assert np.ptp(now := heard(point, "now")) > 0.1
    assert np.array_equal(now, heard(point, 0.01))


@pytest.mark.parametrize(
    "bad", [math.nan, math.inf, 2e9, 10**400, True, None, "up"], ids=lambda v: str(v)[:9]
)
def test_a_wrong_number_is_still_refused(bad):
    engine = sa.Engine(lone(0.5))
    voice = engine.play("it")
    for command in (voice.move, engine.listener, lambda point: engine.listener((0, 0, 0), point)):
        with pytest.raises(sa.PresetError):
            command((0.0, bad, 0))
    if bad is not None:
        with pytest.raises(sa.PresetError, match="fade"):
            voice.move((0, 0, 0), fade=bad)
