"""A studio of the tests' own, and a page of it in Chromium whose sound is recorded."""

import base64
import http.client
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import pytest
from browser import QUIET

# CI names another, in which the wheel is installed.
_PYTHON = os.environ.get("SYNTHAUDIO_STUDIO_PYTHON", sys.executable)
# Whatever the page connects to a context's destination is also sent to a recorder.
RECORDER = """(() => {
    if (!window.AudioWorklet) return;  // on about:blank
    const worklet = `registerProcessor("recorder", class extends AudioWorkletProcessor {
        process([[left, right]]) {
            if (left?.some(Boolean) || right?.some(Boolean)) this.loud = currentFrame;
            const isOn = !!left && currentFrame - this.loud < 9600;
            if (isOn || this.wasOn) this.port.postMessage(isOn && [left, right]);
            this.wasOn = isOn;
            return true;
        }
    })`;
    const url = URL.createObjectURL(new Blob([worklet], { type: "text/javascript" }));
    const { connect } = AudioNode.prototype;
    const { addModule } = AudioWorklet.prototype;
    window.heard = [];
    window.sounding = new Set();
    window.AudioContext = class extends AudioContext {
        constructor(options) {
            super(options);
            this.tap = new GainNode(this);
            const ready = addModule.call(this.audioWorklet, url).then(() => {
                const shape = { numberOfOutputs: 0, channelCountMode: "explicit" };
                this.recorder = new AudioWorkletNode(this, "recorder", shape);
                this.recorder.port.onmessage = ({ data }) => {
                    sounding[data ? "add" : "delete"](this);
                    if (data) heard.push({ left: data[0], right: data[1], at: performance.now() });
                };
                this.tap.connect(this.recorder);
            });
            this.audioWorklet.addModule = (script) =>
                ready.then(() => addModule.call(this.audioWorklet, script));
        }
    };
    AudioNode.prototype.connect = function (target) {
        if (target === this.context.destination) connect.call(this, this.context.tap);
        return connect.call(this, target);
    };
})()"""
_SETTLING = 9600  # frames in which a command arrives and its fade ends
_TAKE = """() => new Promise((resolve) => {
    const samples = new Float32Array(256 * heard.length);
    heard.splice(0).forEach(({ left, right }, n) => {
        samples.set(left, 256 * n);
        samples.set(right, 256 * n + 128);
    });
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.readAsDataURL(new Blob([samples]));
})"""


def until(condition, seconds=40):
    """Wait for a condition to be true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return value


class Server:
    """`synthaudio studio`, running in a folder."""

    def __init__(self, folder, *words):
        self.folder = folder
        self.process = subprocess.Popen(
            [_PYTHON, "-m", "synthaudio", "studio", *words, "--no-browser"],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        self.address = line.split()[-1]
        parts = urlsplit(self.address)
        self.port, self.prefix, self.origin = parts.port, parts.path, f"http://{parts.netloc}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.process.send_signal(signal.SIGTERM)
            complaints = self.process.communicate(timeout=30)[1]
            assert all("compiling its runtime" in line for line in complaints.splitlines()), (
                complaints
            )
            assert self.process.returncode == 130

    def send(self, method, path, body=None, **headers):
        """Send a request, and return its connection."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, path, body, {k: v for k, v in headers.items() if v})
        return connection

    def begin(self, name, /, **asked):
        return self.send("POST", f"{self.prefix}api/{name}", json.dumps(asked), Origin=self.origin)

    def ask(self, name, /, **asked):
        """Make one of the page's requests. The answer has its `status` and its `content` too."""
        response = self.begin(name, **asked).getresponse()
        head, _, content = response.read().partition(b"\n")
        return {**json.loads(head), "status": response.status, "content": content}


@contextmanager
def chromium():
    api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with api.sync_playwright() as driver:
        flags = [*QUIET, "--disable-gpu", "--autoplay-policy=no-user-gesture-required"]
        yield driver.chromium.launch(executable_path=program, args=flags)


class Studio:
    """The page, as someone uses it. `errors` holds all that its console has complained of."""

    def __init__(self, browser, **options):
        self.context = browser.new_context(viewport={"width": 1366, "height": 768}, **options)
        self.context.add_init_script(RECORDER)
        self.context.set_default_timeout(90_000)
        self.page, self.errors = self.context.new_page(), []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        self.text = self.page.get_by_label("Preset text")

    def open(self, address):
        self.page.goto(address)
        self.page.locator("#length:not(:empty)").wait_for()
        self.settle()
        return self

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).filter(visible=True).last

    def slider(self, name):
        return self.page.get_by_role("slider", name=name, exact=True)

    def number(self, id):
        """The number in one of the readouts."""
        return float(self.page.locator(f"#{id}").inner_text().replace("−", "-").split()[0])

    def settle(self):
        """Wait until nothing has been building or measuring for longer than a slider's pause."""
        self.page.evaluate("""async () => {
            for (let idle = 0; idle < 16; idle = document.body.ariaBusy === "true" ? 0 : idle + 1) {
                await new Promise((resolve) => setTimeout(resolve, 20));
            }
        }""")

    def take(self):
        """What has been recorded since the last call, shaped (frames, 2), less long silences."""
        samples = np.frombuffer(base64.b64decode(self.page.evaluate(_TAKE)), np.float32)
        return samples.reshape(-1, 2, 128).transpose(0, 2, 1).reshape(-1, 2)

    def wait_for_silence(self):
        until(lambda: self.page.evaluate("[...sounding].every((c) => c.state === 'closed')"))

    def hear(self, action):
        """The sound that an action starts, to its end."""
        self.wait_for_silence()
        self.take()
        action()
        until(lambda: self.page.evaluate("heard.length") or self.errors)
        self.settle()
        self.wait_for_silence()
        return self.take()

    def listen(self, seconds):
        """The next stretch of a sound that is going on."""
        self.page.evaluate("heard.length = 0")
        frames = round(seconds * 48_000)
        until(lambda: self.page.evaluate("heard.length") * 128 >= frames + _SETTLING)
        return self.take()[-frames:]
