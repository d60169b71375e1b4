"""An export's files are written all together or not at all, and only over an earlier export's."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from synthaudio.schema.errors import Mistake, PresetError
from synthaudio.schema.files import locked, replacing, uninterrupted

LEDGER = ".synthaudio-export.json"  # for each export in the folder, the files that it wrote


def write_export(folder: Path, export: str, files: Mapping[str, bytes]) -> list[Path]:
    """Write the files of the export with this name, and remove those that it no longer has."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with locked(folder):
            _replace(folder, export, files)
    except BaseException:
        if is_new:
            _remove_empty(folder)
        raise
    return [folder / name for name in files]


def check_free(folder: Path, names: Iterable[str]) -> None:
    """Raise `PresetError` if a file of the user's own has one of these names."""
    ours = {name for written in _ledger(folder).values() for name in written}
    for name in names:
        if os.path.lexists(path := folder / name) and (name not in ours or path.is_symlink()):
            cause = (
                "no export wrote this file, so it is left alone; move it, or choose another folder"
            )
            raise PresetError(Mistake(cause, file=str(path)))


def _replace(folder: Path, export: str, files: Mapping[str, bytes]) -> None:
    check_free(folder, files)
    ledger = _ledger(folder)
    earlier = ledger.get(export, [])
    ledger[export] = list(files)
    # The ledger is entered last, and so replaced first: no file is ever there without its entry.
    contents = {**files, LEDGER: json.dumps(ledger, indent=1).encode()}
    with ExitStack() as committing, ExitStack() as writing:
        for name, content in contents.items():
            (folder / name).parent.mkdir(exist_ok=True)
            file = writing.enter_context(replacing(folder / name))
            file.write(content)
            file.flush()
        committing.enter_context(uninterrupted())
    kept = {name for written in ledger.values() for name in written}
    for path in (folder / name for name in earlier if name not in kept):
        if path.resolve().is_relative_to(folder.resolve()):
            path.unlink(missing_ok=True)
    for inner in {(folder / name).parent for name in earlier} - {folder}:
        _remove_empty(inner)


def _ledger(folder: Path) -> dict[str, list[str]]:
    """Return the files of each export in a folder. A missing or damaged ledger lists none."""
    try:
        return {
            str(export): [*map(str, names)]
            for export, names in json.loads((folder / LEDGER).read_bytes()).items()
        }
    except (OSError, ValueError, TypeError, AttributeError):
        return {}


def _remove_empty(folder: Path) -> None:
    for path in (*sorted(folder.glob("*/"), reverse=True), folder):
        with suppress(OSError):
            path.rmdir()
