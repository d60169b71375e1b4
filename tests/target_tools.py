"""Exports for tests, and a way to make the same calls on each kind of engine."""

import json
import math
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from support import ROOT, difference_db, peak_db

import synthaudio as sa
from synthaudio.targets.exporting import export

HERE = ROOT / "tests" / "targets"
GAME = HERE / "game.toml"
_FOLDER = tempfile.TemporaryDirectory(prefix="synthaudio-exports-")


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"{' and '.join(missing)} is not installed")


TARGETS = pytest.mark.parametrize("target", [pytest.param("web", marks=needs("node")), "c"])


def run(*program, **options):
    program = [*map(str, program)]
    result = subprocess.run(program, capture_output=True, text=True, timeout=600, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@cache
def exported(preset, target, rates=(48_000,), platforms=(), params=()):
    """The folder of an export that all of a run's tests share. They must leave it as it is."""
    folder = Path(tempfile.mkdtemp(dir=_FOLDER.name))
    name = sa.load(preset).name or "made"
    export(preset, folder, target, rates=rates, platforms=platforms, params=dict(params), name=name)
    (folder / "package.json").write_text('{"type": "module"}')
    return folder


class Recorder:
    """An engine that keeps a list of the calls that are made on it, its voices and its levels."""

    def __init__(self, preset, engine=sa.Engine, **options):
        self.preset, self.options, self.calls = preset, options, []
        self._objects, self._number = [engine(preset, **options)], 0
        self._root, self.rate = self, self._objects[0].rate

    @property
    def clock(self):
        return self._call("clock")

    def __getattr__(self, method):
        return lambda *given, **keys: self._call(method, *given, **keys)

    def _call(self, method, *given, **keys):
        root = self._root
        found = getattr(root._objects[self._number], method)
        result = found if method == "clock" else found(*given, **keys)
        root.calls.append((self._number, method, given, keys))
        if method not in ("play", "load"):
            return result
        handle = object.__new__(Recorder)
        handle._root, handle._number = root, len(root._objects)
        root._objects.append(result)
        return handle


class Outcome(NamedTuple):
    audio: np.ndarray
    reports: list  # what each call gave back, as JSON would have it


def _plain(value):
    if hasattr(value, "_asdict"):
        return value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [*map(_plain, value)]
    return "<inf>" if value == math.inf else value


def in_python(source, options, calls):
    objects, blocks, reports = [sa.Engine(source, **options)], [np.empty((0, 2))], []
    for owner, method, given, keys in calls:
        try:
            found = getattr(objects[owner], method)
            result = found if method == "clock" else found(*given, **keys)
        except sa.PresetError as error:
            result = {"error": str(error)}
        else:
            if method in ("render", "play", "load"):
                (blocks if method == "render" else objects).append(result)
                result = None
        reports.append(_plain(result))
    return Outcome(np.concatenate(blocks), reports)


def in_node(folder, options, calls):
    listed = [
        (owner, name, [*given, keys] if keys else given) for owner, name, given, keys in calls
    ]
    with tempfile.TemporaryDirectory() as scratch:
        script, audio = Path(scratch, "script.json"), Path(scratch, "audio.raw")
        script.write_text(json.dumps(_plain([options, *listed])))
        (module,) = folder.glob("*.js")
        reports = json.loads(run("node", HERE / "replay.mjs", module, script, audio))
        return Outcome(np.fromfile(audio, np.float32).reshape(-1, 2), reports)


def on_target(target, recorder, rates=(), **export_options):
    """Make a recorder's calls on an export of its preset."""
    folder = exported(recorder.preset, target, rates or (recorder.rate,), **export_options)
    return (in_node if target == "web" else in_python)(folder, recorder.options, recorder.calls)


def assert_same(target, recorder, rounding_db=-80, rates=()):
    got = on_target(target, recorder, rates)
    wanted = in_python(recorder.preset, recorder.options, recorder.calls)
    for call, one, other in zip(recorder.calls, got.reports, wanted.reports, strict=True):
        assert one == other, (call, one, other)
    assert got.audio.shape == wanted.audio.shape
    assert peak_db(wanted.audio) > -70
    assert difference_db(got.audio, wanted.audio) - peak_db(wanted.audio) < rounding_db
