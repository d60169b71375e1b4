"""Count how many imported sounds match npm's jsfxr and zzfx, which Node must be able to find.

python benchmarks/imports.py [SEED]
"""

import sys
from pathlib import Path

import numpy as np

import synthaudio as sa

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from import_tools import THEIR_RATE, imported, match, originals


def main(seed: int = 1) -> None:
    print("| Settings | 44.1 kHz | Median | 48 kHz | The original | One take |")
    print("|---|---|---|---|---|---|")
    for format in "jsfxr", "zzfx":
        for kind in "typical", "anywhere":
            ours, faster, own, single = [], [], [], []
            for texts, takes in originals(format, [kind] * 50, seed):
                preset = imported(texts[0])
                audio = sa.render(preset, rate=THEIR_RATE)[:, 0]
                ours.append(match(takes, audio, THEIR_RATE))
                faster.append(match(takes, sa.render(preset, rate=48_000)[:, 0], 48_000))
                own.append(match(takes[1:], takes[0], THEIR_RATE))
                single.append(match(takes[:1], audio, THEIR_RATE))
            counts = [sum(found.is_close for found in row) for row in (ours, faster, own, single)]
            median = f"{np.median([found.distance for found in ours]):.1f} dB"
            print(f"| {format}, {kind}", counts[0], median, *counts[1:], sep=" | ", end=" |\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
