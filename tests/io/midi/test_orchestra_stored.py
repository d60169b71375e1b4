"""Takes, levels and build folders keep whichever sound a MIDI file had when they were made."""

import json

import numpy as np
import pytest
from live_tools import DELAY, Cardless, CardlessAudition
from midi_support import smf
from support import RATE, difference_db, pull

import synthaudio as sa
from synthaudio.cli.main import run

TUNE = smf("00 c0 49  00 90 45 50  18 b0 5b 7f  00 01 7f  18 5b 20  30 80 45 00")


@pytest.fixture
def song(tmp_path):
    (tmp_path / "song.mid").write_bytes(TUNE)
    return tmp_path / "song.mid"


@pytest.mark.parametrize("orchestra", [True, False])
def test_a_take_sounds_as_it_was_played(song, orchestra):
    player = Cardless(sa.load(song, orchestra=orchestra), record=True)
    player.fader("pipes", 0.5, at=0.3)
    heard = player.render(RATE, block=3000)[DELAY:]
    player.save_take(take := song.with_name("take.toml"))
    for taken in (sa.load(take), player.take()):
        assert taken.orchestra == orchestra
        assert sum(entry.verb == "set" for entry in taken.timeline) == 2 * orchestra
        assert difference_db(heard, sa.render(taken)[: len(heard)]) < -70


def test_a_level_of_an_old_preset_has_the_plain_sounds(song):
    def played(**keys):
        engine = sa.Engine(sa.Preset(**keys))
        if "levels" in keys:
            engine.load("tune")
        engine.play("tune", seed=0)
        return pull(engine, RATE // 2)

    plain = played(use={"tune": song})
    assert np.any(plain)
    assert difference_db(played(levels={"tune": song}), plain) < -90
    assert difference_db(played(levels={"tune": song}, orchestra=True), plain) > -30


def test_a_build_folder_keeps_the_sound_that_it_has_until_it_is_told(song, tmp_path):
    def built(*flags):
        assert run(["build", str(song), "--out", str(tmp_path / "out"), "--jobs=1", *flags]) == 0
        return (tmp_path / "out" / "song.wav").read_bytes()

    def saved(orchestra):
        sa.save(sa.load(song, orchestra=orchestra), tmp_path / "saved.wav")
        return (tmp_path / "saved.wav").read_bytes()

    assert built() == built("--force") == saved(True)
    assert built("--no-orchestra") == saved(False)
    # It is now as an earlier release would have left it, whose fingerprint was another.
    manifest = json.loads((path := tmp_path / "out" / "manifest.json").read_text())
    assert "orchestra" not in json.dumps(manifest["sounds"])
    path.write_text(json.dumps(manifest).replace(manifest["sounds"]["song"]["inputs"], "0"))
    assert built() == saved(False)
    assert built("--orchestra") == built() == saved(True)


@pytest.mark.parametrize(("orchestra", "sound"), [(None, "gm_flute"), (False, "pipes")])
def test_play_keeps_its_choice_when_the_file_is_saved(song, orchestra, sound):
    audition = CardlessAudition(str(song), orchestra=orchestra)
    song.write_bytes(TUNE + b" ")
    assert [audition.reload_if_saved() for _ in range(2)] == [False, True]
    assert audition._preset.tracks[0].instrument == sound
