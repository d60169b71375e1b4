"""Finding a preset, and reading its file."""

import os
import re
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from synthaudio.preset import syntax
from synthaudio.preset.model import Preset
from synthaudio.preset.references import check_references
from synthaudio.preset.source import Source
from synthaudio.preset.strays import check_strays, explained, warn_of_stray_layers
from synthaudio.spec.allowances import BYTES, FILES, counting
from synthaudio.spec.errors import Mistake, PresetError, at_key, cycle, unknown
from synthaudio.spec.kinds import keyword, located, ordinary_file

MAX_CHAIN = 12
_MIDI_SUFFIXES = (".mid", ".midi", ".rmi", ".kar")
_DECLARATIONS = ("params", "instruments", "phrases", "layers", "scenes")

_PACKAGE = Path(__file__).parent.parent
# Installed, the presets lie inside the package; in a checkout, beside it.
BUNDLED = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "presets"

# The files that are being read, the outermost first.
_chain: ContextVar[tuple[Path, ...]] = ContextVar("chain", default=())


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def find(source: str | os.PathLike[str]) -> Path:
    """A bare word is a bundled preset; anything else is a path."""
    path = located(source)
    if isinstance(source, str) and re.fullmatch(r"[\w -]*", source):
        name, bundled = source.strip(), bundled_names()
        for candidate in bundled:
            if keyword(candidate) == keyword(name):
                return BUNDLED / f"{candidate}.toml"
        if os.path.isfile(f"{path}.toml"):
            raise PresetError(
                f'no bundled preset is called "{name}"; for the file, write "{name}.toml"'
            )
        if not name or not os.path.exists(path):
            raise PresetError(unknown("preset", name, bundled))
    return ordinary_file(path)


def load(source: str | os.PathLike[str] | Preset) -> Preset:
    """Read a preset, by bundled name or by path. Raises `PresetError`."""
    if isinstance(source, Preset):
        return source
    if not isinstance(source, str | os.PathLike):
        raise PresetError(f"expected a name, a path or a Preset, not {type(source).__name__}")
    path, chain = find(source), _chain.get()
    identity = path.resolve()
    if identity in chain:
        loop = [file.name for file in (*chain[chain.index(identity) :], identity)]
        raise PresetError(f"{cycle(loop)}; a preset cannot hold itself")
    if len(chain) >= MAX_CHAIN:
        raise PresetError(f"presets may use or extend each other {MAX_CHAIN} deep")
    token = _chain.set((*chain, identity))
    try:
        with counting():
            FILES.spend(1)
            return _read(path)
    except PresetError as error:
        # A file that is used twice has its mistakes found twice.
        raise type(error)(*(error.mistakes if chain else dict.fromkeys(error.mistakes))) from None
    finally:
        _chain.reset(token)


def _read(path: Path) -> Preset:
    label = path.name if path.parent == BUNDLED else str(path)
    if path.suffix.lower() in _MIDI_SUFFIXES:
        from synthaudio.preset.general_midi import song_preset

        return song_preset(path, label)
    source = Source(path.absolute(), label)
    try:
        source = source._replace(text=syntax.decode(_content(path)))
        document = syntax.parse(source.text, path.parent)
        if isinstance(document.get("extends"), str):
            with at_key("extends"):
                base = document["extends"] = load(document["extends"])
                # Its keys are about to be read again.
                BYTES.spend(sum(len(file.text) for file in base.source.chain()))
            source = source._replace(base=base.source)
        preset = _built(document)
    except PresetError as error:
        raise source.locate(type(error)(*map(explained, error.mistakes))) from None
    vars(preset)["source"] = source
    warn_of_stray_layers(preset)
    return preset


def _content(path: Path) -> bytes:
    try:
        size = path.stat().st_size
        BYTES.spend(size)
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise PresetError(f"cannot read it: {error.strerror}") from None


def _built(document: dict[str, Any]) -> Preset:
    """If keys are wrong, go on to check the names in whatever could be read."""
    try:
        preset = Preset(**document)
    except PresetError as error:
        if not isinstance(error.salvaged, Preset) or any(map(_hides_names, error.mistakes)):
            raise
        more: list[Mistake] = []
        try:
            check_references(error.salvaged)
        except PresetError as later:
            more = [m for m in later.mistakes if not _follows(m, error.mistakes)]
        raise PresetError(*error.mistakes, *more) from None
    check_strays(preset, document)
    return preset


def _hides_names(mistake: Mistake) -> bool:
    """Whether it leaves unknown which names exist."""
    if mistake.file or mistake.path[:1] in (("use",), ("extends",)):
        return True
    return len(mistake.path) == 1 and mistake.path[0] in _DECLARATIONS


def _follows(mistake: Mistake, earlier: list[Mistake]) -> bool:
    """Whether it is about a table that already holds a mistake."""
    return any(first.path[: len(mistake.path)] == mistake.path for first in earlier)
