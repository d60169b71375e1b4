"""Paths that meet are aligned, and a lone path keeps its timing."""

import random

import numpy as np
import pytest
import soundfile
from sequencing import onsets, random_blocks
from support import RATE, difference_db, pull

import synthaudio as sa

CLICK = {"nodes": {"out": "0.01 * (time < 0.00001)"}, "gate": 0.001}


def late(frames, type="limiter"):
    """An effect that only delays a quiet sound."""
    return [{"type": type, "lookahead": frames / RATE}] if frames else []


def heard(audio):
    return {int(frame): round(100 * audio[frame, 0], 3) for frame in onsets(audio)}


def test_a_send_through_a_limiter_adds_to_its_source():
    preset = sa.Preset(
        instruments={"it": {**CLICK, "layer": "dry"}},
        layers={"dry": {"sends": {"wet": 0.5}}, "wet": {"effects": late(240)}},
    )
    assert heard(sa.render(preset)) == {240: 1.5}


def test_one_path_is_late_by_its_own_lookahead_and_no_more():
    preset = sa.Preset(
        instruments={"it": {**CLICK, "layer": "a", "effects": late(10)}},
        layers={"a": {"effects": late(200, "compressor")}},
        master={"effects": late(3000)},
    )
    assert heard(sa.render(preset)) == {3210: 1}


@pytest.mark.parametrize("seed", range(6))
def test_a_click_on_every_path_of_any_routing_arrives_once(seed):
    chance = random.Random(seed)

    def effects():
        return late(chance.choice([0, 0, 7, 100, 900]), chance.choice(["limiter", "compressor"]))

    names, paths, layers = "abcd", {}, {}
    for index, name in reversed(list(enumerate(names))):
        sends = {target: 1 for target in names[index + 1 :] if chance.random() < 0.6}
        layers[name] = {"sends": sends, "effects": effects()}
        paths[name] = 1 + sum(paths[target] for target in sends)
    plays = [{"play": sound, "layer": chance.choice(names)} for sound in ("x", "y", "whole") * 2]
    preset = sa.Preset(
        instruments={name: {**CLICK, "effects": effects()} for name in "xy"},
        use={"whole": sa.Preset(instruments={"z": CLICK}, master={"effects": effects()})},
        layers=layers,
        timeline=plays,
    )
    audio = sa.render(preset)
    assert list(heard(audio).values()) == [sum(paths[play["layer"]] for play in plays)]
    assert difference_db(audio, pull(sa.Engine(preset), 6000, random_blocks(seed, 400))) < -120


def test_a_key_is_heard_with_the_sound_that_ducks_under_it():
    ducker = {"type": "compressor", "key": "beat", "attack": 0, "threshold_db": -60, "knee_db": 0}
    preset = sa.Preset(
        instruments={"hum": {"nodes": {"out": 0.1}, "layer": "pad"}, "it": CLICK},
        layers={"beat": {"effects": late(240)}, "pad": {"effects": [ducker]}},
        timeline=[{"play": "hum"}, {"play": "it", "layer": "beat"}],
    )
    audio = sa.render(preset)[:, 0]
    # The key is 20 dB over the threshold, so a ratio of 4 takes 15 dB from the first sample.
    assert audio[:241] == pytest.approx([0] * 240 + [0.01 + 0.1 * 10 ** (-15 / 20)], rel=1e-3)


def test_stems_are_aligned_with_each_other(tmp_path):
    preset = sa.Preset(
        instruments={"it": CLICK},
        layers={"a": {"effects": late(240)}, "b": {}},
        timeline=[{"play": "it", "layer": layer} for layer in "ab"],
    )
    files = sa.save(preset, tmp_path / "s.wav", stems=True, bits=32)
    assert [np.argmax(soundfile.read(file)[0]) for file in files] == [240] * 3
