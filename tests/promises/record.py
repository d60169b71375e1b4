"""Pins what is new: python tests/promises/record.py. Nothing that is pinned is replaced."""

import json

from fingerprints import NAMES, STORE, fingerprint, stored
from surface import PINNED, surface

sounds = stored()
sounds |= {name: fingerprint(name) for name in NAMES if name not in sounds}
lines = [
    f"{json.dumps(name)}: {json.dumps(sounds[name], separators=(',', ':'))}"
    for name in sorted(sounds)
]
STORE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")

pinned = PINNED.read_text("utf-8").splitlines() if PINNED.exists() else []
PINNED.write_text("".join(f"{line}\n" for line in sorted(surface().union(pinned))), "utf-8")
