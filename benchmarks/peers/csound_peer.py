"""Benchmark workloads for Csound. Needs the standard library and the `csound` binary.

Usage: python csound_peer.py <poly|fm|reverb|reverb-lowlat|saw> OUT.wav

The times cover the whole csound process: start-up, rendering and writing the file.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time

from common import NOTES, SR, VOICES, child_cpu, write_impulse_response

HEADER = f"sr = {SR}\nksmps = 64\nnchnls = 2\n0dbfs = 1\n"

# p4 is the frequency and p5 the pan angle. Sweeps and the ADSR run per 64-frame block;
# a() interpolates the ADSR across the block.
OUTPUT = f"""
kenv linseg 0, 0.01, 1, 0.1, 0.6, 0.29, 0.6, 0.1, 0
asig *= a(kenv)
outs asig * (cos(p5) / {VOICES}), asig * (sin(p5) / {VOICES})
"""
POLY = """
asaw vco2 1, p4
kcut expon 4000, 0.5, 400
asig rbjeq asaw, kcut, 1, 2, 1, 0
"""
FM = """
kindex expon 1.5, 0.2, 1.5 * exp(-1)
asig foscili 1, p4, 1, 2, kindex, -1
"""
REVERB = """
ir ftgenonce 0, 0, 0, -1, "ir.wav", 0, 0, 0
asaw vco2 0.5, 110
"""
STAGE = """
aleft, aright ftconv asaw, ir, {}, {}, {}
outs aleft, aright
"""
SAW = """
asig vco2 0.5, p4
outs asig, asig
"""
# (partition, first frame, frame count) per stage. ftconv delays by one partition, so a
# stage that starts 256 frames before its partition size keeps the total latency at 256.
STAGES = {
    "reverb": [(32768, 0, 3 * SR)],
    "reverb-lowlat": [(256, 0, 1792), (2048, 1792, 14336), (16384, 16128, 3 * SR - 16128)],
}


def note_score():
    lines = []
    for note in range(NOTES):
        for voice in range(VOICES):
            hz = 440 * 2 ** ((36 + (7 * voice + 5 * note) % 48 - 69) / 12)
            lines.append(f"i1 {note / 2} 0.5 {hz} {math.pi / 2 * voice / (VOICES - 1)}")
    return "\n".join(lines)


def build(workload, folder):
    """Return the instrument body and the score."""
    if workload in STAGES:
        write_impulse_response(os.path.join(folder, "ir.wav"))
        return REVERB + "".join(STAGE.format(*stage) for stage in STAGES[workload]), "i1 0 60"
    if workload in ("poly", "fm"):
        return (POLY if workload == "poly" else FM) + OUTPUT, note_score()
    if workload == "saw":
        return SAW, "i1 0 2 440\ni1 2 2 2093\ni1 4 2 4186"
    sys.exit(__doc__)


def main(workload, out):
    with tempfile.TemporaryDirectory() as folder:
        body, score = build(workload, folder)
        for name, text in (("a.orc", f"{HEADER}instr 1{body}endin\n"), ("a.sco", score + "\ne\n")):
            with open(os.path.join(folder, name), "w") as file:
                file.write(text)
        command = ["csound", "-d", "-m0", "-W", "-f", "-o", os.path.abspath(out), "a.orc", "a.sco"]
        cpu, wall = child_cpu(), time.perf_counter()
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        cpu, wall = child_cpu() - cpu, time.perf_counter() - wall
    if result.returncode:
        sys.exit(result.stderr)
    print(json.dumps({"cpu_s": cpu, "wall_s": wall}))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
