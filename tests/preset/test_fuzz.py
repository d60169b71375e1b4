"""Seeded damage to real presets gives a sound or a `PresetError`, and nothing else."""

import contextlib
import copy
import datetime
import itertools
import math
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import tomli
import tomli_w
from support import EXAMPLES, ROOT

import synthaudio as sa
from synthaudio.api.offline import Rendering
from synthaudio.io.builds.jobs import plan_preset
from synthaudio.preset.options import Export

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SAMPLES = [Path(__file__).with_name("everything.toml"), EXAMPLES / "laser.toml"]
FROZEN = ROOT / "tests" / "promises" / "format1"
SAMPLES += [FROZEN / "palette.toml"]
NUMBERS = [0, -1, 1, 2, 0.5, 1e-30, 1e-9, 30, 1e6, 1e30, -1e30, 2**63 - 1, math.inf, math.nan]
EXPRESSIONS = ["1/0", "0/0", "sqrt(-1)", "1e30*1e30", "-1", "time", "gate", "freq", "drive", "pi"]
EXPRESSIONS += ["index", "[1, 0][index]", "1 % 0", "out.left"]
ODDITIES = [
    *("", " ", "\0", "é", "../x", "a.b", "out", "main", "kick", "2:1", "C4", "$riff", "("),
    *(True, [], {}, [[]], [{}], [1, 2], {"a": {}}, datetime.date(2020, 1, 1)),
    *({"type": name} for name in ("noise", "reverb", "lowpass", "random", "drip", "sway", 3)),
]


def places(value):
    """Each table or list, with each of its keys."""
    for key in list(value) if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def with_changed_values(text, dice):
    document = tomli.loads(text)
    for _ in range(dice.choice([1, 1, 1, 2, 4])):
        everywhere = list(places(document)) or [({0: 0}, 0)]
        (holder, key), (other, other_key) = dice.choice(everywhere), dice.choice(everywhere)
        borrowed, change = copy.deepcopy(other[other_key]), dice.randrange(8)
        if change == 0:
            del holder[key]
        elif change == 1 and isinstance(holder, dict):
            holder[dice.choice([str(key)[:-1], f"{key}s", str(other_key)])] = holder.pop(key)
        elif change == 2 and isinstance(holder, dict):
            holder[str(other_key)] = borrowed
        else:
            choices = dice.choice([NUMBERS, NUMBERS, EXPRESSIONS, ODDITIES, [borrowed]])
            holder[key] = copy.deepcopy(dice.choice(choices))
    return tomli_w.dumps(document)


def with_extreme_numbers(text, dice):
    document = tomli.loads(text)
    numbers = [
        (holder, key) for holder, key in places(document) if type(holder[key]) in (int, float)
    ]
    for holder, key in dice.choices(numbers, k=dice.choice([1, 2])):
        number = dice.choice(NUMBERS[:-3])
        holder[key] = dice.choice([number, number, f"{number} * 1", dice.choice(EXPRESSIONS)])
    return tomli_w.dumps(document)


def with_changed_text(text, dice):
    at = dice.randrange(len(text))
    typed = dice.choice(["", *"\"'[]{}=,.#\n\r\\ 09-é“", text[dice.randrange(len(text)) :][:30]])
    return text[:at] + typed + text[at + dice.randrange(3) :]


def attempt(path, text, render):
    """Whether it works. If not, every mistake names a file."""
    path.write_text(text, "utf-8")
    try:
        preset = sa.load(path)
        if render:
            for block in itertools.islice(Rendering(preset, Export(rate=8000), block=2048), 4):
                assert np.isfinite(block).all()
    except sa.PresetError as error:
        assert error.mistakes and all(mistake.file for mistake in error.mistakes), error
        return False
    return True


@pytest.mark.parametrize("change", [with_changed_values, with_extreme_numbers, with_changed_text])
@pytest.mark.parametrize(("render", "count"), [(False, 100), (True, 20)])
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
@pytest.mark.sweep(13)
def test_damage_gives_a_sound_or_an_error(tmp_path, sample, change, render, count):
    for name in ("parts.toml", "blip.wav"):
        shutil.copy(FROZEN / name, tmp_path)
    texts = (change(sample.read_text("utf-8"), random.Random(seed)) for seed in range(200))
    outcomes = (attempt(tmp_path / "it.toml", text, render) for text in texts)
    seen = set(itertools.islice(outcomes, count))
    # Most damage is refused, so go on until some has also been played.
    assert len(seen) == 2 or any(outcome not in seen for outcome in outcomes)


DELIVERY = """
extends = "coin"
scenes.calm = {}
[export]
matrix = { leap = [3, 7], note = ["C5", 2], scene = ["calm"] }
name = "{name}_{leap}_{note}_{n:02}"
variations = 2
loudness = -20
limit = true
parts = false
engine = "godot"
"""


@pytest.mark.parametrize("change", [with_changed_values, with_extreme_numbers, with_changed_text])
@pytest.mark.sweep(3)
def test_a_damaged_export_table_gives_a_list_of_files_or_an_error(tmp_path, change):
    outcomes = set()
    for seed in range(150):
        if worked := attempt(
            path := tmp_path / "it.toml", change(DELIVERY, random.Random(seed)), False
        ):
            with contextlib.suppress(sa.PresetError):
                assert plan_preset("it", path, sa.load(path), tmp_path, {}).outputs
        outcomes.add(worked)
    assert outcomes == {True, False}
