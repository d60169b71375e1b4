"""Programs in C, C# and Lua play a C export, on this machine and on emulated ones."""

import math
import os
import re
import shutil
import struct
import sys
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from live_recordings import match
from live_tools import Card
from support import RATE, ROOT, difference_db, peak_db, pull
from target_tools import GAME, HERE, exported, needs, run

import synthaudio as sa
from synthaudio.targets.c.header import function_name, listed_arguments
from synthaudio.targets.c.platforms import PLATFORMS
from synthaudio.targets.interface import METHODS

STRICT = "-Wall", "-Wextra", "-Werror", "-pedantic"
ZIG = sys.executable, "-m", "ziglang", "cc"


@cache
def story():
    """What story.c and story.cs must print, and the sound that they must write."""
    engine, lines, blocks = sa.Engine(GAME, seed=7, params={"pitch": 330}), [], []

    def play_on(count):
        blocks.append(pull(engine, 500 * count, 500))
        lines.extend(f"{e.kind}|{e.name}|{e.seconds:.6f}" for e in engine.events())

    play_on(20)
    voice = engine.play("blip", note=3, gate=math.inf, position=(-4, 0, -1))
    voice.move((4, 0, -1), fade=0.5)
    engine.scene("wild", at="bar", fade="1 beat")
    engine.mark("dör", at="1:3")
    play_on(120)
    saved = engine.state()
    voice.release()
    engine.load("cave")
    engine.play("drip")
    engine.set("pitch", 500, fade=0.1)
    play_on(30)
    engine.restore(saved)
    play_on(30)
    assert {"scene|wild|1.000000", "mark|dör|0.500000"} < set(lines)
    clock = engine.clock
    return [*lines, f"{clock.scene}|{clock.bar}|{clock.beat}"], np.concatenate(blocks)


def assert_tells_the_story(folder, *program, **environment):
    environment = {**os.environ, "LD_LIBRARY_PATH": str(folder), **environment}
    said = run(*program, "out.raw", cwd=folder, env=environment, encoding="utf-8")
    lines, audio = story()
    assert said.splitlines() == lines
    heard = np.fromfile(folder / "out.raw", np.float32).reshape(-1, 2)
    assert difference_db(heard, audio) < peak_db(audio) - 80


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(exported(GAME, "c"), tmp_path / "export")


def gcc(folder, source):
    flags = *STRICT, "-std=c11", "-I.", "-L.", "-lgame", "-pthread"
    run("gcc", HERE / source, *flags, "-o", "program", cwd=folder)
    return folder / "program"


@needs("gcc")
def test_a_c_program(folder):
    assert_tells_the_story(folder, gcc(folder, "story.c"))


@needs("gcc")
@pytest.mark.slow
def test_the_manuals_c_plays_a_scene_change(tmp_path):
    page = (ROOT / "docs" / "export-c.md").read_text("utf-8")
    (tmp_path / "game.c").write_text(page.split("```c\n")[1].split("```")[0])
    shutil.copytree(exported("necromancer", "c"), tmp_path / "sound")
    run("sh", "-c", page.split("```text\n")[1].split("```")[0], cwd=tmp_path)
    assert "scene battle\n" in run(tmp_path / "game")


@needs("gcc", "qemu-x86_64-static")
@pytest.mark.slow
@pytest.mark.parametrize("cpu", ["qemu64", "Haswell"], ids=["no AVX", "no AVX-512"])
def test_an_older_cpu(folder, cpu):
    assert_tells_the_story(folder, "qemu-x86_64-static", "-cpu", cpu, gcc(folder, "story.c"))


@needs("gcc", "qemu-x86_64-static")
def test_each_cpu_gets_the_quickest_kernels_that_it_can_run(tmp_path):
    program, names = tmp_path / "program", [t.cpu for t in PLATFORMS["linux-x86_64"].targets]
    run("gcc", HERE / "best_cpu.c", *STRICT, "-I", ROOT / "synthaudio/targets/c", "-o", program)
    lacking = [f"Haswell,-{flag}" for flag in ("avx2", "fma", "bmi2", "abm", "movbe", "xsave")]
    expected = dict.fromkeys(["qemu64", "IvyBridge", *lacking], "x86-64") | {"Haswell": "x86-64-v3"}
    chosen = {cpu: names[int(run("qemu-x86_64-static", "-cpu", cpu, program))] for cpu in expected}
    assert chosen == expected
    has_avx512 = "avx512vl" in Path("/proc/cpuinfo").read_text().split()  # QEMU has none
    assert (names[int(run(program))] == "x86-64-v4") == has_avx512


@needs("objdump")
def test_the_library_has_wide_kernels_and_needs_only_the_c_library(folder):
    headers = run("objdump", "-p", folder / "libgame.so")
    needed = set(re.findall(r"NEEDED +(\S+)", headers))
    assert "libc.so.6" in needed
    assert needed <= {"libc.so.6", "libm.so.6", "libpthread.so.0"}
    code = run("objdump", "-d", folder / "libgame.so")
    assert re.search(r"vfmadd\w+ps .*ymm", code)
    assert "%zmm" in code


@needs("gcc")
def test_misuse_gives_error_codes_and_rendering_never_allocates(folder):
    said = run(gcc(folder, "misuse.c"), env={"LD_LIBRARY_PATH": str(folder)})
    assert said.splitlines()[:10] == ["done"]


@needs("gcc")
@pytest.mark.slow
def test_random_calls_never_crash_hang_or_stop_the_engine(folder):
    values = {"point": "point", "place": "ONE_OF(times)", "number": "number()"}
    owners = {"engine": [], "voice": ["ONE_OF(voices)"], "level": ["ONE_OF(names)"]}
    cases = []
    for number, method in enumerate(method for method in METHODS if method.name != "play"):
        listed = [values.get(each.kind, "ONE_OF(names)") for each in listed_arguments(method)]
        arguments = ", ".join(["engine", *owners[method.owner], *listed, "&timing"])
        cases.append(f"case {number}: return game_{function_name(method)}({arguments});\n")
    (folder / "calls.h").write_text("".join(cases))
    program = gcc(folder, "fuzz.c")
    for seed in range(6):
        accepted, refused = run(program, seed, env={"LD_LIBRARY_PATH": str(folder)}).split()
        assert min(int(accepted), int(refused)) > 1000


def test_the_header_is_c_plus_plus_too(folder):
    (folder / "use.cpp").write_text('#include "game.h"\nint main() { return !game_open(48000); }')
    run(*ZIG, *STRICT, "-c", "use.cpp", cwd=folder)
    assert b"\0game_open\0" in (folder / "use.o").read_bytes()


@needs("mcs", "mono")
def test_a_c_sharp_program(folder):
    run("mcs", "-warnaserror", "-out:story.exe", HERE / "story.cs", "game.cs", cwd=folder)
    assert_tells_the_story(folder, "mono", "story.exe")


@needs("mcs", "mono")
@pytest.mark.parametrize("channels", [1, 2, 6])
def test_the_unity_component_fills_any_speaker_layout(channels, folder):
    run("mcs", "-d:UNITY_5_3_OR_NEWER", "-out:unity.exe", HERE / "unity.cs", "game.cs", cwd=folder)
    run("mono", "unity.exe", channels, "out.raw", cwd=folder)
    heard = np.fromfile(folder / "out.raw", np.float32).reshape(-1, channels)
    stereo = np.pad(sa.Engine(GAME).render(25_000), ((RATE // 500, 0), (0, 4)))[:25_000]
    wanted = stereo[:, :channels] if channels > 1 else stereo.sum(axis=1) / 2
    assert difference_db(heard, wanted) < peak_db(wanted) - 80


def lua_game(folder):
    """Write the manual's main.lua, and return its sound if a key is pressed after one update."""
    page = (ROOT / "docs" / "export-engines.md").read_text("utf-8")
    (folder / "main.lua").write_text(
        page.split("```lua\n")[1].split("```")[0].replace("crypt", "game")
    )
    engine = sa.Engine(GAME)
    before = engine.render(4 * 1024)
    engine.scene("wild", at="bar")
    return np.concatenate([before, engine.render(10 * RATE)])


@needs("luajit")
def test_the_manuals_lua_plays_a_scene_change(folder):
    wanted = lua_game(folder)
    run("luajit", HERE / "love.lua", cwd=folder)
    heard = np.fromfile(folder / "out.raw", np.int16).reshape(-1, 2)[RATE // 500 :] / 32767
    assert difference_db(heard, wanted[: len(heard)]) < -88


@needs("love")
@pytest.mark.slow
def test_love_itself_plays_it_on_a_sound_card(folder, tmp_path):
    wanted = lua_game(folder)
    shutil.copy(HERE / "conf.lua", folder)
    with closing(Card(tmp_path)) as card:
        run("love", folder, env={**os.environ, **card.environment, "ALSOFT_DRIVERS": "pulse"})
    heard = match(card.recording(), wanted)
    assert heard.seconds > 2
    assert heard.difference_db < -80


def cross_compiled(platform, folder):
    shutil.copytree(exported(GAME, "c", platforms=(platform,)), folder, dirs_exist_ok=True)
    linked = next(folder.glob("*.lib"), PLATFORMS[platform].file.format("game"))
    target = "-target", PLATFORMS[platform].zig, "-O2", "-s", "-I."
    run(*ZIG, *target, HERE / "story.c", linked, "-o", "story.exe", cwd=folder)
    return folder / "story.exe"


@pytest.mark.slow
def test_libraries_of_one_name_get_a_folder_each():
    folder = exported(GAME, "c", platforms=("linux-arm64", "linux-x86_64"))
    found = sorted(str(path.relative_to(folder)) for path in folder.rglob("*.so"))
    assert found == ["linux-arm64/libgame.so", "linux-x86_64/libgame.so"]
    assert sa.Engine(folder).render(999).any()


@needs("wine")
@pytest.mark.slow
def test_the_windows_dll(tmp_path):
    program = cross_compiled("windows-x86_64", tmp_path)
    wine = {"WINEPREFIX": str(tmp_path / "wine"), "WINEDEBUG": "-all"}
    try:
        assert_tells_the_story(tmp_path, "wine", program, **wine)
    finally:
        shutil.rmtree(tmp_path / "wine", ignore_errors=True)  # over a gigabyte


@needs("qemu-aarch64-static")
@pytest.mark.slow
def test_linux_on_arm(tmp_path):
    program = cross_compiled("linux-arm64", tmp_path)
    assert_tells_the_story(tmp_path, "qemu-aarch64-static", "-L", "/usr/aarch64-linux-gnu", program)


@pytest.mark.parametrize(
    "platform, cpu",
    [("macos-x86_64", 0x1000007), ("macos-arm64", 0x100000C), ("windows-arm64", 0xAA64)],
)
@pytest.mark.slow
def test_a_program_links_for_a_system_that_cannot_be_run_here(platform, cpu, tmp_path):
    content = cross_compiled(platform, tmp_path).read_bytes()
    if "macos" in platform:
        assert struct.unpack_from("<2I", content) == (0xFEEDFACF, cpu)
        assert b"@rpath/libgame.dylib" in content
    else:
        assert struct.unpack_from("<H", content, content.index(b"PE\0\0") + 4) == (cpu,)
