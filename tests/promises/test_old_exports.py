"""An export that an earlier release made still plays, and so do the games that it saved."""

import ctypes
import math
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import synthaudio as sa
from synthaudio.api.exported.library import Export, this_platform

OLD = Path(__file__).with_name("exported-1")
pytestmark = pytest.mark.skipif(
    this_platform() != "linux-x86_64", reason="the stored library is for another system or CPU"
)


def played(engine):
    engine.load("cave")
    engine.play("drip", params={"size": 0.9}, at="beat")
    engine.play("blip", gate=math.inf, position=(-3, 0, 0)).move((3, 0, -1), fade=1)
    engine.scene("wild", at="bar", fade="1 beat")
    first, saved = engine.render(30_000), engine.state()
    engine.set("pitch", 500)
    second = engine.render(9000)
    engine.restore(saved)
    return np.concatenate([first, second, engine.render(60_000)]), engine.events(), engine.clock


def test_an_old_export_plays_as_its_preset_does():
    (then, *said_then), (now, *said_now) = (played(sa.Engine(s)) for s in (OLD, OLD / "game.toml"))
    assert said_then == said_now
    assert abs(then - now).max() < 1e-4 * abs(now).max()


@pytest.mark.skipif(not find_spec("ziglang"), reason="there is no linker")
@pytest.mark.slow
def test_a_new_export_restores_what_an_old_one_saved_in_c(tmp_path):
    from synthaudio.targets.exporting import export

    export(OLD / "game.toml", tmp_path, "c")
    old, new, saved = sa.Engine(OLD), sa.Engine(tmp_path), ctypes.create_string_buffer(2**16)
    played(old)
    types = ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int
    size = Export(OLD).function("state", *types)(old._port.handle, saved, len(saved))
    assert Export(tmp_path).function("restore", *types)(new._port.handle, saved, size) == 0
    keys = "scene", "position", "tempo", "params", "faders"
    assert [new.state()[key] for key in keys] == [old.state()[key] for key in keys]
