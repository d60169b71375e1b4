"""A legato voice plays the newest note that is held, whoever plays it."""

import math
import random

import numpy as np
import pytest
from midi_support import smf
from sequencing import random_blocks
from support import RATE, lone, pull

import synthaudio as sa

# The left channel tells the pitch, and the right how long the voice has lived.
TELLER = {"legato": True, "nodes": {"out": ["note", "time"]}}


def told(*seconds, **track):
    audio = sa.render(sa.Preset(instruments={"it": TELLER}, tracks=[{"instrument": "it", **track}]))
    return audio[[round(second * RATE) for second in seconds]].T


@pytest.mark.parametrize("seed", range(5))
def test_the_newest_held_note_sounds_in_one_voice(seed):
    chance, engine = random.Random(seed), sa.Engine(sa.Preset(instruments={"it": TELLER}))
    notes = [(0, 20_000, 1)]
    for pitch in range(2, 14):
        on = notes[-1][0] + chance.randrange(1, 1500)
        notes.append((on, min(on + chance.randrange(1, 6000), 20_000), pitch))
    for on, off, pitch in notes:
        released = chance.random() < 0.5
        gate = math.inf if released else (off - on) / RATE
        voice = engine.play("it", note=pitch, gate=gate, at=on / RATE)
        voice.release(at=off / RATE if released else 1)
    expected = np.zeros(20_000)
    for on, off, pitch in notes:
        expected[on:off] = pitch
    audio = pull(engine, 21_000, random_blocks(seed))
    np.testing.assert_allclose(audio[:20_000, 0], expected, atol=1e-4)
    np.testing.assert_allclose(audio[:20_000, 1], np.arange(20_000) / RATE, atol=1e-5)
    assert not audio[20_100:].any()


def test_a_note_comes_back_with_a_glide_and_with_what_changed_meanwhile():
    engine = sa.Engine(lone(["note", "k"], params={"k": 0.1}, legato=True, glide=0.1))
    engine.play("it", note=2, gate=1)
    engine.play("it", note=12, gate=0.3, params={"k": 0.9}, at=0.2)
    engine.set("k", 0.4, at=0.3)
    heard = pull(engine, RATE)[[19_200, 26_400, 36_000]]
    np.testing.assert_allclose(heard, [[12, 0.9], [7, 0.4], [2, 0.4]], atol=1e-3)


def test_written_and_midi_notes_come_back_alike(tmp_path):
    (tmp_path / "a.mid").write_bytes(smf("00 90 46 7f  60 90 4c 7f  30 4c 00  30 46 00"))
    written = told(0.25, 0.6, 0.9, notes="1 Q 7 S - H", hold=2)
    played = told(0.25, 0.6, 0.9, file=tmp_path / "a.mid")
    np.testing.assert_allclose([written, played], [[[1, 7, 1], [0.25, 0.6, 0.9]]] * 2, atol=1e-4)


def test_written_and_midi_chords_have_a_voice_for_each_note(tmp_path):
    chords = "00 90 49 7f 00 46 7f  60 49 00 00 46 00 00 47 7f 00 4f 7f  60 47 00 00 4f 00"
    (tmp_path / "a.mid").write_bytes(smf(chords))
    for track in ({"notes": "1+4 Q 2+10 Q"}, {"file": tmp_path / "a.mid"}):
        np.testing.assert_allclose(told(0.25, 0.75, **track), [[5, 12], [0.5, 1.5]], atol=1e-4)


def test_a_note_comes_back_with_what_it_was_given_before_it_was_covered():
    engine = sa.Engine(lone(["note", "k"], params={"k": 0.1}, legato=True))
    engine.play("it", note=2, gate=1).set("k", 0.7, at=0.1)
    engine.play("it", note=12, gate=0.3, at=0.2)
    np.testing.assert_allclose(
        pull(engine, RATE)[[19_200, 36_000]], [[12, 0.1], [2, 0.7]], atol=1e-6
    )
