"""The orchestra is whole, and a sample of it is in tune, even and safe.

benchmarks/orchestra.py makes the same checks on all of it.
"""

import random
import re
from functools import cache

import numpy as np
import pytest
from orchestra_tools import PITCHED, Member, corner_faults, loudness, range_faults
from support import RATE, ROOT, difference_db, lone, peak_db

import synthaudio as sa
from synthaudio.preset.finding import bundled_names
from synthaudio.preset.loading.general_midi import PLAIN_SOUNDS
from synthaudio.preset.loading.orchestra import members

NAMES = bundled_names("orchestra")
DRUMS = [members()["drum", key] for key in range(35, 82)]
_dice = random.Random(0)
SAMPLE = [_dice.choice(PITCHED[first : first + 8]) for first in range(0, len(PITCHED), 8)]
OTHERS = _dice.sample(DRUMS, 6) + _dice.sample(sorted(set(NAMES) - {*PITCHED, *DRUMS}), 2)

load, member = cache(sa.load), cache(Member)


def test_every_program_and_drum_key_has_one_preset():
    wanted = [("drum", key) for key in range(35, 82)] + [("program", n) for n in range(1, 129)]
    assert sorted(members()) == wanted
    assert sorted(members().values()) == NAMES


def test_each_is_one_cheap_voice_that_says_what_it_is():
    # An instrument's own name would come before an alias in `use`.
    taken = {*bundled_names(), *PLAIN_SOUNDS} - {*bundled_names("modules")}  # those play nothing
    for name in NAMES:
        preset = load(name)
        ((called, instrument),) = preset.instruments.items()
        assert called not in taken, name
        assert preset.category == ("Orchestra drums" if name in DRUMS else "Orchestra"), name
        assert not preset.given.keys() & {"tracks", "timeline", "layers", "master"}, name
        assert not instrument.given.keys() & {"effects", "legato", "post"}, name
        assert instrument.oneshot or name not in DRUMS, name
        assert name not in PITCHED or preset.params["modulation"].default == 0, name
        for knob in preset.params.values():
            assert {"min", "max", "description"} <= knob.given.keys(), name
    descriptions = {load(name).description for name in NAMES}
    assert len(descriptions) == len(NAMES)
    assert all(description.endswith(".") for description in descriptions)


def test_the_manual_lists_each_under_its_model():
    page = (ROOT / "docs" / "orchestra.md").read_text("utf-8")
    listed = {}
    for model, knobs, others in re.findall(r"^\| `(gm_\w+)` \d+ \|.*\|(.*)\|(.*)\|$", page, re.M):
        assert re.findall(r"`(\w+)`", knobs) == list(load(model).params)
        listed |= dict.fromkeys([model, *re.findall(r"`(\w+)`", others)], model)
    assert listed == {name: load(name).source.chain()[-1].path.stem for name in NAMES}
    numbered = {name: int(number) for name, number in re.findall(r"`(gm_\w+)` (\d+)", page)}
    assert numbered == {name: number for (_, number), name in members().items()}


@pytest.mark.parametrize("name", SAMPLE)
@pytest.mark.sweep(6)
def test_it_is_in_tune_and_even_from_c1_to_c7(name):
    assert list(range_faults(member(name), range(-45, 28, 12))) == []


@pytest.mark.parametrize("name", SAMPLE + OTHERS)
@pytest.mark.sweep(4)
def test_nothing_clips_clicks_or_fails_at_the_corners_of_its_knobs(name):
    assert list(corner_faults(member(name), 3)) == []


@pytest.mark.parametrize("name", SAMPLE + OTHERS)
def test_it_follows_velocity_and_the_mod_wheel(name):
    def play(**options):
        return member(name).play(1, gate=1, seed=0, **options)

    plain = play()
    assert loudness(play(velocity=0.5)) < loudness(plain) - 3
    if name in PITCHED:
        assert difference_db(play(params={"modulation": 1}), plain) > peak_db(plain) - 20


def test_the_toms_rise_from_key_to_key():
    sounds = (sa.render(members()["drum", key])[:, 0] for key in (41, 43, 45, 47, 48, 50))
    pitches = [abs(np.fft.rfft(sound, RATE)).argmax() for sound in sounds]
    assert min(np.diff(np.log2(pitches))) > 1 / 12


@pytest.mark.parametrize(
    ("out", "fault"),
    [
        ("sharp * level * 0.18", r"\+6\.\d cents"),
        ("tone * level * 0.3", "LUFS"),
        ("tone * level * (0.18 + knob)", "peak of 1"),
        ("tone * 0.18", "click at the end"),
        ("tone * level * 0.18 + 0.01 * exp(-time * 99)", "click at the start"),
        ("(tone * 0.18 + 0.05) * level", "offset"),
    ],
)
def test_the_checks_catch_what_they_are_for(out, fault):
    nodes = {"tone": sa.Sine(), "sharp": sa.Sine(freq="freq * 1.0038"), "level": sa.ADSR()}
    faulty = Member(lone(out, nodes, {"knob": {"default": 0, "min": 0, "max": 1}}))
    assert re.search(fault, str([*range_faults(faulty, [0]), *corner_faults(faulty, 2)]))
