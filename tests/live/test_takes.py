"""A take renders to the sound that was played."""

import math
import random

import mido
import numpy as np
import pytest
from live_tools import DELAY, Cardless
from support import RATE, cuts_a_voice, difference_db, lone

import synthaudio as sa
from synthaudio.api.live.recorder import TakeRecorder
from synthaudio.schema.limits import BYTES


class Recorder(Cardless):
    def __init__(self, preset, seed=None, params=None, scene=None):
        super().__init__(preset, seed=seed, params=params, scene=scene, record=True)
        self.blocks = []

    def render(self, frames):
        self.blocks.append(super().render(frames, block=3000))

    def difference_from(self, take):
        heard = np.concatenate(self.blocks)[DELAY:]
        return difference_db(heard, sa.render(take)[: len(heard)])


def improvise(player, dice):
    voices = [player.play("hum", gate=math.inf)]

    def point():
        return [dice.uniform(-5, 5) for _ in range(3)]

    for _ in range(150):
        at = dice.choice(["now", "now", "beat", "bar", dice.uniform(0, 3), "2:1.5", "1:7.25"])
        fade, voice = dice.choice([0, 0.2]), dice.choice(voices[-5:])
        match dice.randrange(12):
            case 0 | 1 | 2:
                name, gate = dice.choice(["hum", "blip", "zap"]), dice.choice([None, 0.1, math.inf])
                voices.append(player.play(name, gate=gate, position=point(), at=at))
            case 3:
                voice.release(at=at)
            case 4:
                voice.move(point(), fade=fade, at=at)
            case 5:
                voice.set("pitch", dice.uniform(0, 999), fade=fade, at=at)
            case 6:
                player.set("pitch", dice.uniform(0, 999), fade=fade, at=at)
            case 7:
                player.scene(dice.choice(["calm", "wild"]), fade=fade, at=at)
            case 8:
                player.fader("high", dice.random(), fade=fade, at=at)
            case 9:
                player.tempo(dice.uniform(150, 400), at=at)
            case 10:
                player.listener(point(), point(), at=at)
            case 11:
                player.mark('"ベース"\n\\', at=at)
        player.render(dice.choice([0, 256, 256, 3000]))


@cuts_a_voice
@pytest.mark.parametrize("seed", range(6))
@pytest.mark.sweep(3)
def test_any_commands_replay_from_the_saved_take(game, tmp_path, seed):
    game.with_name("both.toml").write_text(f'extends = "{game.name}"\nuse.zap = "{game.name}"')
    player = Recorder(game.with_name("both.toml"), seed, {"pitch": 150, "zap.pitch": 700}, "wild")
    improvise(player, random.Random(seed))
    (tmp_path / "takes").mkdir()
    player.save_take(tmp_path / "takes" / "one.toml")
    assert player.difference_from(tmp_path / "takes" / "one.toml") < -100


def test_the_release_of_a_voice_stolen_long_ago_is_left_out_and_the_sound_is_the_same():
    player = Recorder(lone(0.01, voices=4))
    first = player.play("it", gate=math.inf)
    for _ in range(100):
        for _ in range(4):
            last = player.play("it", gate=math.inf)
        player.render(512)
    first.release()
    last.release()
    player.render(4800)
    take = player.take()
    assert [entry.release for entry in take.timeline if "release" in entry.given] == ["#401"]
    assert player.blocks[-1][-1] == pytest.approx(3 * 0.01)
    assert player.difference_from(take) < -100


def test_a_take_goes_to_midi(game, tmp_path):
    player = Recorder(game)
    player.render(RATE // 2)
    player.play("blip", note="C2")
    player.render(RATE // 2)
    sa.save_midi(player.take(), tmp_path / "take.mid")
    now, onsets = 0, []
    for message in mido.MidiFile(tmp_path / "take.mid"):
        now += message.time
        onsets += [now] if message.type == "note_on" and message.note == 36 else []
    assert onsets == [pytest.approx(0.5, abs=0.001)]


def test_a_lone_instrument_that_was_never_played_stays_silent(tmp_path):
    player = Recorder("kick")
    player.render(4800)
    player.save_take(tmp_path / "take.toml")
    assert 'extends = "kick"' in (tmp_path / "take.toml").read_text()
    assert not sa.render(tmp_path / "take.toml").any()


def test_what_cannot_be_saved_is_refused_and_nothing_is_lost(game, tmp_path):
    before = game.read_bytes()
    with pytest.raises(sa.PresetError, match="another name"):
        Recorder(game).save_take(game)
    assert game.read_bytes() == before

    built = Recorder(lone(0.1))
    built.play("it")
    built.render(4800)
    with pytest.raises(sa.PresetError, match=r"built in Python.*take\(\)"):
        built.save_take(tmp_path / "take.toml")
    assert built.difference_from(built.take()) < -100


def test_a_take_that_is_too_long_to_load_is_saved_with_a_warning(game, tmp_path):
    player = Recorder(game)
    for _ in range(BYTES.maximum // 10_000):
        player.mark("x" * 10_000)
    player.render(256)
    with pytest.warns(UserWarning, match="will not load.*bytes"):
        player.save_take(tmp_path / "take.toml")
    assert (tmp_path / "take.toml").stat().st_size > BYTES.maximum


def test_a_take_that_is_full_ends_there_and_says_so(game, monkeypatch):
    monkeypatch.setattr(TakeRecorder, "LONGEST", 4)
    player = Recorder(game)
    for step in range(12):
        player.mark(f"m{step}")
        player.render(RATE // 10)
    take = player.take()
    assert [entry.mark for entry in take.timeline[1:]] == ["m0", "m1", "m2", "m3"]
    assert take.duration == 0.4
    assert sum("the take ends here" in event.name for event in player.events()) == 1
