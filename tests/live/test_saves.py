"""A player's states and seeks, and takes of all the commands of adaptive music."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from adaptive_tools import ADAPTIVE, Adapter
from live_tools import DELAY, Cardless, in_own_process, wait_for
from support import RATE, difference_db

import synthaudio as sa

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_renders_to(heard, take):
    frames = len(heard) - DELAY
    assert abs(heard).max() > 0.01
    assert difference_db(heard[DELAY:], sa.render(take, rate=RATE)[:frames]) < -100


@pytest.mark.parametrize("seed", [0, 1, 2, 7])
@pytest.mark.sweep(3)
def test_a_take_of_random_commands_renders_to_what_was_heard(seed):
    draw, voices, states, heard = Adapter(seed), [], [], []
    preset = draw.music(loops=seed == 1).replace(master={"gain": 0.1})
    with Cardless(preset, record=True) as player:
        for _ in range(30):
            draw.meddle(player, voices, states) if seed % 4 else draw.steer(player)
            heard.append(player.render(draw.pick(256, 1000, 20_000)))
        assert_renders_to(np.concatenate(heard), player.take())


def test_a_saved_take_holds_restores_bridges_and_seeks(tmp_path):
    other = sa.Engine(ADAPTIVE)
    other.render(70_000)
    other.scene("boss")
    with Cardless(ADAPTIVE, record=True) as player:
        player.restore(other.state())
        heard = [player.render(RATE // 2)]
        player.scene("calm")  # in place of the scene that the state was waiting for
        heard.append(player.render(RATE))
        player.seek("150:2")
        player.scene("boss")
        player.play("band", gate=1, follow=["tempo", "key"], at="beat").scene("loud", at="beat")
        heard.append(player.render(3 * RATE))
        player.save_take(tmp_path / "take.toml")
    assert "[[requests]]" in (tmp_path / "take.toml").read_text("utf-8")
    assert_renders_to(np.concatenate(heard), tmp_path / "take.toml")


def test_a_long_seek_is_spread_over_blocks_and_undoes_nothing_that_follows_it():
    with Cardless(ADAPTIVE) as player:
        player.render(256)
        player.seek("500:1")
        player.render(256)
        player.set("danger", 1)
        player.scene("fill", at="now")
        player.render(256)
        assert player.clock.bar == 1
        player.render(RATE // 2)
        assert (player.clock.bar, player.clock.scene) == (500, "fill")
        assert player.state()["params"]["danger"] == 1


def test_a_state_is_there_when_paused_closed_and_reopened():
    with Cardless(ADAPTIVE) as player:
        player.render(RATE)
        player.pause()
        player.render(RATE)
        player.set("danger", 0.5)
        player.scene("boss", at="now")
        saved = player.state()
        assert (saved["params"]["danger"], saved["scene"]) == (0.5, "boss")
        player.render(RATE)
        player.close()
        assert player.state() == saved
        player.reopen()
        assert {key: player.state()[key] for key in ("params", "scene", "faders", "tempo")} == {
            key: saved[key] for key in ("params", "scene", "faders", "tempo")
        }
        player.set("danger", 0)
        player.close()
        player.restore(saved)
        player.reopen()
        assert player.state()["params"]["danger"] == 0.5


@in_own_process
def test_threads_get_whole_states_from_a_card_that_plays_or_is_frozen(card):
    with sa.Player(ADAPTIVE) as player, ThreadPoolExecutor(4) as threads:
        states = list(threads.map(lambda _: player.state(), range(60)))
        assert len({state["position"] for state in states}) > 1
        assert {len(state["tracks"]) for state in states} == {4}
        card.freeze()
        wait_for(lambda: player.error)
        player.set("danger", 1)
        assert player.state()["params"]["danger"] == 1
        card.freeze(False)


def test_load_is_still_a_number():
    with Cardless(ADAPTIVE) as player:
        player.render(RATE)
        load = player.load
    assert 0 < load < 100 and isinstance(load, float) and f"{load:.0%}".endswith("%")
    assert json.loads(json.dumps(load)) == pickle.loads(pickle.dumps(load)) == load + 0
