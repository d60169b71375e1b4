"""Tools for the tests of exported files."""

import shutil
import struct
import subprocess

import numpy as np
import pytest
import soundfile
from support import lone

SAW = {"type": "saw", "freq": 220}
NOISE = {"type": "noise", "color": "pink"}

STEP = """
[instruments.step]
gate = 0
[instruments.step.nodes]
long = { type = "random", min = 0.06, max = 0.3 }
hard = { type = "random", min = 0.05, max = 0.6 }
hiss = { type = "noise", color = "pink" }
fall = { type = "ramp", points = [{ at = 0.002, to = 1 }, { at = "long", to = 0 }] }
out = "hiss * fall * hard"
"""


def tone(level=0.5, seconds=1.0, freq=997, **settings):
    return lone(f"a * {level}", {"a": {"type": "sine", "freq": freq}}, gate=seconds, **settings)


def read(path, dtype="float64"):
    return soundfile.read(path, dtype=dtype, always_2d=True)[0]


def rms(audio):
    return np.sqrt(np.mean(np.square(audio)))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def names(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))


def tool(name, *arguments):
    """What another program prints."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *map(str, arguments)], capture_output=True, timeout=100)
    assert done.returncode == 0, done.stderr
    return (done.stdout + done.stderr).decode(errors="replace")


def chunks(path):
    """Of a RIFF file, whose sizes must add up."""
    data, found, at = path.read_bytes(), {}, 12
    assert struct.unpack_from("<4sI4s", data) == (b"RIFF", len(data) - 8, b"WAVE")
    while at < len(data):
        name, size = struct.unpack_from("<4sI", data, at)
        found[name.decode()] = data[at + 8 : at + 8 + size]
        at += 8 + size + size % 2
    assert at == len(data)
    return found
