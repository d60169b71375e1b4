"""What an export holds, and how it treats its folder."""

import json
import math
import os
import sys
from unittest import mock

import numpy as np
import pytest
import soundfile
from browser import page_of
from support import EXAMPLES, RATE, command
from target_tools import GAME, TARGETS, Recorder, assert_same, exported, needs, run

import synthaudio as sa
from synthaudio.targets.exporting import export
from synthaudio.targets.folder import write_export


def contents(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


@TARGETS
@pytest.mark.parametrize("rate", [44_100, 48_000])
@pytest.mark.sweep(4)
def test_recordings_travel(target, rate, tmp_path):
    noise = np.random.default_rng(1).uniform(-0.3, 0.3, (3 * RATE, 2))
    soundfile.write(tmp_path / "long.wav", noise, RATE, "PCM_16")
    soundfile.write(tmp_path / "short.wav", noise[:5000, 0], 32_000, "FLOAT")
    soundfile.write(tmp_path / "room.wav", noise[:9000] * 0.1, RATE, "FLOAT")
    (preset := tmp_path / "tape.toml").write_text("""
        use.long = { file = "long.wav", stream = true, loop = true }
        instruments.short.nodes.out = { type = "sample", file = "short.wav" }
        master.effects = [{ type = "reverb", impulse = "room.wav" }]
    """)
    engine = Recorder(preset, rate=rate)
    engine.play("long", gate=9), engine.play("short", note=3)
    for _ in range(400):
        engine.render(512)
    assert_same(target, engine)


@TARGETS
@pytest.mark.slow
def test_the_mixer_and_adaptive_music_travel(target):
    engine = Recorder(EXAMPLES / "hunted" / "hunted.toml", seed=1)
    level = engine.load("roof")
    air = engine.play("roof.air", gate=math.inf, position=(5, 0, 0), doppler=1)
    steps = [
        lambda: [engine.play("footstep", position=(n, 0, 1), priority=n % 3) for n in range(9)],
        lambda: (engine.play("click"), engine.play("click")),
        lambda: (air.move((-5, 0, 1), fade=0.4), air.occlude(0.7, fade=0.1)),
        lambda: (air.pitch(1.5, fade="1 beat"), air.volume(0.5)),
        lambda: engine.speed(0.5, layer="world", fade=0.1),
        lambda: engine.pause("world"),
        lambda: (engine.resume("world", at="beat"), engine.volume(0.4, layer="music", fade=0.2)),
        lambda: engine.scene("boss"),
        lambda: engine.play("sting", follow=["tempo", "key"], at="beat"),
        lambda: engine.tempo(100, fade="1 bar"),
        lambda: (engine.pause(), engine.volume(0.5, fade=0.1)),
        lambda: (engine.resume(), engine.seek("3:2")),
        lambda: air.stop(fade=0.1),
        lambda: (engine.play("roof.air"), engine.render(999), level.unload()),
    ]
    for step in steps:
        step(), engine.render(RATE // 2), engine.events(), engine.clock, engine.state()
    assert_same(target, engine)


ODD = [
    'a"b\\',
    "</script><img src=x onerror=alert(1)>",
    "__proto__",
    "*/ ${x} `%s` ??/",
    "né 音 🎵",
]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    scenes = "".join(
        f"scenes.{json.dumps(name, ensure_ascii=False)}.layers.main = 1\n" for name in ODD
    )
    marks = ", ".join(f"{{ at = 0.01, mark = {json.dumps(n, ensure_ascii=False)} }}" for n in ODD)
    path = tmp_path_factory.mktemp("odd") / "9 <é>'s #1 & %41.toml"
    path.write_text(f'use = ["kick"]\ntimeline = [{marks}]\n{scenes}', "utf-8")
    return path


@TARGETS
@pytest.mark.slow
def test_any_name_stays_data(target, odd):
    engine = Recorder(odd)
    engine.play("kick")
    for name in ODD:
        engine.scene(name, at="now"), engine.render(999), engine.clock, engine.state()
    assert [event.name for event in engine.events()].count(ODD[3]) == 2
    assert_same(target, engine)


@pytest.mark.slow
def test_any_name_stays_text_on_the_page(odd):
    with page_of(exported(odd, "web")) as page:
        page.get_by_role("button", name=ODD[1]).click()
        page.wait_for_selector("button[aria-pressed=true]")
        assert page.locator("#scenes button").all_text_contents() == ODD
        assert page.title() == page.locator("h1").inner_text() == odd.stem


@needs("mcs", "mono")
def test_any_name_stays_data_in_c_and_c_sharp(odd, tmp_path):
    folder = exported(odd, "c")
    (tmp_path / "use.cs").write_text(
        """class Use { static void Main() {
            var engine = new Synthaudio.Sound9ES141Engine(scene: "n\\u00e9 \\u97f3 \\U0001F3B5");
            engine.Scene("a\\"b\\\\", at: "now");
            engine.Render(new float[512]);
            System.Console.Write(engine.Clock.Scene);
        } }"""
    )
    run("mcs", "use.cs", *folder.glob("*.cs"), "-out:use.exe", cwd=tmp_path)
    environment = {**os.environ, "LD_LIBRARY_PATH": str(folder), "LANG": "C.UTF-8"}
    assert run("mono", "use.exe", cwd=tmp_path, env=environment) == ODD[0]


@pytest.mark.slow
def test_the_command_lists_its_files_and_starts_from_set_params(tmp_path):
    done = command("export", GAME, "--target", "c", "--out", tmp_path, "--set", "pitch=400")
    assert done.returncode == 0, done.stderr
    assert f"{tmp_path / 'game.h'}: " in done.stdout
    assert sa.Engine(tmp_path).state()["params"] == {"pitch": 400}


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"target": "wasm"}, "target"),
        ({"target": "web", "rates": [5]}, "rate"),
        ({"target": "web", "platforms": ["macos-arm64"]}, "only for the target c"),
        ({"target": "c", "platforms": ["macos-arm"]}, "macos-arm64"),
        ({"target": "web", "params": {"pich": 1}}, "pitch"),
    ],
)
def test_a_mistake_writes_nothing(options, cause, tmp_path):
    with pytest.raises(sa.PresetError, match=cause):
        export(GAME, tmp_path / "out", **options)
    assert os.listdir(tmp_path) == []


def test_without_a_linker_it_says_what_to_install(tmp_path):
    with mock.patch.dict(sys.modules, ziglang=None), pytest.raises(sa.PresetError, match="export]"):
        export(GAME, tmp_path, "c")


def test_a_file_of_the_users_is_never_replaced(tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(sa.PresetError, match=r"index\.html: no export wrote"):
        export(GAME, tmp_path, "web")
    assert contents(tmp_path) == {"index.html": b"mine"}


def test_exporting_again_removes_only_its_own_leftovers(tmp_path):
    write_export(tmp_path, "one", {"a": b"1", "inner/b": b"1", "shared": b"1"})
    write_export(tmp_path, "two", {"c": b"2", "shared": b"2"})
    (tmp_path / "notes").write_bytes(b"mine")
    write_export(tmp_path, "one", {"a": b"3"})
    left = {name: content for name, content in contents(tmp_path).items() if name[0] != "."}
    assert left == {"a": b"3", "c": b"2", "shared": b"2", "notes": b"mine"}
    assert not (tmp_path / "inner").exists()


@pytest.mark.parametrize("is_new", [True, False])
def test_an_export_that_fails_half_way_changes_nothing(is_new, tmp_path):
    if not is_new:
        write_export(tmp_path / "out", "one", {"a": b"1", "b": b"1"})
    before = contents(tmp_path)
    with pytest.raises(TypeError):
        write_export(tmp_path / "out", "one", {"a": b"2", "b": None})
    assert contents(tmp_path) == before
    assert (tmp_path / "out").exists() != is_new
