"""How time and memory grow with voices, nodes and length, and what silence costs."""

import time
import tracemalloc
from pathlib import Path
from unittest import mock

import workloads
from peers.common import SR

import synthaudio as sa
from synthaudio.api.offline import Rendering
from synthaudio.compiler import cache, llvm
from synthaudio.plan.voicings import kernel_for
from synthaudio.preset.options import Export


def cost(preset: sa.Preset, runs: int, **options: object) -> tuple[float, float]:
    """The least CPU seconds to compile, and then to play."""
    compiling, playing = [], []
    Rendering(preset, Export(**options))  # so that the runtime has been fetched
    for _ in range(runs):
        llvm.forget()
        kernel_for.cache_clear()
        start = time.process_time()
        with mock.patch.object(cache, "read", return_value=None):
            rendering = Rendering(preset, Export(**options))
        compiled = time.process_time()
        for _ in rendering:
            pass
        compiling.append(compiled - start)
        playing.append(time.process_time() - compiled)
    return min(compiling), min(playing)


def peak_megabytes(preset: sa.Preset, out: Path, seconds: float) -> float:
    tracemalloc.start()
    sa.save(preset, out, duration=seconds, peak=-1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def faded(preset: sa.Preset, fader: float, effects: list[object]) -> sa.Preset:
    scenes, layers = {"only": {"layers": {"main": fader}}}, {"main": {"effects": effects}}
    return preset.replace(scene="only", scenes=scenes, layers=layers, duration=30)


def report(runs: int, folder: Path) -> None:
    for count in (1, 8, 64, 256, 1024):
        playing = cost(workloads.voices("poly", count, notes=20), runs)[1]
        print(f"  {count:4} voices: {playing / (10 * SR * count) * 1e9:5.2f} ns a voice and sample")
    for nodes in (10, 50, 100, 200):
        compiling, playing = cost(workloads.filters(nodes), runs)
        each = playing / (10 * SR * 8 * nodes) * 1e9
        print(
            f"  {nodes:4} nodes: {compiling:.2f} s to compile, {each:.2f} ns a node, voice, sample"
        )
    piece = sa.load("necromancer")
    for seconds in (60, 600):
        playing = cost(piece, runs, duration=seconds)[1]
        memory = peak_megabytes(piece, folder / "long.wav", seconds)
        print(
            f"  {seconds:4} s of necromancer: {playing:.2f} s, and {memory:.1f} MB at most to save"
        )
    loud, dying = (cost(workloads.ringing(loud), runs)[1] for loud in (True, False))
    print(f"  a dying tail takes {dying / loud:.2f} x the time of a loud one")
    for label, effects in (("no effects", []), ("a reverb", [{"type": "reverb", "seconds": 3}])):
        heard, silent = (
            cost(faded(workloads.voices("poly", 8), f, effects), runs)[1] for f in (1, 0)
        )
        print(f"  a silent layer with {label} takes {silent / heard:.2f} x the time of a heard one")
