"""The studio's quick build gives the very samples of `synthaudio export`."""

import gc
from pathlib import Path

import numpy as np
import pytest
from target_tools import GAME, exported, in_node, needs

import synthaudio as sa
from synthaudio.preset.finding import bundled_names, find
from synthaudio.studio.building import build
from synthaudio.studio.jobs import Settings
from synthaudio.targets.bundle import Bundler
from synthaudio.targets.web import compiling
from synthaudio.targets.web.binary import local_counts


def heard(folder, sounds):
    calls = [(0, "play", [name], {"position": [1, 0, -1]}) for name in sounds]
    return in_node(folder, {"seed": 3}, [*calls, (0, "render", [48_000], {})]).audio


def built(source, folder):
    """Write the studio's build as an export's files, and return the names of its sounds."""
    data, module = build(sa.load(source), Settings({}))
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "preset.js").write_text(data["script"], "utf-8")
    (folder / "preset.48000.wasm").write_bytes(module)
    return [sound["name"] for sound in data["sounds"]]


ORIGINALS = [n for n in bundled_names() if "extends = " not in find(n).read_text("utf-8")]


@needs("node")
@pytest.mark.slow
@pytest.mark.parametrize("name", ORIGINALS)
def test_every_bundled_graph_plays_in_the_studio(name, tmp_path):
    assert heard(tmp_path, built(name, tmp_path)[:1]).any()


@needs("node")
@pytest.mark.slow
@pytest.mark.parametrize("source", ["laser", "struck_bar", GAME], ids=["laser", "copies", "game"])
def test_a_build_and_an_export_agree_in_every_bit(source, tmp_path):
    sounds = built(source, tmp_path)
    shipped = heard(exported(source, "web", (48_000,)), sounds)
    assert abs(shipped).max() > 0.01
    np.testing.assert_array_equal(heard(tmp_path, sounds), shipped)


def test_a_kernel_with_too_many_locals_is_compiled_as_for_an_export(monkeypatch):
    sums = "\n".join(f"store volatile i64 %x{n}, ptr %p" for n in range(40))
    loads = "\n".join(f"%x{n} = load volatile i64, ptr %p" for n in range(40))
    text = f"define void @many(ptr %p) {{\n{loads}\n{sums}\nret void\n}}"
    monkeypatch.setattr(compiling.cache, "read", lambda _: None)
    monkeypatch.setattr(compiling.cache, "write", lambda *_: None)
    compiled = compiling._kernel.__wrapped__
    quick, slow = compiled(text, True), compiled(text, False)
    assert quick != slow
    assert 39 <= max(local_counts(quick)) < 200
    monkeypatch.setattr(compiling, "_MOST_LOCALS", 38)
    assert compiled(text, True) == slow


def test_a_build_is_not_kept_in_memory():
    """A worker makes one for each edit, and each may hold all of a preset's recordings."""
    build(sa.load("laser"), Settings({}))
    gc.collect()
    assert not any(type(each) is Bundler for each in gc.get_objects())


def test_only_a_param_that_is_read_at_the_start_needs_a_new_player():
    def stamps(source, name, *values):
        preset = sa.load(source)
        return {build(preset, Settings({name: v})).data["stamp"] for v in values}

    assert len(stamps(Path(__file__).with_name("song.toml"), "speed", 100, 200)) == 2
    assert len(stamps("laser", "power", 0.1, 0.9)) == 1
