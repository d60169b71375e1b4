"""Live output on a virtual sound card, judged from its recording. Run it on a quiet machine.

python benchmarks/gaps.py [--seconds 60] [control game in_process watch faults commands memory]
"""

import argparse
import ctypes
import gc
import math
import os
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil

import synthaudio as sa

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from live_recordings import match, stretches
from live_tools import Card, Running, wait_for

RATE = 48_000
MUSIC = "necromancer"


@contextmanager
def plugged_in(folder):
    with closing(Card(folder)) as card:
        os.environ.update(card.environment)
        yield card


def gaps_in(recording):
    runs = stretches(recording)
    start, end = runs[0][0], runs[-1][1]
    lost = end - start - sum(last - first for first, last in runs)
    first = f", the first at {(runs[0][1] - start) / RATE:.2f} s" if lost else ""
    seconds = (end - start) / RATE
    return f"{len(runs) - 1} gaps ({lost / RATE * 1000:.0f} ms{first}) in {seconds:.0f} s"


def play(folder, seconds, busy, **options):
    """The music and 20 footsteps a second. A busy game spins, and holds the GIL 150 ms a second."""
    with plugged_in(folder) as card:
        with sa.Player(MUSIC, record=True, **options) as player:
            began, steps, holds, load = time.perf_counter(), 0, 1, 0
            while (now := time.perf_counter() - began) < seconds:
                if now > steps / 20:
                    place = 6 * math.sin(steps / 30), 0, -5
                    player.play("footstep", position=place, velocity=0.5)
                    steps, load = steps + 1, max(load, player.load)
                if not busy:
                    time.sleep(0.005)
                elif now > holds:
                    ctypes.PyDLL(None).usleep(150_000)  # PyDLL keeps the GIL
                    holds += 1
        player.save_take(folder / "take.toml")
        recording = card.recording()
    render = sa.render(folder / "take.toml")
    found, peak = match(recording, render), 20 * np.log10(abs(render).max())
    return (
        f"{gaps_in(recording)}, {player.underruns} flagged; latency {player.latency * 1000:.0f} ms;"
        f" load up to {load:.0%}; {found.seconds:.0f} s differ from the take's render by"
        f" {found.difference_db:.0f} dB (it peaks at {peak:.1f} dB)"
    )


def control(folder, seconds):
    return play(folder, seconds, busy=False)


def game(folder, seconds):
    return play(folder, seconds, busy=True)


def in_process(folder, seconds):
    # PortAudio reads its settings once, so this is the only case that may load it here.
    return play(folder, seconds, busy=True, isolated=False, latency=0.25)


def watch(folder, seconds):
    """Every other save silences the right channel, so the recording shows when each was heard."""
    song, saves = folder / "song.toml", []

    def save():
        pan = -(len(saves) % 2)
        layers = "".join(f"layers.{name}.pan = {pan}\n" for name in sa.load(MUSIC).layers)
        saves.append(time.time())
        song.write_text(f'extends = "{MUSIC}"\n{layers}')

    save()
    with plugged_in(folder) as card:
        with Running("-m", "synthaudio", "play", song, "--watch", "--duration", seconds) as running:
            running.line_with("watching")
            began, heard = time.time(), []
            while time.time() < began + seconds - 5:
                time.sleep(2)
                save()
                heard.append(_until_right_channel(card, sounds=len(saves) % 2) - saves[-1])
            running.status()
        recording = card.recording()
    return (
        f"{gaps_in(recording)} with {len(heard)} reloads; from save to the end of the crossfade"
        f" {np.median(heard):.2f} s, at worst {max(heard):.2f} s"
    )


def _until_right_channel(card, sounds):
    """Follows the recording as it is written."""

    def changed():
        with card.file.open("rb") as file:
            file.seek(-1024 * 8, os.SEEK_END)
            sides = abs(np.frombuffer(file.read(1024 * 8), np.float32)).reshape(-1, 2).max(axis=0)
        return (sides.min() > 1e-3 * sides.max()) == sounds

    wait_for(changed)
    return time.time()


def faults(folder, seconds):
    def kill_child(card):
        (child,) = (
            c for c in psutil.Process().children() if "synthaudio.live.child" in c.cmdline()
        )
        child.kill()

    results = []
    for name, harm in [("unplugged", Card.unplug), ("frozen", Card.freeze), ("killed", kill_child)]:
        with plugged_in(folder) as card:
            player = sa.Player("kick")
            time.sleep(0.5)
            began = time.perf_counter()
            harm(card)
            wait_for(lambda player=player: player.error)
            told = time.perf_counter()
            player.close()
            closed = time.perf_counter()
        results.append(f"{name}: told in {told - began:.2f} s, closed in {closed - told:.2f} s")
    return "; ".join(results)


def commands(folder, seconds):
    """What each call costs the game, at 60 frames a second."""
    with plugged_in(folder), sa.Player(MUSIC) as player:
        voice, costs = player.play("pedal", gate=math.inf), []
        calls = [
            lambda: player.play("footstep", position=(1, 0, -2), params={"weight": 0.8}),
            lambda: voice.move((2, 0, 1)),
            lambda: player.listener((0, 0, 1), (1, 0, 0)),
            lambda: player.set("room", 0.4),
            lambda: player.scene("march", at="bar"),
            lambda: player.clock,
            player.events,
        ]
        for _ in range(round(min(seconds, 20) * 60)):
            for call in calls:
                began = time.perf_counter()
                call()
                costs.append(1000 * (time.perf_counter() - began))
            time.sleep(1 / 60)
    median, rare, worst = np.percentile(costs, [50, 99.9, 100])
    return (
        f"{len(costs)} calls: median {median:.3f} ms, 99.9% under {rare:.2f} ms,"
        f" worst {worst:.2f} ms, {sum(cost > 1 for cost in costs)} over 1 ms"
    )


def memory(folder, seconds):
    """An hour of engine time, with 60 commands a second."""
    engine, sizes = sa.Engine(MUSIC), []
    scenes = ["march", "battle", "shop", "finale"]
    for step in range(3600 * 20):
        engine.play("footstep", position=(1, 0, -2)).move((step % 9, 0, 1))
        engine.set("room", step % 7 / 10, fade=0.1)
        if step % 200 == 0:
            engine.scene(scenes[step // 200 % 4], at="bar", fade=1)
        engine.render(RATE // 20)
        engine.events()
        if step + 1 in (60 * 20, 3600 * 20):
            gc.collect()
            sizes.append(psutil.Process().memory_info().rss / 2**20)
    return f"{sizes[0]:.1f} MB after a minute, {sizes[1]:.1f} MB after an hour"


CASES = {
    case.__name__: case for case in (memory, control, game, in_process, watch, faults, commands)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--seconds", type=float, default=60)
    args = parser.parse_args()
    for name in args.cases or CASES:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}: {CASES[name](Path(folder), args.seconds)}", flush=True)
