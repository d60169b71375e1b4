"""The record of what a build folder holds, by which the next build knows what is up to date."""

import errno
import hashlib
import json
import math
from pathlib import Path

from synthaudio import __version__
from synthaudio.export.normalize import decibels
from synthaudio.export.page import Entry, page
from synthaudio.export.render_job import RenderJob
from synthaudio.preset.loader import Preset
from synthaudio.preset.options import Export
from synthaudio.spec.files import replacing

MANIFEST, PAGE, PICTURES = "manifest.json", "index.html", "pictures"
_SIGNATURES = {MANIFEST: b'"generator": "synthaudio', PAGE: b'"generator" content="synthaudio"'}


def file_entry(job: RenderJob, part: int, folder: Path) -> Entry:
    """Levels are those before encoding."""
    path, layer, encoding, peak = job.files[part]
    gain, name = job.gains[part], path.relative_to(folder).as_posix()
    levels = {
        "loudness": job.loudness(part).lufs(gain),
        "peak": decibels(peak),
        "true_peak": decibels(gain * job.true_peak(part)),
    }
    return {
        "path": name,
        "layer": layer,
        "seed": encoding.seed,
        "rate": encoding.rate,
        "channels": encoding.channels,
        "frames": encoding.frames,
        "seconds": round(encoding.frames / encoding.rate, 6),
        "loop": {"start": 0, "length": encoding.frames} if encoding.loop else None,
        **{key: round(level, 2) if level > -math.inf else None for key, level in levels.items()},
        "sha256": _digest(path),
        "picture": f"{PICTURES}/{name}.png",
    }


def fingerprint(preset: Preset, options: Export) -> str:
    """Of all that decides the files. It holds no path, so a project can be moved."""
    ingredients = sorted((path.name, _digest(path)) for path in preset.files())
    settings = {key: getattr(options, key) for key in options.fields}
    return hashlib.sha256(repr((__version__, ingredients, settings)).encode()).hexdigest()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_intact(sound: Entry, folder: Path) -> bool:
    """Whether its files are still there, as they were written."""
    return all(
        (folder / file["picture"]).is_file()
        and (folder / file["path"]).is_file()
        and _digest(folder / file["path"]) == file["sha256"]
        for file in sound["files"]
    )


def read_sounds(folder: Path) -> dict[str, Entry]:
    """What earlier builds left intact. A game's own page or manifest is not to be replaced."""
    for name, signature in _SIGNATURES.items():
        if (folder / name).exists() and signature not in (folder / name).read_bytes():
            cause = "a build would replace this, and did not write it; choose another folder"
            raise OSError(errno.EEXIST, cause, str(folder / name))
    try:
        sounds = json.loads((folder / MANIFEST).read_bytes())["sounds"]
        page({"sounds": sounds, "errors": {}})
        return {name: sound for name, sound in sounds.items() if is_intact(sound, folder)}
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return {}  # there is none, or it is damaged: build everything


def write_manifest(folder: Path, sounds: dict[str, Entry], errors: dict[str, str]) -> Entry:
    """And the page."""
    manifest = {
        "generator": f"synthaudio {__version__}",
        "sounds": dict(sorted(sounds.items())),
        "errors": dict(sorted(errors.items())),
    }
    texts = {MANIFEST: json.dumps(manifest, indent=2) + "\n", PAGE: page(manifest)}
    for name, text in texts.items():
        with replacing(folder / name) as file:
            file.write(text.encode(errors="replace"))
    return manifest
