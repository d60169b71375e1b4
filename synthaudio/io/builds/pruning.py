"""Pruning deletes the files that earlier builds wrote, and that no preset makes any more."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from synthaudio.io.builds.inputs import digest
from synthaudio.io.builds.manifest import Manifest, picture_path
from synthaudio.io.builds.sources import is_helper
from synthaudio.io.sound_files.godot import settings_path
from synthaudio.schema.files import identity


def prune_folder(
    manifest: Manifest, folder: Path, formats: Mapping[str, Collection[str]]
) -> list[str]:
    """Delete stale sounds from the disk and from the manifest, and return their paths.

    `formats` has the extensions that each preset of this build still makes.
    """
    # A bundled preset reads no file, and so is never gone.
    gone = {name for name, paths in manifest.reads.items() if any(map(_is_gone, paths[:1]))}
    gone -= formats.keys()
    listed = manifest.files()
    for name, extension in list(manifest.sounds):
        if name in gone or extension not in formats.get(name, [extension]):
            files = manifest.sounds.pop((name, extension))["files"]
            manifest.leftovers |= {file["path"]: listed[file["path"]] for file in files}
    for name in gone:
        del manifest.reads[name]
    inputs = {identity(path) for paths in manifest.reads.values() for path in paths}
    removed = []
    for name, entry in sorted(manifest.leftovers.items()):
        path, is_stale = folder / name, entry["sound"] in gone or entry["sound"] in formats
        if not is_stale or entry["sound"] in manifest.errors or identity(path) in inputs:
            continue
        del manifest.leftovers[name]
        if _is_within(path, folder) and digest(path) == entry["sha256"]:
            for file in (path, settings_path(path), folder / picture_path(name)):
                _remove(file, folder)
            removed.append(name)
    return removed


def _is_gone(preset: Path) -> bool:
    return is_helper(preset) or not os.path.exists(preset)


def _is_within(path: Path, folder: Path) -> bool:
    return path.is_file() and path.resolve().is_relative_to(folder.resolve())


def _remove(path: Path, folder: Path) -> None:
    """Delete a file, and the folders that this leaves empty."""
    if _is_within(path, folder):
        path.unlink()
        with suppress(OSError):
            for parent in path.parents[: len(path.parts) - len(folder.parts) - 1]:
                parent.rmdir()
