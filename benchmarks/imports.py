"""Count how many imported sounds match npm's jsfxr and zzfx, which Node must be able to find.

python benchmarks/imports.py [SEED]
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from import_tools import match, match_of, originals


def main(seed: int = 1) -> None:
    print("| Settings | 44.1 kHz | Median | 48 kHz | The original |\n|---|---|---|---|---|")
    for format in "jsfxr", "zzfx":
        for kind in "typical", "anywhere":
            sounds = originals(format, [kind] * 50, seed)
            ours, faster = ([match_of(s, rate) for s in sounds] for rate in (44_100, 48_000))
            own = [match(sound.takes[1:], sound.takes[0], 44_100) for sound in sounds]
            counts = [sum(found.is_close for found in row) for row in (ours, faster, own)]
            median = np.median([found.distance for found in ours])
            print(
                f"| {format}, {kind} | {counts[0]} | {median:.1f} dB | {counts[1]} | {counts[2]} |"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
