"""Whatever happens to the device or to either process, the game is told and goes on."""

import math
import sys
import time

import psutil
import pytest
from live_tools import Running, wait_for
from support import ROOT, command

import synthaudio as sa
from synthaudio.live.outbox import ROOM


def audio_process(parent=None):
    (child,) = [
        c for c in psutil.Process(parent).children() if "synthaudio" in str(c.cmdline()[3:4])
    ]
    return child


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def assert_told(player, cause):
    wait_for(lambda: cause in str(player.error))
    assert any(event.kind == "fault" and cause in event.name for event in player.events())
    player.play("blip").release()


def test_without_portaudio_it_says_what_to_install(tmp_path, monkeypatch, game):
    (tmp_path / "sitecustomize.py").write_text(
        "import ctypes.util\nctypes.util.find_library = lambda name: None"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for arguments in (["devices"], ["play", game]):
        result = command(*arguments)
        assert result.returncode == 2
        assert "apt install libportaudio2" in result.stderr and result.stderr.count("\n") == 1


def test_a_lost_device_is_reported_and_reopening_restores_the_settings(plug_in, game):
    first = plug_in()
    with sa.Player(game, record=True) as player:
        player.set("pitch", 500, fade=3)
        player.tempo(90)
        first.unplug()
        assert_told(player, "device has")
        player.scene("wild", at="bar")
        with pytest.raises(sa.DeviceError, match="no stereo output device; connect one"):
            player.reopen()

        plug_in()
        player.reopen()
        wait_for(player.peak)
        assert (player.error, player.clock.scene, player.clock.tempo) == (None, "wild", 90)
        (knob,) = [entry for entry in player.take().timeline if "set" in entry.given]
        assert (knob.at, knob.value, knob.fade) == (0, 500, 0)


def test_a_frozen_device_is_reported_may_thaw_and_cannot_hang_close(card, game):
    player = sa.Player(game)
    child = audio_process()
    card.freeze()
    assert_told(player, "stopped taking sound")
    card.freeze(False)
    wait_for(lambda: player.error is None)
    card.freeze()
    assert_told(player, "stopped taking sound")
    player.close()
    assert is_gone(child)


def test_a_dead_audio_process_is_reported_and_replaced(card, game):
    with sa.Player(game) as player:
        audio_process().kill()
        assert_told(player, "the audio process died with status -9")
        player.reopen()
        wait_for(player.peak)


@pytest.mark.parametrize("ending", ["exits", "is killed", "is killed while the device is frozen"])
def test_the_audio_process_goes_with_the_game(card, game, ending):
    script = f"import synthaudio as sa; sa.Player({str(game)!r}); print('playing'); input()"
    with Running("-c", script) as running:
        running.line_with("playing")
        child = audio_process(running.process.pid)
        if "frozen" in ending:
            card.freeze()
        if ending == "exits":
            print(file=running.process.stdin, flush=True)
            assert running.status() == 0
        running.process.kill()
        wait_for(lambda: is_gone(child))


def test_a_frozen_device_cannot_hang_the_exit_of_a_game_that_is_not_isolated(card, game):
    script = f"""
import time, synthaudio as sa
player = sa.Player({str(game)!r}, isolated=False)
print("playing")
while not player.error:
    time.sleep(0.01)
"""
    with Running("-c", script) as running:
        running.line_with("playing")
        card.freeze()
        assert running.status() == 0


def test_without_isolation_a_lost_device_and_a_crash_are_reported_and_mended(card, game):
    script = f"""
import os, pathlib, sys, synthaudio as sa
sys.path.append({str(ROOT / "tests")!r})
from live_tools import Card, wait_for
from synthaudio.live.deck import Deck

player = sa.Player({str(game)!r}, isolated=False)
print("playing")
print(wait_for(lambda: player.error))
other = Card(pathlib.Path({str(game.parent)!r}))
os.environ.update(other.environment)
player.reopen()
print("back", wait_for(player.peak))
Deck.render = lambda *_: 1 / 0
print(wait_for(lambda: player.error))
player.close()
other.close()
"""
    with Running("-c", script) as running:
        running.line_with("playing")
        card.unplug()
        for text in ("the output device has", "back", "engine failed: ZeroDivisionError"):
            running.line_with(text)
        assert running.status() == 0


def test_a_frozen_program_is_not_started_a_second_time(card, game):
    script = f"""
import sys, synthaudio as sa
sys.frozen, sys.executable = True, "the-game-itself"
sa.Player({str(game)!r}).close()
"""
    with Running("-c", script) as running:
        assert running.status() == 0, running.said


def test_an_interpreter_that_cannot_start_is_explained(monkeypatch, game):
    monkeypatch.setattr(sys, "executable", str(game.with_name("missing")))
    with pytest.raises(sa.DeviceError, match="isolated=False"):
        sa.Player(game)


def test_a_voice_that_turns_to_nan_is_reported_and_the_rest_plays_on(card):
    instruments = {"good": {"nodes": {"out": 0.25}}, "bad": {"nodes": {"out": "sqrt(-time)"}}}
    with sa.Player(sa.Preset(instruments=instruments)) as player:
        player.play("good", gate=math.inf)
        player.play("bad")
        (fault,) = wait_for(lambda: [e for e in player.events() if e.kind == "fault"])
        assert "instruments.bad" in fault.name and "NaN" in fault.name
        player.peak()
        assert wait_for(player.peak) == 0.25 and player.error is None


def test_a_flood_loses_plays_but_no_release_or_scene(card, game):
    with sa.Player(game, record=True) as player:
        held, child = player.play("hum", gate=math.inf), audio_process()
        child.suspend()  # so that nothing is taken, however slow this machine
        for step in range(6 * ROOM):
            player.play("blip", gate=0).release()
            held.move((step, 0, 0))
        held.release()
        player.scene("wild")
        assert len(player._link._outbox) < 2 * ROOM
        assert any("too fast" in event.name for event in player.events())
        child.resume()
        wait_for(lambda: player.clock.scene == "wild")
        time.sleep(0.05)
    *_, moved, released, entered = player.take().timeline
    assert (moved.position[0], released.release, entered.scene) == (
        6 * ROOM - 1,
        moved.move,
        "wild",
    )
