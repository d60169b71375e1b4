"""Every member of the orchestra is checked, or the densest of some MIDI files is timed.

python benchmarks/orchestra.py [--corners 4] [PRESET ...]
python benchmarks/orchestra.py --midi FILE ... [--font FluidR3_GM.sf2]

The checks are those of tests/presets/test_orchestra.py: tuning and loudness at every sixth semitone
from C1 to C7, and so many corners of each preset's knobs. The timing is of whole commands that
write a 48 kHz WAV, with the effects that the file asks for.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from pathlib import Path

import soundfile

from synthaudio.music.midi.song import read_song
from synthaudio.preset.finding import bundled_names

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from orchestra_tools import PITCHED, Member, corner_faults, range_faults

TARGET = 20  # times real time
RUNS = 3


def faults_of(name, corners):
    member = Member(name)
    return [*(range_faults(member) if name in PITCHED else ()), *corner_faults(member, corners)]


def check(names, corners):
    failed = 0
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(faults_of, corners=corners), names)
        for name, faults in zip(names, results, strict=True):
            failed += bool(faults)
            for fault in faults:
                print(f"{name}: {fault}", flush=True)
    print(f"{len(names) - failed} of {len(names)} presets have no fault")
    return failed


def notes_a_second(path):
    song = read_song(path)
    ticks, seconds = [*song.tempos, song.length / song.tick], 0
    for start, stop in pairwise(ticks):
        seconds += max(stop - start, 0) * song.tick * 60 / song.tempos[start]
    return sum(len(part.keys) for part in song.parts) / seconds


def timed(command, **environment):
    """Return the seconds that a command takes by the clock, and of CPU."""
    began, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return time.perf_counter() - began, used


def race(files, font):
    song = max(files, key=notes_a_second)
    with tempfile.TemporaryDirectory() as folder:
        wav, render = Path(folder, "out.wav"), [sys.executable, "-m", "synthaudio", "render"]
        theirs = ["fluidsynth", "-ni", "-r", "48000", "-F", wav, font, song]
        rows = {"FluidSynth": min(timed(theirs) for _ in range(RUNS))}
        ours = partial(timed, SYNTHAUDIO_CACHE=folder)
        ours([*render, "click", wav])  # the runtime is compiled once, for all presets
        rows["synthaudio, compiling each instrument"] = first = ours([*render, song, wav])
        rows["synthaudio, from then on"] = min(ours([*render, song, wav]) for _ in range(RUNS))
        seconds = soundfile.info(wav).duration
    print(f"{song.name}: {seconds:.1f} s, {notes_a_second(song):.0f} notes a second")
    for name, (clock, cpu) in rows.items():
        print(f"{name:40}{clock:6.2f} s ({cpu:.2f} of CPU), {seconds / clock:4.0f} times real time")
    return seconds / first[0] < TARGET


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("presets", nargs="*", default=bundled_names("orchestra"))
    parser.add_argument("--corners", type=int, default=4)
    parser.add_argument("--midi", nargs="+", type=Path)
    parser.add_argument("--font", default="/usr/share/sounds/sf2/FluidR3_GM.sf2")
    args = parser.parse_args()
    failed = race(args.midi, args.font) if args.midi else check(args.presets, args.corners)
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
