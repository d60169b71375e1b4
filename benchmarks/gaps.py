"""Live output on a virtual sound card, judged from its recording. Run it on a quiet machine.

python benchmarks/gaps.py [--seconds 60] [--against CHECKOUT] [CASE ...]
"""

import argparse
import ctypes
import gc
import math
import multiprocessing
import os
import subprocess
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
from support import ROOT

RATE = 48_000
MUSIC = "necromancer"
LATENCIES = (0.04, 0.02, 0.015, 0.012, 0.008, 0.005)  # asked for
PLACES = (0, 10, 60)  # minutes into the music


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
        f"{gaps_in(recording)}, {player.underruns} flagged; granted {player.latency * 1000:.0f} ms;"
        f" load up to {load:.0%}; {found.seconds:.0f} s differ from the take's render by"
        f" {found.difference_db:.0f} dB (it peaks at {peak:.1f} dB)"
    )


def control(folder, args):
    return play(folder, args.seconds, busy=False)


def game(folder, args):
    return play(folder, args.seconds, busy=True)


def latency(folder, args):
    """The busy game, at each latency. The lowest that is granted with no gap is the figure."""
    return "".join(
        f"\n  asked for {asked * 1000:.0f} ms: {play(folder, args.seconds, True, latency=asked)}"
        for asked in LATENCIES
    )


def watch(folder, args):
    return "".join(f"\n  {at} minutes in: {_watch(folder, args.seconds, at)}" for at in PLACES)


# `synthaudio play`, with its first engine moved on by some minutes before the card starts.
_PLAY_FROM = """
import sys
from synthaudio.api.live.audition import Audition
from synthaudio.cli.main import main

def prepare(self, usual=Audition._prepare, frames=int(sys.argv.pop(1)) * 60 * 48_000):
    usual(self)
    for until in range(48_000, frames + 1, 48_000):
        self._engines[0].skip(until, frames)

Audition._prepare = prepare
main()
"""


def _watch(folder, seconds, minutes):
    """Every other save silences the right channel, so the recording shows when each was heard."""
    song, saves, layers = folder / "song.toml", [], sa.load(MUSIC).layers

    def save():
        pans = "".join(f"layers.{name}.pan = {-(len(saves) % 2)}\n" for name in layers)
        saves.append(time.time())
        song.write_text(f'extends = "{MUSIC}"\n{pans}')

    save()
    with plugged_in(folder) as card:
        arguments = "play", song, "--watch", "--duration", seconds
        with Running("-c", _PLAY_FROM, minutes, *arguments) as running:
            running.line_with("watching")
            began, heard = time.time(), []
            while time.time() < began + seconds - 3:
                time.sleep(1)
                save()
                heard.append(_until_right_channel(card, sounds=len(saves) % 2) - saves[-1])
            running.status()
        recording = card.recording()
    starts, ends = heard[1::2], heard[::2]  # the channel is back at once, but goes only at the end
    return (
        f"{gaps_in(recording)} with {len(heard)} reloads; a save is heard after"
        f" {np.median(starts):.2f} s (at worst {max(starts):.2f} s),"
        f" and its crossfade has ended after {np.median(ends):.2f} s ({max(ends):.2f} s)"
    )


def _until_right_channel(card, sounds):
    """Follows the recording as it is written."""

    def changed():
        with card.file.open("rb") as file:
            file.seek(-256 * 8, os.SEEK_END)
            sides = abs(np.frombuffer(file.read(256 * 8), np.float32)).reshape(-1, 2).max(axis=0)
        return (sides.min() > 1e-3 * sides.max()) == sounds

    wait_for(changed)
    return time.time()


def faults(folder, args):
    results = []
    for name, harm in [("unplugged", Card.unplug), ("frozen", Card.freeze)]:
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


def commands(folder, args):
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
        for _ in range(round(min(args.seconds, 20) * 60)):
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


def memory(folder, args):
    """A game that plays the music, with all its processes. Shared pages count once (PSS)."""
    script = f"import synthaudio as sa; p = sa.Player({MUSIC!r}); print(flush=True); input()"

    def megabytes(checkout):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", script], cwd=checkout, **pipes) as game:
            game.stdout.readline()
            time.sleep(min(args.seconds, 10))
            first = psutil.Process(game.pid)
            sizes = [each.memory_full_info() for each in (first, *first.children(recursive=True))]
            game.communicate(b"\n")
        return np.sum([(size.rss, size.pss) for size in sizes], axis=0) / 2**20

    with plugged_in(folder):
        cold, warm = megabytes(ROOT), megabytes(ROOT)
        said = f"{warm[0]:.0f} MB resident, {warm[1]:.0f} MB PSS (the run before: {cold[0]:.0f} MB)"
        if args.against:
            other = megabytes(args.against)
            shares = zip(warm / other, other, strict=True)
            said += "; " + " and ".join(f"{share:.0%} of {size:.0f} MB" for share, size in shares)
    return said


def growth(folder, args):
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
    case.__name__: case
    for case in (memory, growth, control, game, latency, watch, faults, commands)
}


def run(name, args):
    with tempfile.TemporaryDirectory() as folder:
        print(f"{name}: {CASES[name](Path(folder), args)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--against", type=Path, help="another checkout, to compare memory with")
    args = parser.parse_args()
    for name in args.cases or CASES:  # each in a new process, as some leave PortAudio stuck
        case = multiprocessing.get_context("spawn").Process(target=run, args=(name, args))
        case.start()
        case.join()
