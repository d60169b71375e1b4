"""`synthaudio play` and `devices`."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
from live_recordings import match
from live_tools import Running, pitch_of, wait_for
from support import RATE, command, cuts_a_voice

import synthaudio as sa
from synthaudio.api.live.audition import Audition

BEEP = """instruments.beep.gate = 0.2
instruments.beep.nodes = {{ t = {{ type = "sine", freq = {} }}, out = "t / 4" }}
"""


def pitches(recording):
    """Of each 50 ms that is full of sound, to the nearest 100 Hz, without repeats."""
    parts = np.split(recording, range(RATE // 20, len(recording), RATE // 20))
    found = [round(pitch_of(part), -2) for part in parts if part.any(axis=1).mean() > 0.99]
    return list(dict.fromkeys(found))


def test_devices_lists_the_card(card):
    assert command("devices").stdout == "  0  default  (ALSA, default)\n"


@cuts_a_voice
def test_a_sound_plays_once_to_its_very_end(card, game):
    game.write_text(BEEP.format("'300 + 900 * time'").replace("0.2", "0.6"))
    assert command("play", game, "--latency", 0.15, "--device", 0).returncode == 0
    heard, render = card.recording(), sa.render(game, channels=2)
    assert match(heard, render).difference_db < -80
    last = np.flatnonzero(abs(heard[:, 0]) > 1e-5)[-1]
    np.testing.assert_allclose(heard[last - 99 : last + 1], render[-100:], atol=0.03)


def test_a_terminal_shows_the_level_bar_and_scene(card, game):
    ours, theirs = os.openpty()
    program = [sys.executable, "-m", "synthaudio", "play", game, "--duration", "1"]
    with subprocess.Popen(program, stderr=theirs, env={**os.environ, "TERM": "xterm"}) as play:
        os.close(theirs)
        shown = b""
        with pytest.raises(OSError), open(ours, "rb", 0) as terminal:  # that is how a pty ends
            while True:
                shown += terminal.read(4096)
    assert play.returncode == 0
    assert all(part in shown for part in (b"####", b" dB  bar 1:2", b"%  calm"))


def test_watching_replays_a_sound_and_outlives_a_mistake(card, game):
    game.write_text(BEEP.format(400))
    with Running("-m", "synthaudio", "play", game, "--watch", "--latency", 0.1) as play:
        play.line_with("watching")
        time.sleep(0.3)
        game.write_text(BEEP.format("'frek'"))
        assert "gåme.toml:2: instruments.beep" in play.line_with("error")
        game.unlink()
        play.line_with("there is no file")
        game.write_text(BEEP.format(900))
        play.line_with("reloaded")
        time.sleep(1)
    assert pitches(card.recording()) == [400, 900]


def test_watching_notices_a_missing_file_appear(card, tmp_path):
    song = tmp_path / "song.toml"
    song.write_text(BEEP.format(400))
    with Audition(str(song), latency=0.1) as audition:
        song.write_text('extends = "later.toml"')
        with pytest.raises(sa.PresetError, match="there is no file"):
            wait_for(audition.reload_if_saved)
        (tmp_path / "later.toml").write_text(BEEP.format(900))
        wait_for(audition.reload_if_saved)
        (tmp_path / "unrelated.wav").touch()
        assert not any(audition.reload_if_saved() for _ in range(3))


def test_music_keeps_its_place_when_a_file_that_it_uses_is_saved(card, tmp_path):
    song, beep = tmp_path / "song.toml", tmp_path / "beep.toml"
    song.write_text('use = ["./beep.toml"]\ntracks = [{ instrument = "beep", notes = "A4 0.01" }]')
    beep.write_text(BEEP.format(400))
    with Audition(str(song), latency=0.1) as audition:
        wait_for(lambda: audition.clock.seconds > 1)
        beep.write_text("[")
        with pytest.raises(sa.PresetError, match="not valid TOML"):
            wait_for(audition.reload_if_saved)
        beep.write_text(BEEP.format(900).replace("t / 4", "t / 2"))
        wait_for(audition.reload_if_saved)
        wait_for(lambda: audition.peak() > 0.49)
        changed = audition.clock.seconds
        assert changed > 1 and not audition.finished
        wait_for(lambda: audition.clock.seconds > changed + 0.3)
        beats = [event.seconds for event in audition.events()]
    assert beats == [n / 2 for n in range(len(beats))] and len(beats) > 2
    assert pitches(card.recording()) == [400, 900]
