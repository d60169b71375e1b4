"""Commands that come faster than they are taken, or while the clock stands still."""

import math

import pytest
from live_tools import Cardless
from support import RATE, lone

from synthaudio.runtime.live.output import ROOM


def faults(player):
    return [event.name for event in player.all_events() if event.kind == "fault"]


@pytest.mark.slow
def test_a_flood_loses_plays_but_no_release_scene_or_volume():
    preset = lone(2**-10, params={"x": 0}).replace(scenes={"end": {}})
    player = Cardless(preset, record=True)
    held = player.play("it", gate=math.inf)
    player.render(256)
    for step in range(3 * ROOM + 1):
        player.play("it", gate=math.inf, params={"x": 1}).release()
        held.move((step, 0, 0))
        player.set("x", step)
        player.volume(1)
    held.release()
    player.scene("end")
    player.volume(0.5)
    assert "too fast" in faults(player)[0]

    assert not player.render(RATE)[-1].any() and player.clock.scene == "end"
    assert 100 < sum("play" in entry.given for entry in player.take().timeline) < ROOM
    player.play("it")
    assert player.render(1024)[-1, 0] == 2**-11


def test_a_flood_is_spread_over_blocks(game):
    player = Cardless(game, record=True)
    for _ in range(ROOM):
        player.mark("flood")
    player.render(RATE // 2, block=64)
    times = [entry.at for entry in player.take().timeline if "mark" in entry.given]
    assert len(times) == ROOM and times.count(0) == 128


@pytest.mark.parametrize("repeats_its_scene", [False, True])
def test_a_paused_game_that_goes_on_sending_leaves_no_backlog(game, repeats_its_scene):
    player = Cardless(game, record=True)
    held = player.play("hum", gate=math.inf)
    player.render(1024)
    player.pause()
    player.render(1024)
    for step in range(1, 2000):
        player.listener((step, 0, 0))
        held.move((0, 0, step))
        player.fader("high", 1 / step)
        if repeats_its_scene:
            player.scene("wild")
        if step % 64 == 0:
            player.render(256)
    player.resume()
    player.play("blip")
    player.render(256)

    *settings, played = (entry.given for entry in player.take().timeline[2:])
    assert played["play"] == "blip" and not faults(player)
    assert len(settings) == (7 if repeats_its_scene else 3)
    listener, move, fader = settings[-3:]
    assert (listener["listener"][0], move["position"][2], fader["value"]) == (step, step, 1 / step)


def test_while_paused_scenes_and_faders_keep_their_order():
    scenes = {"loud": {"layers": {"main": 1}}, "soft": {"layers": {"main": 0.5}}}
    player = Cardless(lone(0.5).replace(scenes=scenes))
    player.play("it", gate=math.inf)
    for commands, level in [
        ([0.1, "soft", 0.2], 0.1),
        (["loud", "soft", "loud"], 0.5),
        (["soft", 0.2, "soft"], 0.1),
        ([0.4, "loud", 0.2, "soft"], 0.25),
    ]:
        player.pause()
        player.render(1024)
        for each in commands:
            player.scene(each) if isinstance(each, str) else player.fader("main", each)
        player.render(256)
        player.resume()
        assert player.render(1024)[-1, 0] == pytest.approx(level)
