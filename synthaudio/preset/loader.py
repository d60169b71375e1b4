"""Finding a preset, and reading its file."""

import os
import re
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import tomli

from synthaudio.preset.model import Preset
from synthaudio.preset.source import Source
from synthaudio.spec.errors import Mistake, PresetError, unknown
from synthaudio.spec.kinds import Written, tidy

MAX_BYTES = 8 * 2**20
MAX_NESTING = 24
MAX_CHAIN = 12

_PACKAGE = Path(__file__).parent.parent
# Installed, the presets lie inside the package; in a checkout, beside it.
BUNDLED = _PACKAGE / "presets" if (_PACKAGE / "presets").is_dir() else _PACKAGE.parent / "presets"

# The files that one `load` has met: None while they are still being read.
_met: ContextVar[dict[Path, Preset | PresetError | None]] = ContextVar("met")

_SYNTAX_HINTS = {
    "[“”‘’„]": "use straight quotes, not curly ones",
    r"=\s*-?[0-9]+,[0-9]": "write decimals with a point, not a comma",
    r"[=\[,]\s*-?\.[0-9]": "write a 0 before the point, as in 0.5",
    r"=\s*-?[0-9]+\.(?![0-9])": "write a digit after the point, as in 1.0",
    "[\xa0\u2000-\u200b\u3000]": "there is a special space here; retype it",
    r'"[A-Za-z.]*:?\\': "write paths with / in place of \\",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
    r"""^[^="'#]*[^\x00-\x7f]""": "put a name with accents or in another script in quotes",
    r"""=\s*(?!true|false|inf)[^\W\d]|=\s*[0-9.]+\s*[*/:]""": "put text and expressions in quotes",
}


def bundled_names() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.toml"))


def find(source: str | os.PathLike[str]) -> Path:
    """A bare word is a bundled preset; anything else is a path."""
    text = os.fspath(source).strip()
    path = getattr(source, "folder", Path()) / (
        text.replace("\\", "/") if isinstance(source, Written) else text
    )
    if isinstance(source, str) and re.fullmatch(r"[\w -]*", text):
        if tidy(text).lower() in bundled_names():
            return BUNDLED / f"{tidy(text).lower()}.toml"
        if os.path.isfile(f"{path}.toml"):
            raise PresetError(
                f'no bundled preset is called "{text}"; for the file, write "{text}.toml"'
            )
        if not os.path.isfile(path):
            raise PresetError(unknown("preset", text, bundled_names()))
    if not os.path.isfile(path):
        raise PresetError(
            f"{path} is a folder, not a preset"
            if os.path.isdir(path)
            else f"there is no file {path}"
        )
    return path


def load(source: str | os.PathLike[str] | Preset) -> Preset:
    """Read a preset, by bundled name or by path. Raises `PresetError`."""
    if isinstance(source, Preset):
        return source
    path, met = find(source), _met.get({})
    identity, unfinished = path.resolve(), [file.name for file, read in met.items() if read is None]
    if identity not in met:
        if len(unfinished) >= MAX_CHAIN:
            raise PresetError(f"presets use or extend each other more than {MAX_CHAIN} deep")
        met[identity], token = None, _met.set(met)
        try:
            met[identity] = _read(path)
        except PresetError as error:
            met[identity] = error
        finally:
            _met.reset(token)
    result = met[identity]
    if result is None:
        raise PresetError(f"{' -> '.join([*unfinished, path.name])} is a cycle")
    if isinstance(result, PresetError):
        raise result
    return result


def _read(path: Path) -> Preset:
    label = path.name if path.parent == BUNDLED else str(path)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise PresetError(
                Mistake(f"a preset may be {MAX_BYTES // 2**20} MB at most", (), label)
            )
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise PresetError(Mistake(f"cannot read it: {error.strerror}", (), label)) from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise PresetError(
            Mistake("this is not UTF-8 text; save it as UTF-8", (), label, line)
        ) from None
    source = Source(path.absolute(), label, text + "\n")
    table = _parse(text, label)
    try:
        preset = Preset(**_anchored(table, path.parent, 0))
    except PresetError as error:
        raise source.locate(PresetError(*map(_explained, error.mistakes))) from None
    vars(preset)["source"] = source
    return preset


def _parse(text: str, label: str) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1][:1000]
        hint = next(
            (f"; {hint}" for sign, hint in _SYNTAX_HINTS.items() if re.search(sign, line)), ""
        )
        cause = f"not valid TOML at column {error.colno}: {error.msg}{hint}"
        raise PresetError(Mistake(cause, (), label, error.lineno)) from None
    except (RecursionError, ValueError):
        raise PresetError(
            Mistake("a value is nested too deeply, or is far too long", (), label)
        ) from None


def _anchored(value: Any, folder: Path, depth: int) -> Any:
    """The same document, with text that remembers its folder even once another extends it."""
    if depth > MAX_NESTING:
        raise PresetError(f"tables and lists nest more than {MAX_NESTING} deep")
    if isinstance(value, dict):
        return {key: _anchored(item, folder, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_anchored(item, folder, depth + 1) for item in value]
    if isinstance(value, str):
        value = Written(value)
        value.folder = folder
    return value


def _explained(mistake: Mistake) -> Mistake:
    """In TOML a key belongs to the [table] above it, which surprises people."""
    misplaced = not mistake.file and len(mistake.path) > 1 and mistake.path[-1] in Preset.fields
    if misplaced and mistake.cause.startswith("unknown key"):
        return mistake._replace(cause="this is a top-level key; move it above the first [table]")
    return mistake
