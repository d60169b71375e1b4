"""Whatever happens to the device or to the sound, the game is told and goes on."""

import ctypes
import math

import pytest
from live_tools import Running, in_own_process, wait_for
from support import command

import synthaudio as sa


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


@in_own_process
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


@in_own_process
def test_a_frozen_device_is_reported_may_thaw_and_cannot_hang_close(card, game):
    player = sa.Player(game)
    card.freeze()
    assert_told(player, "stopped taking sound")
    card.freeze(False)
    wait_for(lambda: player.error is None)
    card.freeze()
    assert_told(player, "stopped taking sound")
    player.scene("wild")
    player.close()
    card.freeze(False)
    player.reopen()
    wait_for(lambda: player.clock.scene == "wild")
    player.close()


@pytest.mark.parametrize("thaws", [False, True])
def test_a_frozen_device_cannot_hang_or_crash_the_exit_of_a_game(card, game, thaws):
    script = f"""
import atexit, time, synthaudio as sa
atexit.register(input, "closed\\n")  # the first to be registered is the last to run
player = sa.Player({str(game)!r})
print("playing")
while not player.error:
    time.sleep(0.01)
"""
    with Running("-c", script) as running:
        running.line_with("playing")
        card.freeze()
        running.line_with("closed")
        card.freeze(not thaws)
        print(file=running.process.stdin, flush=True)
        assert running.status() == 0, running.said


@in_own_process
def test_a_fault_in_the_callback_is_reported_and_reopening_mends_it(card, game):
    with sa.Player(game) as player:
        player.scene("wild")
        wait_for(lambda: player.clock.scene == "wild")
        # No input is known to cause one, so spoil the rate, by which every block divides.
        word, _ = player._output._members.kind.fields["_rate"]
        ctypes.c_int64.from_address(player._output.address + 8 * word).value = 0
        assert_told(player, "the audio engine failed")
        player.reopen()
        wait_for(player.peak)
        assert (player.error, player.clock.scene) == (None, "wild")


def test_a_voice_that_turns_to_nan_is_reported_and_the_rest_plays_on(card):
    instruments = {"good": {"nodes": {"out": 0.25}}, "bad": {"nodes": {"out": "sqrt(-time)"}}}
    with sa.Player(sa.Preset(instruments=instruments)) as player:
        player.play("good", gate=math.inf)
        player.play("bad")
        (fault,) = wait_for(lambda: [e for e in player.events() if e.kind == "fault"])
        assert "instruments.bad" in fault.name and "NaN" in fault.name
        player.peak()
        assert wait_for(player.peak) == 0.25 and player.error is None
