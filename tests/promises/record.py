"""Pins what is new, and replaces nothing. Run it in `tests/`: python -m promises.record"""

import json

from promises.outlines import outline
from promises.performances import (
    NAMES,
    OUTLINES,
    PRESETS,
    RECIPES,
    SAMPLES,
    UNRENDERED,
    perform,
    recipe,
    stored,
)
from promises.projections import pin
from promises.surface import PINNED, surface


def sample_pin(name):
    audio, cues, reports = perform(name)
    return {"cues": cues, "reports": reports, **pin(audio)}


for path, names, make in (
    (OUTLINES, PRESETS, outline),
    (SAMPLES, NAMES, sample_pin),
    (RECIPES, UNRENDERED, recipe),
):
    pins = stored(path)
    pins |= {name: make(name) for name in names if name not in pins}
    lines = [
        f"{json.dumps(name)}: {json.dumps(pins[name], separators=(',', ':'))}"
        for name in sorted(pins)
    ]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")

pinned = PINNED.read_text("utf-8").splitlines() if PINNED.exists() else []
PINNED.write_text("".join(f"{line}\n" for line in sorted(surface().union(pinned))), "utf-8")
