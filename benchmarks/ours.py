"""Our side, run as a peer is: python ours.py WORKLOAD OUT.wav

The time runs from the loaded preset to the samples, in a fresh process, so it includes planning,
sequencing, and fetching the compiled code from the disk cache.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import llvmlite.binding  # noqa: F401  (it would otherwise be imported while the clock runs)
import numpy as np
import soundfile
import workloads
from peers.common import SR, write_impulse_response

from synthaudio import Engine, Preset, render

BLOCK = 256


def preset_for(workload: str) -> Preset:
    if workload == "saw":
        return workloads.saws()
    if workload in workloads.NODES:
        return workloads.voices(workload)
    with tempfile.TemporaryDirectory() as folder:
        write_impulse_response(f"{folder}/ir.wav")
        return workloads.reverb(Path(folder, "ir.wav"))


def timed(workload: str) -> tuple[float, list[np.ndarray]]:
    preset, start = preset_for(workload), time.process_time()
    if workload == "reverb-lowlat":
        engine = Engine(preset)
        blocks = [engine.render(BLOCK) for _ in range(60 * SR // BLOCK)]
    else:
        blocks = [render(preset)]
    return time.process_time() - start, blocks


def main(workload: str, out: str) -> None:
    seconds, blocks = timed(workload)
    soundfile.write(out, np.concatenate(blocks), SR, "FLOAT")
    print(json.dumps({"cpu_s": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
