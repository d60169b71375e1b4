"""A build hashes the files that a preset reads, and guesses them if the preset is broken."""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

from synthaudio import __version__
from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import Export
from synthaudio.schema.errors import PresetError
from synthaudio.schema.files import identity
from synthaudio.schema.kinds import TextWithFolder, resolve_path

_MOST_SCANNED = 2**22  # characters, which is more than a preset may hold
# Text between quotes of either kind, and single words in case a quote is missing.
_SEPARATORS = (r'["“”\r\n]', r"['‘’\r\n]", r"""[\s"'=,\[\]{}]""")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(preset: Preset, options: Export) -> str:
    """Hash all that decides a preset's output. No folder is in it, so a project can be moved."""
    paths = list(preset.files_in_order())
    digests = {path: digest(path) for path in set(paths)}
    inputs = [(path.name, digests[path]) for path in paths]
    settings = {key: getattr(options, key) for key in options.fields}
    settings |= {"orchestra": True} if preset.orchestra else {}
    return hashlib.sha256(repr((__version__, inputs, settings)).encode()).hexdigest()


def quoted_files(source: Path) -> list[Path]:
    """Guess what a preset that does not load would read: each file that it or its presets name."""
    found, presets = {identity(source): source}, [source]
    for preset in presets:
        for text in sorted(_strings(preset)):
            written = TextWithFolder(text)
            written.folder = preset.parent
            with suppress(PresetError):
                if os.path.isfile(path := resolve_path(written)) and identity(path) not in found:
                    found[identity(path)] = path
                    presets += [path] if path.suffix.lower() in (".toml", "") else []
    return list(found.values())


def _strings(path: Path) -> set[str]:
    """Return whatever may be a string in a file that need not be valid TOML."""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            text = file.read(_MOST_SCANNED)
    except OSError:
        return set()
    return {piece for separator in _SEPARATORS for piece in re.split(separator, text)}
