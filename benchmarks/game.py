"""The time that each block of 256 frames takes, as a share of its deadline."""

import gc
import math
import time
from collections.abc import Callable
from itertools import cycle

import numpy as np

import synthaudio as sa

BLOCK, RATE = 256, 48_000
EFFECTS = 32


def shares(
    engine: sa.Engine, seconds: float, before: Callable[[int], None] | None = None
) -> np.ndarray:
    """CPU time, with the commands that `before` gives counted in."""
    gc.collect()
    gc.freeze()  # the game's own collections are not ours to count
    times = []
    for block in range(int(seconds * RATE / BLOCK)):
        start = time.thread_time()
        if before:
            before(block)
        engine.render(BLOCK)
        times.append(time.thread_time() - start)
    gc.unfreeze()
    return np.array(times) * RATE / BLOCK


def necromancer(moving: bool, changes: bool = False, seconds: float = 60) -> np.ndarray:
    """The whole tour, and always 32 footsteps sounding around the listener.

    If `moving`, the listener and all 32 also move at every third block: 62 times a second. With
    `changes`, the scene changes every three seconds, which mutes layers and brings them back.
    """
    engine, voices = sa.Engine("necromancer"), {}
    scenes = cycle(sa.load("necromancer").scenes)
    spacing = len(sa.render("footstep")) // BLOCK // EFFECTS  # each ends after its successor begins

    def place(number: int, block: int) -> tuple[float, float, float]:
        angle, distance = number + block / 500, 2 + number % 9
        return distance * math.cos(angle), 0, distance * math.sin(angle)

    def before(block: int) -> None:
        if block % spacing == 0:
            number = block // spacing % EFFECTS
            voices[number] = engine.play("footstep", position=place(number, block))
        if changes and block % 560 == 559:
            engine.scene(next(scenes))
        if moving and block % 3 == 0:
            engine.listener((math.sin(block / 300), 0, 0))
            for number, voice in voices.items():
                voice.move(place(number, block))

    return shares(engine, seconds, before)
