"""`synthaudio match` looks for hidden settings, and must come within a tenth of its first distance.

python benchmarks/match.py [--round 0] [--time 45] [PRESET ...]

Each target has every knob at a random value. It is resampled, turned down, given one or two
channels and up to a second of silence, and saved in 16 bits. Each round draws all of those anew.
The time is the whole command's, with its start-up.
"""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

import synthaudio as sa

PRESETS = ["zap.toml", "coin", "kick", "laser", "snare", "bell", "footstep", "explosion"]
MANUAL = Path(__file__).parent.parent / "docs" / "presets.md"


def hide(preset, dice, path):
    """Write a target, and return its settings and rate."""
    hidden = {name: dice.uniform(knob.min, knob.max) for name, knob in preset.knobs.items()}
    rate = dice.choice([16_000, 22_050, 44_100, 48_000, 96_000])
    sound = sa.render(preset, params=hidden, channels=dice.choice([1, 2]))
    sound = resample_poly(sound, rate, 48_000)
    sound *= 10 ** (dice.uniform(-24, -1) / 20) / abs(sound).max()
    soundfile.write(path, np.pad(sound, ((dice.randrange(rate), 0), (0, 0))), rate, "PCM_16")
    return hidden, rate


def find(name, dice, seconds, folder):
    source = folder / name if name == "zap.toml" else name
    preset, target, out = sa.load(source), folder / "target.wav", folder / "found.toml"
    hidden, rate = hide(preset, dice, target)
    out.unlink(missing_ok=True)
    command = [sys.executable, "-m", "synthaudio", "match", source, target, out, "--time", seconds]
    began, used = time.perf_counter(), sum(os.times()[2:4])
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    took, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - used
    before, after = map(float, re.findall(r"([\d.]+) dB", report)[:2])
    knobs = sa.load(out).knobs.items()
    error = max(abs(knob.default - hidden[key]) / (knob.max - knob.min) for key, knob in knobs)
    passed = after <= before / 10 and took < 60
    figures = f"{before:7.2f} {after:7.3f} {error:10.1%} {took:6.1f} {cpu:6.1f}"
    print(f"{name:20} {rate:6} {figures}{'' if passed else '  missed'}", flush=True)
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=PRESETS)
    parser.add_argument("--round", type=int, default=0)
    parser.add_argument("--time", default="45")
    args = parser.parse_args()
    print(f"{'preset':20} {'Hz':>6} {'before':>7} {'after':>7} {'worst knob':>10} {'s':>6} CPU s")
    with tempfile.TemporaryDirectory() as temporary:
        zap = re.search(r"# zap\.toml\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1]
        (Path(temporary) / "zap.toml").write_text(zap, "utf-8")
        results = [
            find(name, random.Random(f"{name} {args.round}"), args.time, Path(temporary))
            for name in args.presets
        ]
    print(f"{sum(results)} of {len(results)} found")
    sys.exit(not all(results))
