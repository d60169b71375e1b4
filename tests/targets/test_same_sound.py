"""An export gives `sa.Engine`'s events exactly, and its sound to within rounding."""

import random
from unittest import mock

import pytest
from promises.performances import HERE
from promises.scripts import SCRIPTS
from support import RATE
from target_tools import TARGETS, Recorder, assert_same, needs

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


def every_command(preset, seed):
    """Each command that needs no scene or level, twice over, in a random order."""
    engine, draw, loaded = Recorder(preset, seed=seed), random.Random(seed), sa.load(preset)
    sounds, voices, states = [*loaded.instruments, *loaded.use], [], [engine.state()]
    knobs = list(loaded.knobs.items())

    def place():
        return [draw.uniform(-20, 20) for _ in range(3)]

    def when():
        return {"at": draw.choice(["now", "beat", "bar"]), "fade": draw.choice([0, 0.1, "1 beat"])}

    def play(**keys):
        voices.append(engine.play(draw.choice(sounds), gate=draw.choice([0.2, 2]), **keys))

    def turn(owner):
        for name, knob in draw.sample(knobs, min(len(knobs), 1)):
            owner.set(name, draw.uniform(knob.min, knob.max), **when())

    commands = [
        lambda: play(note="C3", velocity=0.6, pan=-0.4, seed=7, priority=2, at="beat"),
        lambda: play(position=place(), doppler=1),
        lambda: play(position=place(), max_distance=15),
        lambda: voices[-1].move(place(), **when()),
        lambda: voices[-1].pitch(draw.uniform(-7, 7), **when()),
        lambda: voices[-1].occlude(0.7, **when()),
        lambda: voices[-1].volume(0.5, **when()),
        lambda: voices[-1].stop(**when()),
        lambda: voices[-1].release(),
        lambda: turn(engine),
        lambda: engine.listener(place()),
        lambda: engine.fader("main", draw.uniform(0.5, 1), **when()),
        lambda: engine.volume(0.8, layer="main", **when()),
        lambda: engine.speed(draw.uniform(0.5, 2), layer="main", **when()),
        lambda: (engine.pause("main"), engine.render(999), engine.resume("main")),
        lambda: (engine.pause(), engine.render(999), engine.resume()),
        lambda: engine.tempo(draw.uniform(90, 200), **when()),
        lambda: engine.mark("here", at="beat"),
        lambda: engine.seek(draw.choice([1.5, "3:2"])),
        lambda: states.append(engine.state()),
        lambda: engine.restore(draw.choice(states)),
    ]
    for command in draw.sample(2 * commands, 2 * len(commands)):
        play() if draw.random() < 0.5 or not voices else None
        command(), engine.render(draw.randrange(1, 6000)), engine.events(), engine.clock
    return engine


@needs("node")
@pytest.mark.parametrize("name", ["footstep", "kick", "organ", "necromancer"])
def test_a_web_export_keeps_every_command_though_it_leaves_out_code(name):
    for seed in range(3):
        assert_same("web", every_command(name, seed))
