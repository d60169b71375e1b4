"""Every bundled preset is played with many seeds, and no play may fail.

python benchmarks/seeds.py [--plays 10000] [PRESET ...]

Each instrument is played to its end, at its own pitch. Every second play also has random params,
a random velocity and a pitch up to two octaves away. A preset that only arranges others is covered
by their instruments.
"""

import argparse
import random
import sys
from concurrent.futures import ProcessPoolExecutor

import synthaudio as sa
from synthaudio.dsp.graph.node import current
from synthaudio.preset.finding import bundled_names

AT_ONCE = 256
LONGEST_GATE = 1.5  # seconds


def faults_of(name, plays):
    preset, faults = sa.load(name), 0
    defaults = {knob: param.default for knob, param in preset.knobs.items()}
    own = {knob: param for knob, param in preset.params.items() if "." not in knob}
    for instrument in preset.instruments.values():
        gate = min(current(instrument, "gate", defaults), LONGEST_GATE)
        note = current(instrument, "note", defaults)
        bare = instrument.replace(voices=AT_ONCE, legato=False, effects=[], layer=None, post=None)
        alone, dice = sa.Preset(params=own, instruments={"it": bare}), random.Random(0)
        for first in range(0, plays, AT_ONCE):
            timeline = []
            for seed in range(first, min(first + AT_ONCE, plays)):
                play = {"play": "it", "seed": seed, "gate": gate}
                if seed % 2:
                    ranged = {k: p for k, p in own.items() if {"min", "max"} <= p.given.keys()}
                    play["params"] = {k: dice.uniform(p.min, p.max) for k, p in ranged.items()}
                    play["note"] = min(note + dice.uniform(-24, 24), 39)
                    play["velocity"] = dice.random()
                timeline.append(play)
            try:
                sa.render(alone.replace(timeline=timeline))
            except sa.PresetError as error:
                print(f"{name}, in the {AT_ONCE} seeds from {first}: {error}")
                faults += 1
    return len(preset.instruments), faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=bundled_names())
    parser.add_argument("--plays", type=int, default=10_000)
    args = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(faults_of, args.presets, [args.plays] * len(args.presets)))
    count, faults = map(sum, zip(*results, strict=True))
    print(f"{count} instruments, {args.plays:,} plays of each: {faults} failed")
    sys.exit(faults > 0)
