"""`play --midi-in`: keys and the pedal, the choice of a port, and the whole way to the card."""

import os
import random
import sys
import time

import mido
import numpy as np
import pytest
from live_tools import CardlessAudition, Running, pitch_of, wait_for
from support import RATE, ROOT, command

import synthaudio as sa
from synthaudio.io.midi.keyboard import Keyboard, find_port

# Each voice gives a steady level that tells its key and velocity.
LEVELS = """
[instruments.keys]
tail = 0
nodes.out = "(note + 69) / {} * velocity"

[instruments.drum]
oneshot = true
gate = 0.3
tail = 0
nodes.out = "0.5 * velocity"
"""


def on(key, velocity=127, channel=0):
    return mido.Message("note_on", note=key, velocity=velocity, channel=channel)


def off(key, channel=0):
    return mido.Message("note_off", note=key, channel=channel)


def control(number, value=0, channel=0):
    return mido.Message("control_change", control=number, value=value, channel=channel)


class Rig:
    """A keyboard on an audition that has no card."""

    def __init__(self, folder, instrument=""):
        self.file = folder / "levels.toml"
        self.file.write_text(LEVELS.format(1000))
        self.audition = CardlessAudition(self.file, instrument=instrument)
        self.keyboard = Keyboard(self.audition.strike)

    def after(self, *messages):
        """The sum of the keys that sound 0.1 s after these, each times its velocity."""
        for message in messages:
            self.keyboard.receive(message)
        return round(1000 * float(self.audition.render(RATE // 10)[-1, 0]), 2)


@pytest.fixture
def rig(tmp_path):
    return Rig(tmp_path)


def test_it_waits_in_silence_and_keys_sound_while_they_are_down(rig):
    assert not rig.audition.render(2 * RATE).any() and not rig.audition.finished
    assert rig.after(on(60)) == 60
    assert rig.after(on(64, 32)) == round(60 + 64 * 32 / 127, 2)
    assert rig.after(on(64, 0)) == 60
    assert rig.after(off(61), off(60, channel=1), mido.Message("clock"), control(1, 99)) == 60
    assert rig.after(off(60)) == 0


def test_the_pedal_holds_its_own_channel(rig):
    assert rig.after(on(60), on(10, channel=1), control(64, 64)) == 70
    assert rig.after(on(60, 0), off(10, channel=1), on(20)) == 80
    assert rig.after(control(64, 63)) == 20


def test_a_repeated_key_has_one_voice(rig):
    assert rig.after(on(60)) == rig.after(on(60)) == 60
    assert rig.after(control(64, 127), off(60), on(60)) == 60
    assert rig.after(control(64, 0)) == 60
    assert rig.after(off(60)) == 0


@pytest.mark.parametrize(
    ("message", "at_once", "after_pedal"),
    [
        (control(123), 90, 0),
        (control(126), 90, 0),
        (control(120), 0, 0),
        (control(121), 30, 30),
        (mido.Message("reset"), 0, 0),
    ],
)
def test_the_ways_to_stop_every_note(rig, message, at_once, after_pedal):
    assert rig.after(control(64, 127), on(60), off(60), on(30)) == 90
    assert (rig.after(message), rig.after(control(64, 0))) == (at_once, after_pedal)


@pytest.mark.slow
def test_random_playing_sounds_each_key_from_its_press_until_key_and_pedal_are_both_up(rig):
    chance, history = random.Random(6), []
    for _ in range(300):
        key = chance.choice([1, 2, 4, 8])
        history.append(chance.choice([on(key), off(key), control(64, chance.choice([0, 127]))]))
        expected = 0
        for key in (1, 2, 4, 8):
            down = pedal = sounds = False
            for message in history:
                pedal = message.value > 0 if message.is_cc() else pedal
                down = message == on(key) or (down and message != off(key))
                sounds = down or (sounds and pedal)
            expected += key * sounds
        assert rig.after(history[-1]) == expected


def test_a_oneshot_keeps_its_own_gate(tmp_path):
    rig = Rig(tmp_path, "drum")
    assert [rig.after(on(36)), rig.after(off(36)), rig.after(), rig.after()] == [500, 500, 500, 0]
    assert [rig.after(on(36)), rig.after(), rig.after(), rig.after()] == [500, 500, 500, 0]


def test_a_key_from_before_a_save_lets_go_of_no_later_note(rig):
    rig.after(on(60))
    rig.file.write_text(LEVELS.format(500))
    wait_for(rig.audition.reload_if_saved)
    assert rig.after(on(10)) == rig.after(off(60)) == 20


def test_a_save_that_loses_the_instrument_leaves_the_old_one_playing(tmp_path):
    rig = Rig(tmp_path, "keys")
    rig.after(on(60))
    rig.file.write_text(LEVELS.format(500).replace("keys", "kees"))
    with pytest.raises(sa.PresetError, match=r'levels\.toml: unknown instrument "keys"'):
        wait_for(rig.audition.reload_if_saved)
    assert rig.after(off(60), on(10)) == 10


@pytest.fixture
def ports(monkeypatch):
    """Gives mido the ports of `midi_port`, here and in the programs that are started."""
    monkeypatch.setenv("MIDO_BACKEND", "midi_port")
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"), prepend=os.pathsep)
    monkeypatch.setattr(mido, "get_input_names", mido.Backend().get_input_names)


def test_a_port_is_found_by_part_of_its_name(ports, monkeypatch):
    assert find_port("") == find_port("piano") == "Stage Piano 20:0"
    with pytest.raises(sa.DeviceError, match=r'several .* "Stage Piano 20:0", "Stage Pads 24:0"$'):
        find_port("stage")
    monkeypatch.setattr("midi_port.NAMES", [])
    with pytest.raises(sa.DeviceError, match="there is no MIDI input"):
        find_port("")


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "rtmidi", None)
    monkeypatch.delitem(sys.modules, "mido.backends.rtmidi", raising=False)
    backend = mido.Backend("mido.backends.rtmidi")
    monkeypatch.setattr(mido, "get_input_names", backend.get_input_names)
    with pytest.raises(sa.DeviceError, match=r'pip install "synthaudio\[midi\]"'):
        find_port("")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--midi-in", "moog"], 'called "moog"; choose from "Midi Through 14:0", "Stage Piano'),
        (["--midi-in", "pads"], 'cannot open the MIDI input "Stage Pads 24:0": the port is busy'),
        (["--midi-in", "--instrument", "orgen"], 'unknown instrument "orgen"; did you mean'),
        (["--instrument", "organ"], "needs --midi-in"),
    ],
)
def test_mistakes_on_the_command_line(card, ports, flags, complaint):
    done = command("play", "organ", *flags)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and complaint in done.stderr


def test_a_port_plays_on_the_card(card, ports, tmp_path):
    (path := tmp_path / "sine.toml").write_text(
        'instruments.it = { tail = 0, nodes = { t = { type = "sine" }, out = "t * velocity / 2" } }'
    )
    with Running("-m", "synthaudio", "play", path, "--midi-in", "--latency", 0.1) as play:
        play.line_with("listening to Stage Piano 20:0")
        for message in (on(81, 64), off(81)):
            print(message, file=play.process.stdin, flush=True)
            time.sleep(0.7)
        assert play.process.poll() is None
    heard = card.recording()
    first, last = np.flatnonzero(heard[:, 0])[[0, -1]]
    assert pitch_of(heard[first:last]) == pytest.approx(880, abs=2)
    assert abs(heard).max() == pytest.approx(32 / 127, rel=0.01)
    assert len(heard) - last > RATE // 4, "the note ended before the program did"
