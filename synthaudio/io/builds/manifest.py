"""The manifest records what a build folder holds, and which files its presets read."""

import errno
import json
import math
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from synthaudio import __version__
from synthaudio.io.builds.inputs import digest
from synthaudio.io.builds.page import Entry, page
from synthaudio.io.rendering.normalize import decibels
from synthaudio.io.rendering.render_job import RenderJob
from synthaudio.preset.finding import BUNDLED
from synthaudio.schema.files import locked, replacing

MANIFEST, PAGE = "manifest.json", "index.html"
_SIGNATURES = {MANIFEST: b'"generator": "synthaudio', PAGE: b'"generator" content="synthaudio"'}


@dataclass
class Manifest:
    """This is a folder's manifest, or the changes that one build makes to it."""

    sounds: dict[tuple[str, str], Entry] = field(default_factory=dict)  # by name and extension
    errors: dict[str, str] = field(default_factory=dict)
    reads: dict[str, list[Path]] = field(default_factory=dict)  # by name; the preset comes first
    # The files that were written but are no longer listed, by path: their `sound` and `sha256`.
    leftovers: dict[str, Entry] = field(default_factory=dict)

    def files(self) -> dict[str, Entry]:
        """Return the files that are listed, in the form of `leftovers`."""
        return {
            file["path"]: {"sound": name, "sha256": file["sha256"]}
            for (name, _), sound in self.sounds.items()
            for file in sound["files"]
        }


def picture_path(sound_path: str) -> str:
    return f"pictures/{sound_path}.png"


def sound_entry(
    description: str, inputs: str, orchestra: bool, warnings: list[str], files: list[Entry]
) -> Entry:
    """Describe one format of a sound for the manifest. `inputs` is its fingerprint."""
    played = {"orchestra": True} if orchestra else {}
    return dict(description=description, inputs=inputs, **played, warnings=warnings, files=files)


def file_entry(job: RenderJob, bus: int, folder: Path) -> Entry:
    """Describe a written file for the manifest, with its levels before encoding."""
    path, layer, encoding, peak = job.files[bus]
    gain, name = job.gains[bus], path.relative_to(folder).as_posix()
    levels = {
        "loudness": job.loudness(bus).lufs(gain),
        "peak": decibels(peak),
        "true_peak": decibels(gain * job.true_peak(bus)),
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
        "sha256": digest(path),
        "picture": picture_path(name),
    }


def is_intact(sound: Entry, folder: Path) -> bool:
    """Tell whether a sound's files are still as they were written."""
    for file in sound["files"]:
        if not all(os.path.isfile(folder / file[key]) for key in ("path", "picture")):
            return False
        with suppress(PermissionError):  # a file that another program has locked is not lost
            if digest(folder / file["path"]) != file["sha256"]:
                return False
    return True


def read_manifest(folder: Path) -> Manifest:
    """Read what earlier builds recorded. A game's own page or manifest raises `OSError`."""
    with locked(folder):  # Windows cannot replace a file while it is being read
        return _read(folder)


def update_manifest(
    folder: Path, changes: Manifest, prune: Callable[[Manifest], None] | None = None
) -> Entry:
    """Merge a build into the manifest as it is now, write it and the page, and return it."""
    with locked(folder):
        old, new = _read(folder), Manifest()
        # Where two builds wrote one file, the entry that matches the file wins.
        for key, sound in (*changes.sounds.items(), *old.sounds.items()):
            if key not in new.sounds and is_intact(sound, folder):
                new.sounds[key] = sound
        # Another build's error stays until its preset is built or deleted.
        for name in old.errors.keys() & old.reads.keys() - {name for name, _ in changes.sounds}:
            if all(map(os.path.exists, old.reads[name][:1])):
                new.errors[name] = old.errors[name]
        new.errors |= changes.errors
        new.reads = old.reads | changes.reads
        listed = new.files()
        for name, entry in (old.leftovers | old.files()).items():
            if name not in listed and os.path.isfile(folder / name):
                new.leftovers[name] = entry
        if prune:
            prune(new)
        document = _document(new, folder)
        texts = {MANIFEST: json.dumps(document, indent=2) + "\n", PAGE: page(document)}
        for name, text in texts.items():
            with replacing(folder / name) as file:
                file.write(text.encode(errors="replace"))
    return document


def _read(folder: Path) -> Manifest:
    for name, signature in _SIGNATURES.items():
        if (folder / name).exists() and signature not in (folder / name).read_bytes():
            cause = "a build would replace this, and did not write it; choose another folder"
            raise OSError(errno.EEXIST, cause, str(folder / name))
    manifest = Manifest()
    # What is missing or damaged is built again.
    with suppress(FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        document = json.loads((folder / MANIFEST).read_bytes())
        for name, paths in document.get("reads", {}).items():
            manifest.reads[name] = [Path(os.path.realpath(folder / path)) for path in paths]
        page(document)  # it reads nearly every key
        manifest.errors = document["errors"]
        for path, entry in document.get("leftovers", {}).items():
            manifest.leftovers[path] = {key: str(entry[key]) for key in ("sound", "sha256")}
        for name, sound in document["sounds"].items():
            for file in sound["files"]:
                extension = file["path"].rpartition(".")[2]
                own = sound["formats"][extension] if "formats" in sound else sound  # from 0.1
                blank = sound_entry(
                    sound["description"], own["inputs"], own.get("orchestra"), own["warnings"], []
                )
                entry = manifest.sounds.setdefault((name, extension), blank)
                entry["files"].append(file | {"sha256": file["sha256"]})
    return manifest


def _document(manifest: Manifest, folder: Path) -> Entry:
    """Lay out the JSON. A sound lists the files of all its formats, the latest build's first."""
    sounds: dict[str, Entry] = {}
    for (name, extension), built in manifest.sounds.items():
        sound = sounds.setdefault(name, built | {"warnings": [], "files": [], "formats": {}})
        sound["warnings"] += [text for text in built["warnings"] if text not in sound["warnings"]]
        sound["files"] += built["files"]
        sound["formats"][extension] = {
            key: built[key] for key in ("inputs", "warnings", "orchestra") if key in built
        }
    return {
        "generator": f"synthaudio {__version__}",
        "sounds": dict(sorted(sounds.items())),
        "errors": dict(sorted(manifest.errors.items())),
        "leftovers": dict(sorted(manifest.leftovers.items())),
        "reads": {name: _relative(paths, folder) for name, paths in sorted(manifest.reads.items())},
    }


def _relative(paths: Iterable[Path], folder: Path) -> list[str]:
    """Spell paths from the folder, so that a project can be moved. Bundled files are left out."""
    names, start, bundled = [], folder.resolve(), BUNDLED.resolve()
    for path in map(Path, map(os.path.realpath, paths)):
        if not path.is_relative_to(bundled):
            with suppress(ValueError):  # it is on another drive
                path = Path(os.path.relpath(path, start))
            names.append(path.as_posix())
    return list(dict.fromkeys(names))
