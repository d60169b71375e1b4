"""Times banks of resonators against Csound's `mode` and SuperCollider's `Klank`.

python benchmarks/resonators.py [--runs 3]

It needs `csound`, `scsynth` and `supriya`. Each peer is timed as a whole process, less the time of
one that plays almost nothing. Before a time counts, the sound must be within 1 dB of its formula.
"""

import argparse
import os
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from peers.common import SR, child_cpu
from supriya import OscBundle, OscMessage, synthdef
from supriya.ugens import Impulse, Klank, Out

import synthaudio as sa
from synthaudio.compiler import llvm
from synthaudio.plan.voicings import kernel_for

WORK = [(64, 32, 10), (1, 256, 60)]  # voices, resonators in each, seconds
STRIKES = 2  # a second. Both peers ring at half the level of an impulse, so theirs is doubled


def pitches(voices):
    return [60 + 1.37 * voice for voice in range(voices)]


def modes(count):
    """The ratio and the decay of each."""
    return [(1 + 47.3 * n / count, 1.5 / (1 + 4 * n / count)) for n in range(count)]


def preset(voices, count, seconds):
    bank = sa.Resonator(
        sa.expr("hit * 0.001"),
        freq=f"freq * (1 + 47.3 * index / {count})",
        decay=f"1.5 / (1 + 4 * index / {count})",
        count=count,
    )
    bell = sa.Instrument({"hit": sa.Pulse(STRIKES), "out": bank}, stop=seconds)
    notes = [{"at": 0, "play": "bell", "note": 12 * np.log2(f / 440)} for f in pitches(voices)]
    return sa.Preset(instruments={"bell": bell}, timeline=notes)


def ours(voices, count, seconds, folder):
    piece, start = preset(voices, count, seconds), time.process_time()
    audio = sa.render(piece)
    return time.process_time() - start, audio[:, 0]


def ours_in_blocks(voices, count, seconds, folder):
    engine, start = sa.Engine(preset(voices, count, seconds)), time.process_time()
    blocks = [engine.render(256) for _ in range(seconds * SR // 256)]
    return time.process_time() - start, np.concatenate(blocks)[:, 0]


def process(command, folder):
    start = child_cpu()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return child_cpu() - start, soundfile.read(folder / "out.wav")[0]


def csound(voices, count, seconds, folder):
    lines = [f"sr = {SR}", "ksmps = 64", "nchnls = 1", "0dbfs = 1", "instr 1"]
    lines += [f"ahit mpulse 0.002, {1 / STRIKES}", "asum = 0"]
    for ratio, decay in modes(count):
        # `mode` takes a Q where the others take a decay.
        lines += [f"aone mode ahit, p4 * {ratio}, p4 * {np.pi * ratio * decay / np.log(1000)}"]
        lines += ["asum += aone"]
    (folder / "a.orc").write_text("\n".join([*lines, "out asum", "endin", ""]))
    (folder / "a.sco").write_text("".join(f"i1 0 {seconds} {f}\n" for f in pitches(voices)))
    return process(["csound", "-d", "-m0", "-W", "-f", "-o", "out.wav", "a.orc", "a.sco"], folder)


def supercollider(voices, count, seconds, folder):
    def bell(hz=440):
        ratios, decays = zip(*modes(count), strict=True)
        bank = {"frequencies": ratios, "amplitudes": [0.002] * count, "decay_times": decays}
        Out.ar(
            bus=0, source=Klank.ar(source=Impulse.ar(frequency=STRIKES), frequency_scale=hz, **bank)
        )

    events = [(0, OscMessage("/d_recv", synthdef()(bell).compile()))]
    events += [(0, OscMessage("/s_new", "bell", -1, 0, 0, "hz", f)) for f in pitches(voices)]
    with (folder / "score.osc").open("wb") as file:
        for when, message in [*events, (seconds, OscMessage("/c_set", 0, 0))]:
            data = OscBundle(timestamp=when, contents=[message]).to_datagram(realtime=False)
            file.write(struct.pack(">i", len(data)) + data)
    command = ["scsynth", "-i", "0", "-o", "1", "-D", "0", "-V", "-1", "-N", "score.osc", "_"]
    return process([*command, "out.wav", str(SR), "WAV", "float"], folder)


def check(name, audio, voices, count):
    clock = np.arange(SR // STRIKES // 4) / SR
    expected = sum(
        0.001 * np.sin(2 * np.pi * f * ratio * clock) * 1000 ** (-clock / decay)
        for f in pitches(voices)
        for ratio, decay in modes(count)
    )
    error = 20 * np.log10(audio[: len(clock)].std() / expected.std())
    assert abs(error) < 1, f"{name} is off by {error:.1f} dB"


def compile_seconds(count):
    kernel_for.cache_clear()
    llvm.forget()
    with tempfile.TemporaryDirectory() as os.environ["SYNTHAUDIO_CACHE"]:
        return ours(1, count, 0.01, None)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = range(parser.parse_args().runs)
    with tempfile.TemporaryDirectory() as name:
        for voices, count, seconds in WORK:
            best = {}
            for side in (ours, ours_in_blocks, csound, supercollider):
                results = [side(voices, count, seconds, Path(name)) for _ in runs]
                check(side.__name__, results[0][1], voices, count)
                is_peer = side in (csound, supercollider)
                idle = min(side(1, count, 0.01, Path(name))[0] for _ in runs) if is_peer else 0
                best[side.__name__] = min(cpu for cpu, _ in results) - idle
            ratios = ", ".join(f"{side} {cpu / best['ours']:.2f}" for side, cpu in best.items())
            print(f"{voices} x {count} for {seconds} s: {best['ours']:.3f} s; over that: {ratios}")
    few, many = (min(compile_seconds(count) for _ in runs) for count in (8, 256))
    print(f"compiling: {few:.3f} s for 8, and {many / few:.2f} times that for 256")


if __name__ == "__main__":
    main()
