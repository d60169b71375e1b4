"""Benchmark workloads for SuperCollider in non-realtime mode. Needs `supriya` and `scsynth`.

Usage: python scsynth_peer.py <poly|fm|reverb|reverb-lowlat|saw> OUT.wav

The times cover the whole scsynth process (start-up, rendering and writing the file),
but not building the score in Python.
"""

import json
import math
import os
import struct
import subprocess
import sys
import tempfile
import time

from common import NOTES, SR, VOICES, child_cpu, write_impulse_response
from supriya import Envelope, OscBundle, OscMessage, synthdef
from supriya.ugens import RLPF, EnvGen, Out, Pan2, Saw, SinOsc, UGen, XLine, param, ugen

PARTITIONS = {"reverb": 16384, "reverb-lowlat": 256}


@ugen(ar=True)
class PartConv(UGen):
    """Built into scsynth, but not wrapped by supriya."""

    source = param()
    fft_size = param()
    buffer_id = param()


def output(signal, pan, level=1):
    shape = Envelope([0, 1, 0.6, 0.6, 0], [0.01, 0.1, 0.29, 0.1])
    signal *= EnvGen.kr(envelope=shape)
    Out.ar(bus=0, source=Pan2.ar(source=signal, position=pan, level=level / VOICES))


def poly(hz=440, pan=0):
    cutoff = XLine.kr(start=4000, stop=400, duration=0.5, done_action=2)
    signal = RLPF.ar(source=Saw.ar(frequency=hz), frequency=cutoff, reciprocal_of_q=0.5)
    output(signal, pan, level=2)  # Saw spans -0.5 to 0.5


def fm(hz=440, pan=0):
    deviation = XLine.kr(start=3, stop=3 * math.exp(-2.5), duration=0.5, done_action=2) * hz
    output(SinOsc.ar(frequency=SinOsc.ar(frequency=2 * hz) * deviation + hz), pan)


def reverb(fft_size=2048):
    dry = Saw.ar(frequency=110)
    Out.ar(bus=0, source=[PartConv.ar(source=dry, fft_size=fft_size, buffer_id=b) for b in (2, 3)])


def saw(hz=440):
    XLine.kr(start=1, stop=1, duration=2, done_action=2)
    Out.ar(bus=0, source=[Saw.ar(frequency=hz)] * 2)


def play(graph, *controls):
    return OscMessage("/s_new", graph.__name__, -1, 0, 0, *controls)


def build(workload, folder):
    """Return the synth graph, the (time, message) events and the duration."""
    if workload in ("poly", "fm"):
        graph, events = poly if workload == "poly" else fm, []
        for note in range(NOTES):
            for voice in range(VOICES):
                hz = 440 * 2 ** ((36 + (7 * voice + 5 * note) % 48 - 69) / 12)
                pan = 2 * voice / (VOICES - 1) - 1
                events.append((note / 2, play(graph, "hz", hz, "pan", pan)))
        return graph, events, NOTES / 2
    if workload in PARTITIONS:
        write_impulse_response(os.path.join(folder, "ir.wav"))
        size = 2 * PARTITIONS[workload]
        messages = []
        for channel in (0, 1):
            messages += [
                OscMessage("/b_allocReadChannel", channel, "ir.wav", 0, -1, channel),
                OscMessage("/b_alloc", 2 + channel, size * math.ceil(6 * SR / size), 1),
                OscMessage("/b_gen", 2 + channel, "PreparePartConv", channel, size),
            ]
        return reverb, [(0, m) for m in [*messages, play(reverb, "fft_size", size)]], 60
    if workload == "saw":
        return saw, [(2 * i, play(saw, "hz", hz)) for i, hz in enumerate((440, 2093, 4186))], 6
    sys.exit(__doc__)


def main(workload, out):
    with tempfile.TemporaryDirectory() as folder:
        graph, events, seconds = build(workload, folder)
        load = OscMessage("/d_recv", synthdef()(graph).compile())
        with open(os.path.join(folder, "score.osc"), "wb") as file:
            for when, message in [(0, load), *events, (seconds, OscMessage("/c_set", 0, 0))]:
                data = OscBundle(timestamp=when, contents=[message]).to_datagram(realtime=False)
                file.write(struct.pack(">i", len(data)) + data)
        command = ["scsynth", "-i", "0", "-o", "2", "-D", "0", "-V", "-1", "-m", "32768"]
        command += ["-N", "score.osc", "_", os.path.abspath(out), str(SR), "WAV", "float"]
        cpu, wall = child_cpu(), time.perf_counter()
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        cpu, wall = child_cpu() - cpu, time.perf_counter() - wall
    if result.returncode or "FAILURE" in result.stdout:
        sys.exit(result.stdout + result.stderr)
    print(json.dumps({"cpu_s": cpu, "wall_s": wall}))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
