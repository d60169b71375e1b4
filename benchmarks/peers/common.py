"""What every side of the benchmark agrees on."""

import math
import random
import resource
import struct
import wave

SR, VOICES, NOTES = 48_000, 64, 60


def impulse_response() -> list[list[float]]:
    """Three seconds of fading noise, left and right."""
    rng = random.Random(1)
    data = [0.02 * rng.uniform(-1, 1) * math.exp(-2.3 * (i // 2) / SR) for i in range(6 * SR)]
    return [data[0::2], data[1::2]]


def write_impulse_response(path: str) -> None:
    samples = [round(x * 2**31) for frame in zip(*impulse_response(), strict=True) for x in frame]
    with wave.open(path, "wb") as file:
        file.setparams((2, 4, SR, 0, "NONE", ""))
        file.writeframes(struct.pack(f"<{len(samples)}i", *samples))


def child_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
