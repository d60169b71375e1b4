"""This measures every figure of docs/performance.md, in one run. It needs Linux.

python benchmarks/run.py [SECTION ...] [--runs 3] [--cpu x86-64-v3] [--midi FILE]

synthaudio and each installed peer do the same work in turn, on one core. The later sections are
scripts beside this one, which have further options of their own.
"""

import argparse
import compileall
import importlib.util
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import checks
import game
import growth
import numpy as np
import soundfile
from ours import preset_for

import synthaudio as sa

HERE = Path(__file__).parent
COMMAND = str(Path(sys.executable).with_name("synthaudio"))
CORES = os.sched_getaffinity(0)
# Each peer's script, the programs and modules that it needs, and the work that it cannot do.
PEERS = {
    "Csound": ("csound", ["csound"], [], ()),
    "Faust": ("faust", ["faust", "g++"], [], ("reverb", "reverb-lowlat")),
    "SuperCollider": ("scsynth", ["scsynth"], ["supriya"], ()),
    "pyo": ("pyo", [], ["pyo"], ()),
    "Chromium": ("chromium", ["chromium"], ["playwright", "psutil"], ("reverb-lowlat",)),
}


def sides(workload: str) -> dict[str, Path]:
    found = {"synthaudio": HERE / "ours.py"}
    for name, (script, programs, modules, unable) in PEERS.items():
        installed = all(map(shutil.which, programs)) and all(map(importlib.util.find_spec, modules))
        if installed and workload not in unable:
            found[name] = HERE / "peers" / f"{script}_peer.py"
    return found


def run_side(script: Path, workload: str, folder: Path) -> tuple[float, np.ndarray]:
    out = folder / "out.wav"
    done = subprocess.run([sys.executable, script, workload, out], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{script.name} failed on {workload}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])["cpu_s"], soundfile.read(out, always_2d=True)[0]


def against_peers(workload: str, runs: int, folder: Path) -> None:
    best: dict[str, float] = {}
    for _ in range(runs):
        for name, script in sides(workload).items():
            seconds, audio = run_side(script, workload, folder)
            if wrong := checks.mistake(workload, audio):
                sys.exit(f"{name} did not make the sound of {workload}: {wrong}")
            best[name] = min(seconds, best.get(name, np.inf))
    for name, seconds in sorted(best.items(), key=lambda item: item[1]):
        speed, ratio = checks.SECONDS[workload] / seconds, seconds / best["synthaudio"]
        print(f"  {name:14} {seconds:6.3f} s  {speed:5.0f} x real time  {ratio:5.2f} x our time")
    if workload == "reverb-lowlat":
        worst = min(game.shares(sa.Engine(preset_for(workload)), 60).max() for _ in range(runs))
        print(f"  our slowest block takes {worst:.1%} of its deadline")


def aliasing(runs: int, folder: Path) -> None:
    for name, script in sides("saw").items():
        print(f"  {name:14} {checks.aliasing_db(run_side(script, 'saw', folder)[1]):6.0f} dB")


def process_times(*command: str | Path, status: int = 0) -> tuple[float, float]:
    """CPU and wall seconds of a whole process, and its children."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != status:
        sys.exit(f"{command} ended with {done.returncode}, not {status}:\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), time.perf_counter() - start


def startup(runs: int, folder: Path) -> None:
    commands = (
        (COMMAND, "render", "kick", folder / "kick.wav"),
        (sys.executable, "-c", "import numpy"),
    )
    ours, floor = np.min(
        [[process_times(*c)[0] for c in commands] for _ in range(3 * runs)], axis=0
    )
    print(f"  render kick {ours:.3f} s, import numpy {floor:.3f} s: {ours / floor:.2f} x the floor")


def in_a_game(runs: int, folder: Path) -> None:
    for moving, label in ((False, "positioned"), (True, "all moving, 62 times a second")):
        trials = [game.necromancer(moving) for _ in range(runs)]
        mean, rare = np.min(
            [(shares.mean(), np.percentile(shares, 99.9)) for shares in trials], axis=0
        )
        print(f"  {label}: mean {mean:.1%} of the deadline, 99.9th percentile {rare:.1%}")


def build(runs: int, folder: Path) -> None:
    preset = folder / "doors.toml"
    preset.write_text('extends = "elevator_door"\n[export]\nvariations = 200\n')
    best = {1: np.inf, 2: np.inf}
    for cores in [*best] * runs:
        os.sched_setaffinity(0, sorted(CORES)[:cores])
        shutil.rmtree(folder / "built", ignore_errors=True)
        arguments = ("build", preset, "--out", folder / "built", "--jobs", str(cores))
        best[cores] = min(best[cores], process_times(COMMAND, *arguments)[1])
    print(f"  one core {best[1]:.2f} s, two {best[2]:.2f} s (wall): {best[1] / best[2]:.2f} x")


def refusals(runs: int, folder: Path) -> None:
    sys.path.append(str(HERE.parent / "tests"))
    from hostile import HOSTILE, write_hostile

    times = dict.fromkeys(HOSTILE, np.inf)
    for name in [*HOSTILE] * runs:
        command = COMMAND, "render", write_hostile(folder, name), folder / "out.wav"
        times[name] = min(times[name], process_times(*command, status=2)[1])
    for name in sorted(times, key=times.get, reverse=True):
        print(f"  {times[name]:5.2f} s  {name}")


def script(name: str, *arguments: str | Path) -> None:
    os.sched_setaffinity(0, CORES)
    subprocess.run([sys.executable, HERE / f"{name}.py", *arguments], check=True)


def orchestra(runs: int, folder: Path, song: str | None = None) -> None:
    if not song:
        process_times(COMMAND, "midi", "voyage", song := str(folder / "voyage.mid"), "--bars", "48")
    script("orchestra", "--midi", song)


SECTIONS = {
    **{
        name: lambda runs, folder, name=name: against_peers(name, runs, folder)
        for name in checks.SECONDS
    },
    "aliasing": aliasing,
    "startup": startup,
    "game": in_a_game,
    "build": build,
    "growth": growth.report,
    "refusals": refusals,
    **{
        name: lambda runs, _, name=name: script(name, "--runs", str(runs))
        for name in ("release", "resonators", "exports")
    },
    **{name: lambda *_, name=name: script(name) for name in ("mixer", "studio")},
    "gaps": lambda *_: script("gaps", "memory", "latency", "watch", "commands", "--seconds", "20"),
    "orchestra": orchestra,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--runs", type=int, default=3, help="the best of these counts")
    parser.add_argument("--cpu", help="hold us and Faust to an older CPU: x86-64-v3 is AVX2")
    parser.add_argument("--midi", help="the file that the orchestra plays; by default, voyage")
    args = parser.parse_args()
    if unknown := set(args.sections) - SECTIONS.keys():
        parser.error(f"no such section: {', '.join(unknown)}")
    if args.cpu:
        os.environ["SYNTHAUDIO_CPU"] = args.cpu
    sections = SECTIONS | {"orchestra": partial(orchestra, song=args.midi)}
    for package in (Path(sa.__file__).parent, HERE.parent / "cli"):  # as installing would
        compileall.compile_dir(package, quiet=1)
    failed = []
    for name in args.sections or SECTIONS:
        os.sched_setaffinity(0, [max(CORES)])
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            try:
                sections[name](args.runs, Path(folder))
            except subprocess.CalledProcessError:
                failed.append(name)
    if failed:
        sys.exit(f"these failed, or missed their goals: {', '.join(failed)}")


if __name__ == "__main__":
    main()
