"""Which device is chosen, and how the list is kept fresh."""

import gc
import os
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest
from live_tools import Card, in_own_process, wait_for

import synthaudio as sa
from synthaudio.api.live import devices


def connect(**cards):
    """Makes these the devices that ALSA knows, by name."""
    config = Path(os.environ["ALSA_CONFIG_PATH"])
    servers = {name: card.environment["PULSE_SERVER"] for name, card in cards.items()}
    lines = [f'pcm.!{name} {{ type pulse server "{at}" }}\n' for name, at in servers.items()]
    config.with_suffix(".new").write_text("".join(lines))
    config.with_suffix(".new").replace(config)  # ALSA sees a change only by inode or whole seconds


@pytest.fixture
def headset(tmp_path):
    with closing(Card(tmp_path)) as card:
        yield card


def play_a_while(player):
    wait_for(lambda: player.clock.seconds > 0.3)


@in_own_process
def test_a_device_that_is_connected_later_is_listed_and_can_be_opened(card, headset, game):
    with sa.Player(game) as player:
        assert sa.Player.devices() == ["default"]
        connect(default=card, headset=headset)
        assert sa.Player.devices() == ["default", "headset"] and player.error is None
        player.reopen("head")
        play_a_while(player)
    assert headset.recording().any()
    assert sa.Player.devices() == ["default"]


@in_own_process
def test_reopening_follows_the_default_device(card, headset, game):
    with sa.Player(game) as player:
        connect(default=headset)
        player.reopen()
        play_a_while(player)
    assert headset.recording().any()


@pytest.mark.parametrize("is_hidden", [False, True])
@in_own_process
def test_a_stream_of_the_games_own_is_never_closed(card, game, is_hidden):
    import sounddevice

    with sounddevice.OutputStream(channels=2, callback=lambda out, *_: out.fill(0)) as own:
        if is_hidden:
            gc.freeze()
        with mock.patch.object(sounddevice, "_terminate", side_effect=AssertionError):
            assert sa.Player.devices() == ["default"]
            with sa.Player(game) as player:
                player.reopen()
                play_a_while(player)
        assert own.active


@in_own_process
def test_a_stream_that_failed_to_open_does_not_keep_the_list_stale(card, headset, game):
    import sounddevice

    with pytest.raises(sounddevice.PortAudioError) as kept:
        sounddevice.OutputStream(channels=999)
    connect(default=card, headset=headset)
    sa.Player(game, device="headset").close()
    assert kept.traceback


@pytest.mark.parametrize("is_frozen", [False, True])
def test_with_no_python_to_start_the_last_scan_is_listed(card, game, monkeypatch, is_frozen):
    """A frozen game's `sys.executable` is the game itself."""
    program = game.with_name("program")
    if is_frozen:
        program.write_text(f"#!/bin/sh\nrm {program}")
        program.chmod(0o700)
        monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(program))
    with sa.Player(game):
        assert sa.Player.devices() == ["default"]
    assert program.exists() == is_frozen


class Windows:
    """This stands in for sounddevice, with each card under two systems, as Windows has them."""

    PortAudioError = LookupError
    WasapiSettings = SimpleNamespace
    _ffi = mock.Mock()

    def __init__(self):
        self.cards, self.chosen, self.has_wasapi = ["Speakers", "Headset"], "Speakers", True
        self._initialize()

        class Stream:
            def __init__(self, kind, rate, block, device, extra_settings, **options):
                self._ptr, self._samplerate = object(), rate
                self.device, self.extra_settings = device, extra_settings

        self._StreamBase = Stream

    def _terminate(self):
        pass

    def _initialize(self):
        default, wasapi = self.cards.index(self.chosen), len(self.cards)
        systems = [
            ("MME", default),
            ("Windows WASAPI", wasapi + default if self.has_wasapi else -1),
        ]
        listed = [
            {"name": name, "hostapi": system, "max_output_channels": 2}
            for system in range(1 + self.has_wasapi)
            for name in self.cards
        ]
        self.default = SimpleNamespace(device=(-1, default))
        self.query_devices = lambda: listed
        self.query_hostapis = lambda: [{"name": n, "default_output_device": d} for n, d in systems]


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setitem(sys.modules, "sounddevice", Windows())
    return sys.modules["sounddevice"]


def opened(device=None):
    stream = devices.open_stream(devices.CardSettings(device, 44_100, 0.015), 0, 0)
    return stream.device, stream.extra_settings


CONVERTING = SimpleNamespace(auto_convert=True)


def test_wasapi_is_preferred_and_told_to_convert_the_rate(windows):
    assert opened() == (2, CONVERTING)
    assert opened("head") == opened("Headset") == (3, CONVERTING)
    assert opened(1) == (1, None)
    assert sa.Player.devices() == ["Speakers", "Headset"]
    windows.has_wasapi = False
    assert opened() == (0, None)


def test_the_default_is_looked_up_anew_for_each_stream(windows):
    opened()
    windows.cards.append("Television")
    windows.chosen = "Television"
    assert opened() == (5, CONVERTING)
    assert sa.Player.devices() == ["Television", "Speakers", "Headset"]


def test_com_is_started_on_the_thread_that_opens(windows, monkeypatch):
    with mock.patch("ctypes.windll", create=True) as windll, mock.patch("sys.platform", "win32"):
        opened()
    windll.ole32.CoInitialize.assert_called_once_with(None)
