"""Old programs keep working, and old presets keep their sound."""

import ast
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pytest
from promises.outlines import outline
from promises.performances import (
    FROZEN,
    NAMES,
    OUTLINES,
    PRESETS,
    RECIPES,
    SAMPLES,
    UNRENDERED,
    perform,
    recipe,
    stored,
)
from promises.projections import difference_db
from promises.surface import PINNED, surface

import synthaudio as sa
from synthaudio.compiler.subset.instances import Instance
from synthaudio.dsp.effects.effect import EFFECT_TYPES
from synthaudio.dsp.graph.node import COUNT, NODE_TYPES
from synthaudio.music.generators import GENERATOR_TYPES
from synthaudio.preset.commands import COMMANDS
from synthaudio.schema.record import Record

SHAPES, SOUNDS = stored(OUTLINES), stored(SAMPLES)

# How far a sound may be from its pin, in decibels from its peak. CPUs differ in the order of sums,
# and in whether they round between a multiplication and an addition.
ROUNDING_DB = -80
# These add that rounding up in the phase of an oscillator whose pitch moves on every sample.
DRIFTING = dict.fromkeys(("elevator_door", "elevator_door_mixed", "elevator_rumble"), -70)


def test_nothing_public_has_gone_or_changed():
    assert sorted(set(PINNED.read_text("utf-8").splitlines()) - surface()) == []


def test_all_that_is_public_is_pinned():
    new = surface().difference(PINNED.read_text("utf-8").splitlines())
    new |= set(NAMES) - SOUNDS.keys() | set(PRESETS) - SHAPES.keys()
    assert sorted(new) == [], "if these are meant to last for ever, run promises.record"


def test_the_presets_in_folders_say_what_they_did():
    assert {name: recipe(name) for name in UNRENDERED} == stored(RECIPES)


def test_type_checkers_see_the_public_names():
    stub = ast.parse(Path(sa.__file__).with_suffix(".pyi").read_text("utf-8"))
    imports = [line for line in stub.body if isinstance(line, ast.ImportFrom)]
    assert sorted(alias.asname for line in imports for alias in line.names) == sa.__all__


@pytest.mark.parametrize("name", SOUNDS)
def test_an_old_performance_sounds_the_same(name):
    then, now = SOUNDS[name], perform(name)
    assert (now.cues, now.reports) == (then["cues"], then["reports"])
    assert difference_db(now.audio, then) < DRIFTING.get(name, ROUNDING_DB)
    # A tail is trimmed where it falls under -100 dB, which rounding can move by a few cycles.
    assert len(now.audio) == pytest.approx(then["shape"][0], abs=0 if now.reports else 960)
    if name in SHAPES:
        assert_same_outline(outline(name), SHAPES[name])


UNCOMPILED = ["footstep", "legato(0)", "stealing(0)", "rack(0)", "space(0)", "commands(0)"]
UNCOMPILED += [f"improvised({seed})" for seed in range(6)]


@pytest.mark.parametrize("name", UNCOMPILED)
@pytest.mark.sweep(7)
def test_the_runtime_gives_the_same_sound_as_plain_python(name, monkeypatch):
    monkeypatch.setenv("SYNTHAUDIO_INTERPRET", "1")
    monkeypatch.setattr(Instance, "new", None)
    then, now = SOUNDS[name], perform.__wrapped__(name)
    assert (now.cues, now.reports) == (then["cues"], then["reports"])
    assert difference_db(now.audio, then) < ROUNDING_DB


def assert_same_outline(now, then):
    assert now["notes"] == then["notes"]
    assert now["seconds"] == pytest.approx(then["seconds"], rel=0.02, abs=0.002)
    # 0.2 dB is under what anyone hears.
    np.testing.assert_allclose(now["energy_db"], then["energy_db"], rtol=0, atol=0.2)
    np.testing.assert_allclose(now["wave"], then["wave"], rtol=0, atol=0.01)


def records(value):
    if isinstance(value, Record):
        yield value
        value = value.given
    if isinstance(value, Mapping | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from records(item)


def test_the_frozen_presets_use_every_type_and_key():
    found = [record for path in FROZEN for record in records(sa.load(path))]
    used = {(type(record), key) for record in found for key in record.given}
    used |= {(sa.Preset, "extends") for path in FROZEN if "\nextends = " in path.read_text("utf-8")}
    kinds = {type(record) for record in found}
    for types in (NODE_TYPES, EFFECT_TYPES, GENERATOR_TYPES, COMMANDS):
        kinds |= {kind for kind in types.values() if kind.__module__.startswith("synthaudio.")}
    missing = {(kind, key) for kind in kinds for key in kind.fields} - used
    if any(key == "count" for _, key in used):  # it works alike on every node
        missing -= {(kind, "count") for kind in kinds if kind.fields.get("count") is COUNT}
    assert sorted(f"{kind.__name__}.{key}" for kind, key in missing) == []
