"""The example games, without a screen."""

import runpy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from live_recordings import stretches
from live_tools import DELAY, Cardless, Running
from support import EXAMPLES, RATE, difference_db

import synthaudio as sa

pygame = pytest.importorskip("pygame")


class Walkthrough:
    """The example game, on a player that makes its sound in step with the game's frames."""

    def __init__(self, folder):
        self.program = runpy.run_path(str(EXAMPLES / "hunted" / "hunted.py"))
        self.player = Cardless(self.program["PRESET"], record=True)
        self.game, self.blocks = self.program["Game"](self.player, folder / "save.json"), []

    def play(self, seconds, heading=0):
        for _ in range(round(seconds * 20)):
            self.game.update(0.05, pygame.Vector2(heading, 0))
            self.blocks.append(self.player.render(RATE // 20))
        return np.concatenate(self.blocks[-round(seconds * 20) :])

    def until(self, done, heading=0):
        assert any(self.play(0.05, heading) is None or done() for _ in range(1200))

    def press(self, *keys):
        for key in keys:
            self.game.press(getattr(pygame, f"K_{key}"))

    def scene(self):
        return self.player.clock.scene

    def save(self):
        """A state is answered by the card's thread, which this test must stand in for."""
        with ThreadPoolExecutor() as pool:
            saving = pool.submit(self.press, "F5")
            while not saving.done():
                self.blocks.append(self.player.render(1))
            return saving.result()


@pytest.mark.slow
def test_a_walk_to_the_roof_uses_the_whole_mixer_and_its_take_is_what_was_heard(tmp_path):
    walk = Walkthrough(tmp_path)
    game = walk.game
    walk.until(lambda: game.you.place.x > 9, heading=1)
    walk.press("SPACE")
    walk.until(lambda: walk.scene() == "chase")
    walk.press("SPACE", "TAB")
    walk.play(1)
    walk.press("TAB")
    walk.until(lambda: walk.scene() == "patrol")
    walk.save()
    saved = walk.player.clock

    walk.press("ESCAPE", "DOWN", *["LEFT"] * 10)
    assert abs(walk.play(3)[-RATE:]).max() > 0.01  # the music goes on
    walk.press("UP", *["LEFT"] * 10)
    assert not walk.play(0.5)[-RATE // 4 :].any()
    walk.press(*["RIGHT"] * 7, "DOWN", *["RIGHT"] * 7, "ESCAPE")

    game.you.place.x = 39
    walk.press("9")
    walk.until(lambda: walk.scene() == "roll")
    walk.until(lambda: walk.scene() == "boss")
    assert (game.level.name, walk.player.clock.tempo, walk.player.clock.beat) == ("roof", 160, 1)
    walk.until(lambda: game.you.place.x == 2)
    walk.play(1)
    walk.press("F9")
    walk.play(0.05)
    now = walk.player.clock
    assert (game.level.name, now.scene, now.tempo) == ("offices", "patrol", saved.tempo)
    assert abs(4 * (now.bar - saved.bar) + now.beat + now.phase - saved.beat - saved.phase) < 0.1
    walk.play(2)

    walk.player.save_take(tmp_path / "take.toml")
    take, heard = sa.load(tmp_path / "take.toml"), np.concatenate(walk.blocks)[DELAY:]
    played = {entry.given.get("play") for entry in take.requests}
    assert played >= {"sting", "roof.air", "offices.air", "elevator_door", "door_latch", "click"}
    assert {entry.verb for entry in take.requests} >= {"occlude", "speed", "pause", "unload"}
    rendered = sa.render(take)[: len(heard)]
    assert abs(rendered).max() < 0.95  # or the safety limiter would tell them apart
    assert difference_db(rendered, heard) < -80


def test_the_game_runs_in_a_window_on_the_sound_card(card, monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    hunted = runpy.run_path(str(EXAMPLES / "hunted" / "hunted.py"))
    with sa.Player(hunted["PRESET"]) as player:
        game = hunted["Game"](player, tmp_path / "save.json")
        pygame.display.init()
        for key in pygame.K_F5, pygame.K_ESCAPE:
            pygame.event.post(pygame.Event(pygame.KEYDOWN, key=key))
        pygame.time.set_timer(pygame.QUIT, 1000, loops=1)
        hunted["run"](game)
        pygame.quit()
    assert game.paused and (tmp_path / "save.json").exists()
    assert abs(card.recording()).max() > 0.01


@pytest.mark.slow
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
