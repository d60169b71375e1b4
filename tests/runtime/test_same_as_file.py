"""An engine, pulled in blocks of any size, makes the samples of the file."""

import random

import numpy as np
import pytest
from sequencing import INSTRUMENTS, drone, piece, random_blocks
from support import EXAMPLES, difference_db, peak_db, pull

import synthaudio as sa

RATE = 8000  # so that many seconds are cheap
PAD = {
    "voices": 4,
    "nodes": {
        "wave": {"type": "saw", "freq": "freq * (1 + k / 100)"},
        "level": {"type": "adsr", "attack": 0.05, "decay": 0.1, "sustain": 0.6, "release": 0.4},
        "out": "wave * level * velocity / 8",
    },
}
STINGER = piece(
    {"notes": "(0 S | 7 S)*3", "pan": "j"},
    tempo=171,
    params={"j": 0.2},
    master={"effects": [sa.Reverb(seconds=0.2, wet=0.3)], "gain": "1 - j / 2"},
)


def assert_same(preset, seconds, seed=0, rate=RATE):
    frames = round(seconds * rate)
    file = sa.render(preset, duration=seconds, channels=2, rate=rate)[:frames]
    live = pull(sa.Engine(preset, rate=rate), frames, random_blocks(seed, 5000))
    assert peak_db(file) > -40
    assert difference_db(file, live) < -100


def test_the_crypt():
    preset = sa.load(EXAMPLES / "crypt.toml")
    assert_same(preset, 8 * 240 / 110, rate=48_000)
    assert_same(preset.replace(scene="shop"), 4)


def arrangement(seed):
    chance = random.Random(seed)
    pick, between = chance.choice, chance.uniform

    def command():
        at = pick([between(0, 12), f"{chance.randint(1, 6)}:{chance.randint(1, 4)}"])
        fade = pick([0, between(0, 2)])
        return {"at": at} | pick(
            [
                {"scene": pick("xyz"), "fade": fade},
                {"fader": pick("abc"), "value": pick([0, 0, 1]), "fade": fade},
                {"set": pick(["k", "sting.j"]), "value": between(0, 1), "fade": fade},
                {"tempo": between(50, 200)},
                {"meter": pick(["3/4", "7/8"])},
                {
                    "play": pick(["sting", "pad", "hiss"]),
                    "layer": pick("abc"),
                    "pan": between(-1, 1),
                },
                {"play": "sting", "gate": between(0, 2), "note": pick([0, 5])},
            ]
        )

    return piece(
        {"instrument": "pad", "notes": "(0+3 H | -5 E 2 12 | 7 0.5)", "layer": "a", "hold": 1.3},
        {"instrument": "hiss", "steps": "x.o.x", "layer": "a", "swing": "k / 2", "pan": "k"},
        {"instrument": "lead", "generate": sa.Melody(bars=2), "layer": "b"},
        {"generate": sa.Bassline(evolve=True), "layer": "c"},
        instruments={**INSTRUMENTS, "pad": PAD, "lead": {**PAD, "legato": True, "glide": 0.05}},
        use={"sting": STINGER},
        params={"k": 0.3},
        seed=seed,
        layers={
            "a": {"sends": {"c": "k / 2"}},
            "b": {"effects": [sa.Compressor(key="a")]},
            "c": {"effects": [sa.Reverb(seconds=0.3, wet=0.3)]},
        },
        scenes={
            "x": {"layers": {"a": 1, "b": 0.5}, "timeline": [command() | {"at": 1}]},
            "y": {"layers": {"b": 1, "c": 1}, "restart": ["b"]},
            "z": {"layers": {"c": 1}, "restart": ["a"], "timeline": [{"at": "2:2", "scene": "x"}]},
        },
        scene=pick("xyz"),
        timeline=[command() for _ in range(25)],
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.sweep(3)
def test_random_arrangements(seed):
    assert_same(arrangement(seed), 12, seed)


@pytest.mark.parametrize("effects", [[], [sa.Reverb(seconds=0.5)]], ids=["bare", "reverb"])
@pytest.mark.parametrize(
    "changes", [[], [{"at": 1.2, "tempo": 8}, {"at": 6, "tempo": 150}]], ids=["steady", "slowed"]
)
def test_a_silent_layer_comes_back_as_if_it_had_been_heard(changes, effects):
    """What nobody hears is not made, and that must not show."""
    tracks = [
        {"instrument": "pad", "notes": "0 Q (3+7 E | 5 0.5) 2 S", "layer": "a"},
        {"instrument": "hiss", "notes": "- E x Q", "layer": "a"},
    ]
    moves = [(0.5, 0, 0.2), (5, 1, 0), (7, 0, 0), (7.3, 1, 1), (9, 0, 0.5), (13.1, 0.5, 0.1)]
    fades = [{"at": at, "fader": "a", "value": value, "fade": fade} for at, value, fade in moves]
    keys = {"instruments": {**INSTRUMENTS, "pad": PAD}, "params": {"k": 0}}
    whole = piece(*tracks, **keys, layers={"a": {"effects": effects}}, timeline=changes)
    faded = whole.replace(timeline=changes + fades)
    gain, sound, heard = (
        pull(sa.Engine(preset, rate=RATE), 15 * RATE, 700)
        for preset in (piece(drone("a"), timeline=fades), whole, faded)
    )
    assert not np.any(heard[RATE : 5 * RATE])
    assert difference_db(heard, sound * gain) < -100
    assert_same(faded, 15)
