"""Small tools that the tests share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import synthaudio as sa
from synthaudio.api.offline import Rendering, gathered
from synthaudio.compiler.kernels.reference import reference_kernel
from synthaudio.preset.options import Export

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "docs" / "examples"
RATE = 48_000
# A test's instrument often has no envelope, which earns it a warning.
cuts_a_voice = pytest.mark.filterwarnings("ignore:.*voice is cut off")


def db(ratio):
    return 20 * np.log10(np.maximum(ratio, 1e-30))


def peak_db(audio):
    return db(np.abs(audio).max())


def difference_db(a, b):
    """The peak of a - b in dBFS, the shorter padded with silence."""
    frames = max(len(a), len(b))
    a, b = (np.pad(x.reshape(len(x), -1), ((0, frames - len(x)), (0, 0))) for x in (a, b))
    return peak_db(a.astype(float) - b)


def lone(out=None, nodes=None, params=None, **settings):
    """A preset of one instrument, called `it`."""
    nodes = {**(nodes or {}), **({} if out is None else {"out": out})}
    return sa.Preset(params=params, instruments={"it": {"nodes": nodes, **settings}})


def on_numpy(preset, **options):
    """As `sa.render`, on the reference path: about 2,000 frames a second, so keep it short."""
    return gathered(Rendering(preset, Export(**options), reference_kernel, block=256))


def pull(engine, frames, block=256):
    """That many frames of an engine. `block` is a size, or a function that gives the next."""
    blocks = []
    while frames:
        blocks.append(engine.render(min(frames, block() if callable(block) else block)))
        frames -= len(blocks[-1])
    return np.concatenate(blocks)


def command(*arguments, **options):
    """Run the real `synthaudio` command."""
    program = [sys.executable, "-m", "synthaudio", *map(str, arguments)]
    return subprocess.run(program, capture_output=True, text=True, **{"timeout": 300, **options})
