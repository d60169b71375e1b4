"""`reopen` keeps what has been set, whoever set it and however it was timed."""

import math

import pytest
from live_tools import Cardless
from support import RATE, ROOT, lone

import synthaudio as sa
from synthaudio.api.exported.library import this_platform
from synthaudio.api.live.stream import Stream

PRESET = lone("level", params={"level": 0.4}).replace(scenes={"a": {}, "b": {}})
SETTINGS = [
    {"fader": "main", "value": 0.5},
    {"set": "level", "value": 0.25},
    {"tempo": 150},
    {"scene": "b"},
    {"listener": [0, 0, 4]},
]
BEFORE, AFTER = (0.4, 120, None), (0.5 * 0.25 / 4, 150, "b")


def change_everything(player, at):
    player.fader("main", 0.5, at=at)
    player.set("level", 0.25, at=at)
    player.tempo(150, at=at)
    player.scene("b", at=at)
    player.listener((0, 0, 4), at=at)


def state(player):
    """Takes 0.1 s of the player's clock."""
    voice = player.play("it", gate=math.inf, position=(0, 0, 0))
    level = player.render(RATE // 10)[-1, 0]
    voice.release()
    return pytest.approx(level, abs=1e-5), player.clock.tempo, player.clock.scene


@pytest.mark.parametrize("at", ["now", "beat", "bar", 0.2, "1:1.5", "timeline"])
def test_settings_that_have_taken_effect_are_kept(at):
    timeline = [{"at": 1, **entry} for entry in SETTINGS if at == "timeline"]
    player = Cardless(PRESET.replace(timeline=timeline))
    assert state(player) == BEFORE
    if not timeline:
        change_everything(player, at)
    player.render(3 * RATE)
    for _ in range(2):
        player.reopen()
        assert state(player) == AFTER


@pytest.mark.parametrize("is_closed", [False, True])
@pytest.mark.parametrize("at", ["now", "bar"])
def test_settings_that_the_card_never_took_take_effect_at_once(at, is_closed):
    player = Cardless(PRESET)
    player.render(256)
    if is_closed:
        player.close()
    change_everything(player, at)
    player.reopen()
    player.reopen()  # as after one that failed
    assert state(player) == AFTER


@pytest.mark.parametrize("at", [3, "2:3"])
def test_settings_for_a_later_time_wait_as_long_as_they_had_left(at):
    player = Cardless(PRESET)
    change_everything(player, at)
    player.render(2 * RATE)
    player.reopen()
    player.render(RATE * 9 // 10 - 1)
    assert state(player) == BEFORE
    assert state(player) == AFTER


@pytest.mark.parametrize(
    "entry", [{"fader": "main", "value": "level / 2"}, {"scene": "b", "fade": "level"}]
)
def test_a_timelines_waiting_formula_is_asked_for_again(entry):
    preset = PRESET.replace(timeline=[{"at": 0.01, "sync": "1:2", **entry}])
    fresh, reopened = Cardless(preset), Cardless(preset)
    reopened.render(2000)
    reopened.reopen()
    for player in fresh, reopened:
        player.render(RATE)
    level, *clock = state(fresh)
    assert state(reopened) == (level.expected, *clock) != BEFORE


def test_an_export_keeps_its_device_after_a_wrong_one_is_refused(monkeypatch):
    asked = []

    def start(stream, settings):
        asked.append(settings.device)
        if settings.device == "wrong":
            raise sa.DeviceError("there is no such device")

    if this_platform() != "linux-x86_64":
        pytest.skip("the stored library is for another system or CPU")
    monkeypatch.setattr(Stream, "start", start)
    with sa.Player(ROOT / "tests" / "promises" / "exported-1", device="right") as player:
        with pytest.raises(sa.DeviceError):
            player.reopen("wrong")
        player.reopen()
    assert asked == ["right", "wrong", "right"]


def test_the_listener_still_faces_the_same_way():
    player = Cardless(PRESET)
    player.listener((0, 0, 0), forward=(3, 0, 1))

    def sides():
        player.play("it", position=(0.5, 0, 0.5))
        return player.render(RATE // 10)[-1]

    before = sides()
    player.reopen()
    assert sides() == pytest.approx(before) and before[1] > 1.5 * before[0]


def test_volume_and_pause_are_kept_and_voices_are_not():
    player = Cardless(PRESET)
    player.play("it", gate=math.inf)
    player.volume(0.5, fade=9)
    player.pause()
    player.reopen()
    player.play("it", gate=math.inf)
    assert not player.render(1024).any() and player.clock.seconds == 0
    player.resume()
    assert player.render(1024)[-1, 0] == pytest.approx(0.2)
