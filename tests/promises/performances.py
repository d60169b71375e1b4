"""The pinned performances: each old preset rendered, and each script played."""

import json
import tempfile
import warnings
import zlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import tomli
from promises import cue_log
from promises.scripts import SCRIPTS

import synthaudio as sa
from synthaudio.preset.finding import bundled_names, find

HERE = Path(__file__).parent
FROZEN = sorted(HERE.glob("format*/*.toml"))
PRESETS = [*(f"{path.parent.name}/{path.name}" for path in FROZEN), *bundled_names(".")]
NAMES = [*PRESETS, *SCRIPTS]
OUTLINES, SAMPLES = HERE / "sounds.json", HERE / "samples.json"
RECIPES, UNRENDERED = HERE / "recipes.json", sorted({*bundled_names()} - {*PRESETS})


class Performed(NamedTuple):
    audio: np.ndarray
    cues: str
    reports: str = ""  # what a script's engine said of its events and its clock


def stored(path):
    return json.loads(path.read_text("utf-8")) if path.exists() else {}


def preset_called(name):
    return sa.load(HERE / name if "/" in name else name)


def recipe(name):
    """A checksum of all that a bundled preset says, but for its comments and descriptions."""

    def sounding(value):
        if isinstance(value, dict):
            return {
                k: sounding(v) for k, v in value.items() if k not in ("description", "category")
            }
        return value

    return zlib.crc32(json.dumps(sounding(tomli.loads(find(name).read_text("utf-8")))).encode())


def _rendered(preset):
    if not preset.export.given:
        return sa.render(preset)
    with tempfile.TemporaryDirectory() as folder:
        return soundfile.read(sa.save(preset, Path(folder) / "sound.wav")[0], always_2d=True)[0]


def _reports(game):
    return [
        " ".join(cue_log.number(v) if isinstance(v, float) else str(v) for v in report)
        for report in (*(e for e in game.events if e.kind in cue_log.PINNED_EVENTS), *game.clocks)
    ]


@lru_cache(maxsize=1)
def perform(name):
    with cue_log.logged() as log, warnings.catch_warnings(action="ignore"):
        if name in SCRIPTS:
            script, seed = SCRIPTS[name]
            game = script(seed)
            audio, reports = game.audio, cue_log.checksum(_reports(game))
        else:
            audio, reports = _rendered(preset_called(name)), ""
    return Performed(audio.astype(float), cue_log.checksum(cue_log.flattened(log)), reports)
