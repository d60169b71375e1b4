"""Times this checkout and an earlier revision on the same work, in turn, on one core. Linux only.

python benchmarks/release.py [WORK ...] [--against a751041] [--runs 5]

Each figure is the best of its runs, each in a fresh process. The warm ones find the disk cache
filled. The cold ones find it holding only the runtime, as after editing every instrument.
"""

import argparse
import compileall
import io
import json
import os
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent


def workload(name: str) -> dict[str, float]:
    import ours

    return {"s": ours.timed(name)[0]}


def in_a_game(changes: bool) -> dict[str, float]:
    import game
    import numpy as np

    # The work is the same each time, so what slows a block in only one run is the machine's doing.
    shares = np.min([game.necromancer(True, changes, seconds=20) for _ in range(3)], axis=0) * 100
    if changes:
        return {"% at 99.9": np.percentile(shares, 99.9), "% at worst": shares.max()}
    return {"% of a core": shares.mean()}


def opening() -> dict[str, float]:
    """Open 40 effects and a piece of music, and make the first block."""
    import synthaudio as sa

    taken = sa.load("necromancer").use
    names = sorted(file.stem for file in HERE.parent.glob("presets/*.toml"))  # every release's
    effects = [n for n in names if not (sa.load(n).tracks or n.startswith((*taken,)))][:40]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "game.toml")
        path.write_text(f'extends = "necromancer"\n[use]\n{"".join(_uses(effects))}')
        start = time.process_time()
        sa.Engine(path).render(256)
        return {"s": time.process_time() - start}


def _uses(names: list[str]) -> list[str]:
    return [f'sfx_{name} = "{name}"\n' for name in names]


def render_kick() -> dict[str, float]:
    def seconds(*arguments: str) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])

    with tempfile.TemporaryDirectory() as folder:
        ours = seconds("-m", "synthaudio", "render", "kick", f"{folder}/kick.wav")
    return {"s": ours, "x importing numpy": ours / min(seconds("-c", "import numpy") for _ in "ab")}


WORK = {
    **{
        name: lambda name=name: workload(name) for name in ("poly", "fm", "reverb", "reverb-lowlat")
    },
    "game": lambda: in_a_game(changes=False),
    "slowest-block": lambda: in_a_game(changes=True),
    "opening": opening,
    "kick": render_kick,
}


def installed(source: Path, folder: Path) -> Path:
    """Lay a checkout out as pip would, and return the folder to put on the path."""
    for name, target in ("synthaudio", ""), ("cli", "cli"), ("presets", "presets"):
        shutil.copytree(source / name, folder / "synthaudio" / target)
    compileall.compile_dir(folder, quiet=1)
    return folder


def measured(work: str, path: Path, cache: Path) -> dict[str, float]:
    environment = {**os.environ, "PYTHONPATH": str(path), "SYNTHAUDIO_CACHE": str(cache)}
    command = [sys.executable, __file__, "--measure", work]
    done = subprocess.run(command, env=environment, cwd=path, capture_output=True, text=True)
    return json.loads(done.stdout or sys.exit(done.stderr))


def compare(works: list[str], revision: str, runs: int, folder: Path) -> None:
    archive = subprocess.run(["git", "archive", revision], cwd=HERE.parent, capture_output=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "source", filter="data")
    then, now = (
        installed(folder / "source", folder / "then"),
        installed(HERE.parent, folder / "now"),
    )
    print(f"the first run takes {measured('kick', now, folder / 'bare')['s']:.1f} s")
    for work in works:
        best: dict[str, dict[str, float]] = {"then": {}, "cold": {}, "warm": {}}
        for _ in range(runs):
            shutil.rmtree(folder / "cache", ignore_errors=True)
            shutil.copytree(folder / "bare", folder / "cache")
            for side, figures in best.items():
                for unit, value in measured(
                    work, then if side == "then" else now, folder / "cache"
                ).items():
                    figures[unit] = min(value, figures.get(unit, value))
        for unit, warm in best["warm"].items():
            old, cold = best["then"][unit], best["cold"][unit]
            print(
                f"{work:14} {warm:6.3f} {unit} (cold {cold:.3f}): {warm / old:.2f} of {old:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("works", nargs="*", default=list(WORK), help=", ".join(WORK))
    parser.add_argument("--against", default="a751041", help="a git revision")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure:
        print(json.dumps(WORK[args.measure]()))
    else:
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
        with tempfile.TemporaryDirectory() as scratch:
            compare(args.works, args.against, args.runs, Path(scratch))
