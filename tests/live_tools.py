"""A virtual sound card, and a small preset to play on it."""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from ctypes.util import find_library
from functools import wraps
from queue import Queue
from threading import Thread
from unittest import mock

import numpy as np
import pytest
import soundfile
from support import RATE, ROOT

import synthaudio as sa
from synthaudio.api.live.audition import Audition
from synthaudio.api.live.stream import Stream
from synthaudio.plan.machine import Callback
from synthaudio.runtime.live.output import LOOKAHEAD

DELAY = round(LOOKAHEAD * RATE)  # frames, of the safety limiter
PATIENCE = 30  # seconds. Only a failing test waits this long, so a busy machine does no harm

GAME = """
tempo = 240
seed = 3
scene = "calm"
params = { pitch = { default = 220, min = 100, max = 900 } }
timeline = [{ at = "1:2", fader = "main", value = "pitch / 300", fade = 0.1 }]
tracks = [
  { instrument = "hum", layer = "low", notes = "A2 W", velocity = 0.5 },
  { instrument = "blip", layer = "high", notes = "(A4 E | C5 E) E5 E", pan = 0.5 },
]
layers.low.effects = [{ type = "reverb", seconds = 0.2, wet = 0.3 }]
scenes.calm.layers = { low = 1, high = 0.3 }
scenes.wild = { layers = { low = 0.5, high = 1 }, timeline = [{ at = "1:2", mark = "roar" }] }

[instruments.hum.nodes]
tone = { type = "sine", freq = "pitch" }
air = { type = "noise" }
out = "0.05 * (tone + 0.2 * air) * velocity"

[instruments.blip]
gate = 0.05
nodes.tone = { type = "triangle" }
nodes.level = { type = "adsr", attack = 0.005, release = 0.02 }
nodes.out = "0.05 * tone * level * velocity"
"""


def wait_for(condition):
    """Its first true result."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


def pitch_of(audio):
    spectrum = abs(np.fft.rfft(audio[:, 0] * np.hanning(len(audio))))
    return spectrum.argmax() * RATE / len(audio)


def in_own_process(test):
    """Runs a test in a new Python, as it may hang, or leave PortAudio unfit for the next."""

    @wraps(test)
    def outside(**fixtures):
        name = os.environ["PYTEST_CURRENT_TEST"].removesuffix(" (call)")
        program = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-m", "", name]
        options = {"cwd": ROOT, "env": {**os.environ, "IN_OWN_PROCESS": "1"}, "text": True}
        result = subprocess.run(program, capture_output=True, timeout=4 * PATIENCE, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        if "1 passed" not in result.stdout:
            pytest.skip(result.stdout)

    return test if "IN_OWN_PROCESS" in os.environ else outside


def fill(output, frames, block=256):
    """Calls an output's callback as PortAudio would, and returns the sound."""
    callback, pointer, count = Callback(output), ctypes.c_void_p, ctypes.c_ulong
    signature = ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer, count, pointer, count, pointer)
    call, times = signature(callback.address), np.zeros(3)
    out = np.empty((frames, 2), np.float32)
    for first in range(0, frames, block):
        part = out[first : first + block]
        call(None, part.ctypes.data, len(part), times.ctypes.data, 0, callback.context)
        callback.raise_if_crashed()
    output.heard(True)
    return out


class Cardless(sa.Player):
    """A player whose sound is made only when the test asks, so that its timing is exact."""

    def __init__(self, *arguments, **options):
        with mock.patch.object(Stream, "start"):
            super().__init__(*arguments, **options)

    def reopen(self):
        with mock.patch.object(Stream, "start"):
            super().reopen()

    def render(self, frames, block=256):
        return fill(self._output, frames, block)

    def all_events(self):
        time.sleep(0.05)  # they are held back until their block would have been heard
        return self.events()


class CardlessAudition(Cardless, Audition):
    pass


class Card:
    """A sound server of our own. `environment` makes it the only device."""

    def __init__(self, folder):
        if not (shutil.which("pulseaudio") and shutil.which("parec") and find_library("portaudio")):
            pytest.skip("needs pulseaudio, pulseaudio-utils, libasound2-plugins and libportaudio2")
        self.file = folder / f"{os.urandom(4).hex()}.wav"
        hold = "import json, os; print(json.dumps(dict(os.environ)), flush=True); os.read(0, 1)"
        script = [ROOT / "tests" / "virtual-device", "--record", self.file, "--"]
        self._process = subprocess.Popen(
            [*script, sys.executable, "-S", "-c", hold],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        given = json.loads(self._process.stdout.readline() or pytest.fail(self._complaint()))
        ours = ("ALSA_", "PULSE_", "JACK_", "VIRTUAL_")
        self.environment = {name: value for name, value in given.items() if name.startswith(ours)}
        self._server, self._frozen = int(given["VIRTUAL_DEVICE_PID"]), False

    def _complaint(self):
        return self._process.stderr.read().decode()

    def unplug(self):
        os.kill(self._server, signal.SIGKILL)

    def freeze(self, frozen=True):
        self._frozen = frozen
        os.kill(self._server, signal.SIGSTOP if frozen else signal.SIGCONT)

    def close(self):
        if self._frozen:
            self.freeze(False)
        if self._process.returncode is None:
            self._process.communicate(timeout=PATIENCE)

    def recording(self):
        self.close()
        return soundfile.read(self.file, dtype="float32")[0]


class Running:
    """A Python program of ours, and the lines that it prints."""

    def __init__(self, *arguments):
        self.process = subprocess.Popen(
            [sys.executable, "-u", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.said, self._lines = [], Queue()
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.said.append(line)
            self._lines.put(line)
        self._lines.put(None)

    def line_with(self, text):
        while text not in (
            line := self._lines.get(timeout=PATIENCE) or pytest.fail(str(self.said))
        ):
            pass
        return line.strip()

    def status(self):
        status = self.process.wait(PATIENCE)
        self._reader.join(PATIENCE)
        return status

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.status()
        self.process.__exit__(*exception)
