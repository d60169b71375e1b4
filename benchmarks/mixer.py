"""What a game's mixer costs: virtual voices, Doppler, streams and levels.

python benchmarks/mixer.py [CASE ...]
"""

import gc
import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import soundfile
from gaps import gaps_in, plugged_in
from mixing import sine, write_game

import synthaudio as sa

RATE, BLOCK, BLOCKS, RUNS = 48_000, 800, 120, 4  # a block is one frame of a game at 60 Hz
HUM = {
    "voices": 64,
    "nodes": {
        "tone": {"type": "saw"},
        "soft": {"type": "lowpass", "input": "tone", "freq": 900},
        "out": "0.01 * soft",
    },
}


def megabytes():
    gc.collect()
    return psutil.Process().memory_info().rss / 2**20


def share_of_a_core(preset, emitters, **options):
    """32 emitters are near a moving listener. The host is noisy, so each block's best counts."""
    times = np.empty((RUNS, BLOCKS))
    for run in range(RUNS):
        engine = sa.Engine(preset)
        for number in range(emitters):
            place = number % 8, 0, number // 8 + (0 if number < 32 else 100)
            engine.play("hum", gate=math.inf, position=place, max_distance=30, **options)
        engine.render(RATE // 2)
        for block in range(BLOCKS):
            began = time.perf_counter()
            engine.listener((block / 30, 0, 0))
            engine.render(BLOCK)
            times[run, block] = time.perf_counter() - began
    return times.min(axis=0).mean() * RATE / BLOCK


def emitters(folder):
    plain, said = sa.Preset(instruments={"hum": HUM}), []
    nested = sa.Preset(use={"hum": plain.replace(master={"gain": 0.9})})
    for name, preset in {"plain": plain, "nested": nested}.items():
        few, many = share_of_a_core(preset, 32), share_of_a_core(preset, 1000)
        said.append(f"32 {name} take {few:.2%} of a core, and 1,000 {many / few:.2f} times that")
    return "; ".join(said)


def doppler(folder):
    preset = sa.Preset(instruments={"hum": HUM})
    plain, shifted = share_of_a_core(preset, 32), share_of_a_core(preset, 32, doppler=1)
    return f"32 voices take {shifted:.1%} of a core, {shifted / plain:.1f} times as much as without"


def streams(folder):
    songs, second = [folder / f"song{n}.flac" for n in range(10)], np.tile(sine(1)[:, None], 2)
    with soundfile.SoundFile(songs[0], "w", RATE, 2) as file:
        for _ in range(300):
            file.write(second)
    for song in songs[1:]:
        song.hardlink_to(songs[0])
    sa.Engine("kick").render(RATE)
    before, engine = megabytes(), sa.Engine(sa.Preset(use=songs))
    for song in songs:
        engine.play(song.stem)
    for _ in range(30):
        engine.render(RATE)
    return f"ten five-minute songs at once add {megabytes() - before:.1f} MB"


def levels(folder):
    sizes = []
    with plugged_in(folder) as card:
        with sa.Player(write_game(folder), latency=0.04) as player:
            player.play("plain", gate=math.inf)
            for count in range(110):
                level = player.load("cave")
                for sound in ("torch", "wind", "bats"):
                    player.play(f"cave.{sound}", gate=math.inf)
                time.sleep(0.03)
                level.unload(fade=0.02)
                sizes += [megabytes()] if count in (9, 109) else []
        gaps = gaps_in(card.recording())
    return f"{sizes[0]:.1f} MB after 10 loads, {sizes[1]:.1f} MB after 100 more; {gaps}"


if __name__ == "__main__":
    cases = {case.__name__: case for case in (streams, emitters, doppler, levels)}
    for name in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory() as folder:
            print(f"{name}: {cases[name](Path(folder))}", flush=True)
