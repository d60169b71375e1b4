"""An export gives `sa.Engine`'s events exactly, and its sound to within rounding."""

from unittest import mock

import pytest
from promises.performances import HERE
from promises.scripts import SCRIPTS
from support import RATE
from target_tools import TARGETS, Recorder, assert_same

import synthaudio as sa
from synthaudio.preset.finding import bundled_names

pytestmark = pytest.mark.slow  # each sweeps many presets, and links an export for every one


def tour(preset, **options):
    """Some of a preset's sounds, one of them moving, and then each of its scenes."""
    engine, loaded = Recorder(preset, seed=3, **options), sa.load(preset)
    for name in list(loaded.instruments)[:8]:
        engine.play(name, gate=0.2)
        engine.render(3001)
    engine.play(name, position=(-3, 0, 1)).move(
        (4, 0, -2), fade=0.3
    ) if loaded.instruments else None
    for scene in loaded.scenes:
        engine.scene(scene, at="beat", fade=0.1)
        engine.render(RATE // 2)
    engine.render(2 * RATE)
    engine.events(), engine.clock, engine.state()
    return engine


@TARGETS
@pytest.mark.parametrize("name", bundled_names("."))
def test_a_bundled_preset(name, target):
    assert_same(target, tour(name))


@TARGETS
@pytest.mark.parametrize(
    "name",
    [
        HERE / "format1" / "palette.toml",
        "room",
        "grain_cloud",
        "bubbles",
        "gm_acoustic_grand_piano",
        "gm_open_triangle",  # its high modes ring long enough to show the last bit of their tuning
    ],
)
def test_triggers_modules_and_copies(name, target):
    assert_same(target, tour(name))


@TARGETS
@pytest.mark.parametrize("name", [n for n in SCRIPTS if not n.startswith("improvised")])
def test_a_pinned_script(name, target):
    script, seed = SCRIPTS[name]
    with mock.patch.object(sa, "Engine", Recorder):
        recorder = script(seed).engine
    assert_same(target, recorder)


@TARGETS
@pytest.mark.parametrize("seed", range(0, 24, 2))
def test_a_random_preset_under_random_commands(seed, target):
    with mock.patch.object(sa, "Engine", Recorder):
        recorder = SCRIPTS[f"improvised({seed})"][0](seed).engine
    assert_same(target, recorder)
