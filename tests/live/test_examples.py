"""The example games, without a screen."""

import runpy

import numpy as np
import pytest
from live_recordings import stretches
from live_tools import Running, wait_for
from support import EXAMPLES, RATE

import synthaudio as sa

pygame = pytest.importorskip("pygame")


def test_a_walk_down_the_corridor_sets_off_every_scene_and_sound(card, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    hunted = runpy.run_path(str(EXAMPLES / "hunted.py"))
    with sa.Player(hunted["PRESET"], record=True) as player:
        game = hunted["Game"](player)

        def until(done, heading=0):
            wait_for(lambda: game.update(0.05, pygame.Vector2(heading, 0)) or done())

        until(lambda: game.you.place.x > 9, heading=1)
        game.press(pygame.K_SPACE)
        until(lambda: game.mood == "chase")
        game.press(pygame.K_SPACE)
        until(lambda: game.mood == "patrol")
        game.you.place.x = 39
        pygame.display.init()
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_3))
        pygame.time.set_timer(pygame.QUIT, 300, loops=1)
        hunted["run"](game)
        pygame.quit()
        until(lambda: game.floor == 3 and not game.riding)
        arrived = player.clock.seconds
        wait_for(lambda: player.clock.seconds > arrived + 0.3)

    timeline = [entry.given for entry in player.take().timeline]
    plays = [entry for entry in timeline if "play" in entry]
    sounds = [play for play in plays if play["play"] != "footstep"]
    names = ["door_creak", "door_latch", "elevator_motion", "elevator_door"]
    assert [play["play"] for play in sounds] == names
    assert sounds[2]["params"] == {"floors": 2}
    assert [entry["scene"] for entry in timeline if "scene" in entry] == [
        "chase",
        "search",
        "patrol",
    ]
    assert len({play["position"] for play in plays if play["params"] == {"weight": 1}}) > 10
    assert abs(card.recording()).max() > 0.05


def test_a_games_own_mixer_plays_what_the_engine_renders(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", str(tmp_path / "out.raw"))
    with Running(EXAMPLES / "own_mixer.py") as example:
        assert example.status() == 0, example.said
    heard = np.fromfile(tmp_path / "out.raw", np.float32).reshape(-1, 2)
    heard = np.concatenate([heard[start:end] for start, end in stretches(heard)])
    expected = sa.Engine("necromancer", scene="battle").render(RATE // 2)  # until the first step
    expected = expected[stretches(expected)[0][0] :]
    np.testing.assert_allclose(heard[: len(expected)], expected, atol=1e-4)
    assert len(heard) > 3 * RATE
