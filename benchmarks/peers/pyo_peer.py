"""Benchmark workloads for pyo's offline server. Needs `pyo`.

Usage: python pyo_peer.py <poly|fm|reverb|reverb-lowlat|saw> OUT.wav

The times cover rendering and writing the file, but not imports or building tables.
"""

import contextlib
import itertools
import json
import math
import os
import sys
import tempfile
import time

from common import NOTES, SR, VOICES, write_impulse_response

os.environ["PYO_GUI_WX"] = "0"
with contextlib.redirect_stdout(sys.stderr):
    import pyo

BLOCK = 64


PARTITIONS = {"reverb": 8192, "reverb-lowlat": 256}


def saw_table(hz):
    """A wavetable with every harmonic below Nyquist."""
    return pyo.HarmTable([2 / math.pi / k for k in range(1, int(SR / 2 / hz) + 1)], size=8192)


def stepped(function):
    """One reader per voice of a 0.5 s curve that holds its value for a whole block."""
    steps = [function(frame / SR) for frame in range(0, SR // 2, BLOCK)]
    reader = pyo.TableRead(pyo.DataTable(len(steps), init=steps), [2] * VOICES, interp=1)
    reader.setKeepLast(True)
    return reader


def notes(workload):
    """Build 64 lasting voices, retuned and retriggered from a callback on every note."""
    pitches = [440 * 2 ** ((36 + i - 69) / 12) for i in range(48)]
    counter = itertools.count()

    def next_note():
        note = next(counter)
        keys = [(7 * voice + 5 * note) % 48 for voice in range(VOICES)]
        if workload == "poly":
            source.setTable([tables[k] for k in keys])
            source.setFreq([pitches[k] for k in keys])
        else:
            source.setCarrier([pitches[k] for k in keys])
        envelope.play()
        sweep.play()

    clock = pyo.Pattern(next_note, 0.5).play()
    envelope = pyo.Adsr([0.01] * VOICES, 0.1, 0.6, 0.1, dur=0.5)
    if workload == "poly":
        tables = [saw_table(hz) for hz in pitches]
        sweep = stepped(lambda t: 4000 * 0.1 ** (t / 0.5))
        source = pyo.Osc(tables[0], [440] * VOICES)
        signal = pyo.SVF2(source, sweep, q=2, type=0, mul=envelope)
    else:
        sweep = stepped(lambda t: 1.5 * math.exp(-t / 0.2))
        signal = source = pyo.FM([440] * VOICES, ratio=2, index=sweep, mul=envelope)
    angles = [math.pi / 2 * voice / (VOICES - 1) for voice in range(VOICES)]
    sides = [
        pyo.Mix(signal * [gain(angle) / VOICES for angle in angles]).out(channel)
        for channel, gain in enumerate((math.cos, math.sin))
    ]
    return clock, sides


def build(workload, folder):
    """Return the objects to keep alive and the duration."""
    if workload in ("poly", "fm"):
        return notes(workload), NOTES / 2
    if workload in PARTITIONS:
        path = os.path.join(folder, "ir.wav")
        write_impulse_response(path)
        dry = pyo.Osc(saw_table(110), 110, mul=0.5)
        size = PARTITIONS[workload]  # CvlVerb scales its output by 50 / size
        return pyo.CvlVerb(dry, path, bal=1, size=size, mul=size / 50).out(), 60
    if workload == "saw":
        tones = [pyo.Osc(saw_table(hz), [hz, hz], mul=0.5) for hz in (440, 2093, 4186)]
        return [tone.out(delay=2 * i, dur=2) for i, tone in enumerate(tones)], 6
    sys.exit(__doc__)


def main(workload, out):
    server = pyo.Server(sr=SR, nchnls=2, buffersize=BLOCK, duplex=0, audio="offline", verbosity=1)
    server.deactivateMidi()
    server.boot()
    with tempfile.TemporaryDirectory() as folder:
        _graph, seconds = build(workload, folder)
    server.recordOptions(dur=seconds, filename=out, fileformat=0, sampletype=3)
    cpu, wall = time.process_time(), time.perf_counter()
    server.start()
    print(json.dumps({"cpu_s": time.process_time() - cpu, "wall_s": time.perf_counter() - wall}))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
