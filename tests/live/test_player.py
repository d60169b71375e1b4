"""A player on a real, clocked device."""

import math
import time

import numpy as np
import psutil
import pytest
from live_recordings import match
from live_tools import Running, wait_for
from support import RATE, cuts_a_voice, lone, peak_db

import synthaudio as sa


def play_for(player, seconds):
    until = player.clock.seconds + seconds
    wait_for(lambda: player.clock.seconds >= until)


@cuts_a_voice
def test_the_recording_equals_the_render_of_the_saved_take(card, game, tmp_path):
    with sa.Player(game, seed=9, params={"pitch": 300}, record=True, latency=0.1) as player:
        held = player.play("hum", gate=math.inf, position=(-3, 0, -1))
        player.scene("wild", at="beat", fade=0.2)
        for step in range(15):
            player.play("blip", note=step, pan=step / 20)
            held.move((step - 7, 0, 2))
            player.listener((0, 0, step / 10), (math.sin(step), 0, -math.cos(step)))
            player.set("pitch", 300 + 10 * step, fade=0.05)
            play_for(player, 0.08)
        held.release()
        player.tempo(200, at="beat")
        play_for(player, 0.4)
    player.save_take(tmp_path / "take.toml")

    found = match(card.recording(), sa.render(tmp_path / "take.toml"))
    assert found.difference_db < -80
    assert found.seconds > 1


def test_the_clock_and_events_wait_until_the_sound_is_heard(card, game):
    with sa.Player(game, latency=0.4, record=True) as player:
        play_for(player, 0.6)
        assert player.latency == pytest.approx(0.4, abs=0.05)
        made, heard = player.take().duration, player.clock.seconds
        assert made - heard > 0.1

        player.events()
        player.scene("wild", at="bar")
        events = []
        while not any(event.name == "roar" for event in events):
            events += wait_for(player.events)
            assert events[-1].seconds <= player.clock.seconds
        scene, roar = (event for event in events if event.kind != "beat")
        assert (scene.name, scene.beat, roar.bar, roar.beat) == ("wild", 1, scene.bar, 2)
        assert player.clock.scene == "wild"
        assert 0 < player.load < 1 and player.peak() > 0.01


def test_a_stall_is_counted_as_an_underrun_and_not_blamed_on_the_device(card, game):
    script = f"""
import time, synthaudio as sa
with sa.Player({str(game)!r}, latency=0.05) as player:
    time.sleep(0.3)
    before = player.underruns
    while player.underruns == before:
        input("playing\\n")
        time.sleep(0.5)
    print("faults", [event.name for event in player.events() if event.kind == "fault"])
"""
    with Running("-c", script) as running:
        stalls = 0
        while not (line := running.line_with("")).startswith("faults"):
            if line == "playing":
                assert (stalls := stalls + 1) <= 8, "a driver misses some, but not so many"
                psutil.Process(running.process.pid).suspend()  # as Ctrl-Z does
                time.sleep(1)
                psutil.Process(running.process.pid).resume()
                print(file=running.process.stdin, flush=True)
        assert line == "faults []" and stalls


def test_pause_volume_and_the_limiter(card):
    with sa.Player(lone("0.25 * velocity"), latency=0.1) as player:
        player.play("it", gate=math.inf)
        play_for(player, 0.3)
        player.volume(0.5)
        play_for(player, 0.4)
        player.pause()
        wait_for(lambda: time.sleep(0.15) or not player.peak())
        stood = player.clock
        time.sleep(0.2)
        assert player.clock == stood
        player.volume(16)
        player.resume()
        play_for(player, 0.4)
    heard = card.recording()[:, 0]

    for level in (0.25, 0.125, 10 ** (-0.3 / 20)):
        assert np.isclose(heard, level, atol=1e-4).sum() > RATE / 10
    assert peak_db(heard) < -0.29
    # Volume and pause are straight lines of 5 ms, so they pass through the levels between.
    assert ((heard > 0.13) & (heard < 0.245)).sum() > 200
    assert ((heard > 0.005) & (heard < 0.12)).sum() > 200


def test_mistakes_raise_in_the_caller(card, game):
    with pytest.raises(sa.DeviceError, match=r'no output device "tuba"; choose from 0 \(default'):
        sa.Player(game, device="tuba")
    with pytest.raises(sa.PresetError, match="latency"):
        sa.Player(game, latency=0)
    with sa.Player(game, device="DEF") as player:
        for mistake, message in [
            (lambda: player.play("blipp"), 'did you mean "blip"'),
            (lambda: player.volume(math.nan), "value"),
            (player.take, "record=True"),
        ]:
            with pytest.raises(sa.PresetError, match=message):
                mistake()
    player.play("blip").release()
    player.close()
    assert player.error is None


def test_a_command_is_heard_while_the_game_holds_the_gil(card):
    script = """
import ctypes, sys, synthaudio as sa
with sa.Player(sa.Preset(instruments={"it": {"nodes": {"out": 0.1}}}), record=True) as player:
    player.play("it")
    ctypes.PyDLL(None).sleep(2)
    player.mark("awake")
    ctypes.PyDLL(None).usleep(300_000)
    assert player.error is None and not [e for e in player.events() if e.kind == "fault"]
play, mark = player.take().timeline
print("apart", mark.at - play.at)
"""
    with Running("-c", script) as game:
        assert float(game.line_with("apart").split()[1]) > 1


def test_a_users_own_node_plays(card):
    class Halved(sa.Processor):
        def tick(self, state, input):
            return input / 2

    with sa.Player(lone(Halved(input=0.5))) as player:
        player.play("it", gate=math.inf)
        assert wait_for(player.peak) == 0.25


@pytest.mark.parametrize("isolated", [True, False])
def test_isolated_is_accepted_and_no_process_is_started(card, game, isolated):
    before = psutil.Process().children()
    with sa.Player(game, isolated=isolated) as player:
        wait_for(player.peak)
        assert psutil.Process().children() == before
        assert player.latency < 0.02


def test_a_player_that_nothing_refers_to_plays_on(card, game):
    script = f"""
import gc, time, numpy, synthaudio as sa
from synthaudio.compiler import llvm
sa.Player({str(game)!r}, latency=0.2)
llvm.forget()
gc.collect()
litter = [numpy.full(size, numpy.nan) for size in range(1, 3000)]  # over whatever has been freed
time.sleep(1.5)
"""
    with Running("-c", script) as running:
        assert running.status() == 0, running.said
    found = match(card.recording(), sa.Engine(game).render(20 * RATE))
    assert found.difference_db < -80 and found.seconds > 1
