"""Benchmark workloads for Chromium's OfflineAudioContext on a blank page.

Needs `playwright`, `psutil` and `chromium` on the PATH.
Usage: python chromium_peer.py <poly|fm|reverb|saw> OUT.wav

The times cover startRendering() only; CPU time is that of the renderer processes.
"""

import base64
import json
import shutil
import struct
import sys
import time

import psutil
from common import SR, impulse_response
from playwright.sync_api import sync_playwright

SECONDS = {"poly": 30, "fm": 30, "reverb": 60, "saw": 6}
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]

BUILD = """([workload, seconds, responseJson]) => {
  const ctx = (window.ctx = new OfflineAudioContext(2, seconds * 48000, 48000));
  const gain = (gain) => new GainNode(ctx, { gain });
  const oscillator = (type, frequency = 440) => {
    const node = new OscillatorNode(ctx, { type, frequency });
    node.start();
    return node;
  };
  const fall = (param, first, last, start) =>
    param.setValueAtTime(first, start).exponentialRampToValueAtTime(last, start + 0.5);

  // One lasting voice whose notes are parameter automation.
  function addVoice(voice) {
    const amp = gain(0), source = oscillator(workload === "poly" ? "sawtooth" : "sine");
    amp.connect(new StereoPannerNode(ctx, { pan: (2 * voice) / 63 - 1 })).connect(ctx.destination);
    let lowpass, modulator, depth;
    if (workload === "poly") {
      lowpass = new BiquadFilterNode(ctx, { Q: 20 * Math.log10(2) }); // Q in dB
      lowpass.frequency.automationRate = source.frequency.automationRate = "k-rate";
      source.connect(lowpass).connect(amp);
    } else {
      modulator = oscillator("sine");
      modulator.frequency.automationRate = "k-rate";
      modulator.connect((depth = gain(0))).connect(source.frequency);
      source.connect(amp);
    }
    for (let note = 0; note < 60; note++) {
      const start = note / 2, hz = 440 * 2 ** ((36 + ((7 * voice + 5 * note) % 48) - 69) / 12);
      source.frequency.setValueAtTime(hz, start);
      if (lowpass) fall(lowpass.frequency, 4000, 400, start);
      else {
        modulator.frequency.setValueAtTime(2 * hz, start);
        depth.gain.setValueAtTime(3 * hz, start).setTargetAtTime(0, start, 0.2);
      }
      amp.gain.setValueAtTime(0, start);
      for (const [level, offset] of [[1, 0.01], [0.6, 0.11], [0.6, 0.4], [0, 0.5]])
        amp.gain.linearRampToValueAtTime(level / 64, start + offset);
    }
  }

  if (workload === "reverb") {
    const buffer = ctx.createBuffer(2, 3 * 48000, 48000);
    JSON.parse(responseJson).forEach((data, c) => buffer.copyToChannel(new Float32Array(data), c));
    const convolver = new ConvolverNode(ctx, { buffer, disableNormalization: true });
    oscillator("sawtooth", 110).connect(gain(0.5)).connect(convolver).connect(ctx.destination);
  } else if (workload === "saw") {
    const source = oscillator("sawtooth");
    [440, 2093, 4186].forEach((hz, i) => source.frequency.setValueAtTime(hz, 2 * i));
    source.connect(gain(0.5)).connect(ctx.destination);
  } else for (let voice = 0; voice < 64; voice++) addVoice(voice);
}"""
RENDER = "async () => { window.rendered = await ctx.startRendering(); }"
READ = """() => {
  const samples = new Float32Array(2 * rendered.length);
  for (const c of [0, 1]) rendered.getChannelData(c).forEach((x, i) => (samples[2 * i + c] = x));
  return new Uint8Array(samples.buffer).toBase64();
}"""


def renderer_cpu():
    total = 0.0
    for child in psutil.Process().children(recursive=True):
        try:
            if "--type=renderer" in " ".join(child.cmdline()):
                total += sum(child.cpu_times()[:2])
        except psutil.NoSuchProcess:
            pass
    return total


def main(workload, out):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page()
        response = json.dumps(impulse_response()) if workload == "reverb" else None
        page.evaluate(BUILD, [workload, SECONDS[workload], response])
        time.sleep(2)  # let the browser finish starting
        cpu, wall = renderer_cpu(), time.perf_counter()
        page.evaluate(RENDER)
        wall, cpu = time.perf_counter() - wall, renderer_cpu() - cpu
        data = base64.b64decode(page.evaluate(READ))
        size = len(data)
        fields = (b"RIFF", 36 + size, b"WAVEfmt ", 16, 3, 2, SR, 8 * SR, 8, 32, b"data", size)
        with open(out, "wb") as file:
            file.write(struct.pack("<4sI8sIHHIIHH4sI", *fields) + data)
        browser.close()
    print(json.dumps({"cpu_s": cpu, "wall_s": wall}))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in SECONDS:
        sys.exit(__doc__)
    main(*sys.argv[1:])
