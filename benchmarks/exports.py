"""Sizes and speeds of exports, and gaps in a browser. Linux only.

python benchmarks/exports.py [SECTION ...] [--runs 3]
"""

import argparse
import base64
import gzip
import os
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from unittest import mock

import checks
import numpy as np
import workloads
from gaps import gaps_in
from run import COMMAND, HERE, process_times, run_side

import synthaudio as sa
from synthaudio.targets.exporting import export

sys.path.append(str(HERE.parent / "tests"))
from browser import page_of
from live_tools import Card

RATE = 48_000
# It returns the seconds to the first block and to the last, and the sound.
RENDER = """async ([name, seconds]) => {
  const { Engine } = await import(`./${name}.js`);
  const start = performance.now(), engine = await Engine.open(), blocks = [engine.render(128)];
  const opened = performance.now();
  for (let n = 128; n < seconds * 48000; n += 4096) blocks.push(engine.render(4096));
  const times = [(opened - start) / 1000, (performance.now() - opened) / 1000];
  return [...times, new Uint8Array(await new Blob(blocks).arrayBuffer()).toBase64()];
}"""
STALL = """() => setInterval(() => {
  player.play("footstep", { position: [3, 0, -2] });
  for (const end = performance.now() + 150; performance.now() < end; );
}, 1000)"""


def sizes(runs: int, folder: Path) -> None:
    for name, rate in product(("footstep", "necromancer"), (RATE, 44_100)):
        script, _, module, _ = export(name, folder / name, "web", rates=[rate])
        parts = [len(gzip.compress(file.read_bytes())) / 1000 for file in (script, module)]
        print(f"  {name} at {rate} Hz: {sum(parts):.1f} kB gzipped; the script is {parts[0]:.1f}")


def exporting(runs: int, folder: Path) -> None:
    for target in "web", "c":
        command = COMMAND, "export", "necromancer", "--target", target, "--out", folder
        process_times(*command)  # the linker builds its own libraries once
        with mock.patch.dict(os.environ, SYNTHAUDIO_CACHE=str(folder / f"{target}-cache")):
            first, *others = (process_times(*command)[1] for _ in range(runs + 1))
        print(
            f"  {target}: {first:.1f} s by the clock with an empty cache, then {min(others):.1f} s"
        )


def in_chromium(folder: Path, name: str, seconds: float) -> tuple[float, float, np.ndarray]:
    with page_of(folder) as page:
        time.sleep(1)  # let the browser finish starting
        opening, rendering, audio = page.evaluate(RENDER, [name, seconds])
    return opening, rendering, np.frombuffer(base64.b64decode(audio), np.float32).reshape(-1, 2)


def opening(runs: int, folder: Path) -> None:
    for name in "necromancer", "footstep":
        export(name, folder, "web", rates=[RATE])
        first, rest = np.min([in_chromium(folder, name, 10)[:2] for _ in range(runs)], axis=0)
        print(f"  {first:.2f} s to the first block of {name}, and then {rest / 10:.1%} of a core")


def web_audio(runs: int, folder: Path) -> None:
    for workload in "poly", "fm":
        export(workloads.voices(workload), folder, "web", rates=[RATE], name=workload)
        ours = theirs = np.inf
        for _ in range(runs):
            _, seconds, audio = in_chromium(folder, workload, checks.SECONDS[workload])
            if wrong := checks.mistake(workload, audio[: checks.SECONDS[workload] * RATE]):
                sys.exit(f"the export did not make the sound of {workload}: {wrong}")
            peer = run_side(HERE / "peers" / "chromium_peer.py", workload, folder)[0]
            ours, theirs = min(ours, seconds), min(theirs, peer)
        print(f"  {workload}: {ours:.2f} s, and Chromium's nodes take {theirs / ours:.1f} x that")


def cpu_in_turns(*sources: sa.Preset | Path) -> np.ndarray:
    """Play 30 s of each, a second at a time, so that the machine's changes of speed fall on all."""
    engines, spent = [sa.Engine(source) for source in sources], np.zeros(len(sources))
    for n, engine in [*enumerate(engines)] * 30:
        start = time.process_time()
        for _ in range(RATE // 256):
            engine.render(256)
        spent[n] += time.process_time() - start
    return spent


def native(runs: int, folder: Path) -> None:
    presets = {"necromancer": sa.load("necromancer"), "poly": workloads.voices("poly")}
    for name, preset in presets.items():
        export(preset, folder / name, "c", name=name)
        engine_time, export_time = sum(cpu_in_turns(preset, folder / name) for _ in range(runs))
        print(f"  {name}: the C export takes {export_time / engine_time:.2f} x the engine's CPU")


def gaps(runs: int, folder: Path) -> None:
    export("necromancer", folder, "web")
    card = Card(folder)
    with page_of(folder, {**os.environ, **card.environment}) as page:
        page.get_by_role("button", name="battle").click()
        page.wait_for_function("window.player?.clock.seconds > 0.5")
        page.evaluate(STALL)
        time.sleep(60)
    print(f"  {gaps_in(card.recording())}")


SECTIONS = {f.__name__: f for f in (sizes, exporting, opening, web_audio, native, gaps)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--runs", type=int, default=3, help="the best of these counts")
    args = parser.parse_args()
    for section in args.sections or SECTIONS:
        print(section, flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            SECTIONS[section](args.runs, Path(scratch))
