"""Sound files are named here: by a template such as `{name}_{n:02}`, and by part and stem."""

import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from string import Formatter

from synthaudio.preset.loading.loader import Preset
from synthaudio.preset.options import EXTENSIONS, Export
from synthaudio.schema.errors import PresetError, shown, unknown

_SPEC = re.compile(r"(0?[1-9])?(d|\.[0-9]f)?")
# What Windows refuses is refused everywhere, so that a folder of sounds can be checked out there.
_FORBIDDEN = re.compile(r'[<>:"|?*\x00-\x1f]')
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com[0-9]|lpt[0-9])(\..*)?")
_LONGEST = 200  # bytes, which leaves room for a stem's suffix and an extension
_LONGEST_SUFFIX = 40  # letters of a layer's name

PARTS = ("start", "loop", "end")  # the files of a held sound
NamePieces = tuple[str, ...]  # the text around each {name}


def filled(template: str, values: Mapping[str, float | str]) -> NamePieces:
    """Fill in all of a template's fields but `{name}`."""
    if (extension := template.rpartition(".")[2]).lower() in EXTENSIONS and "." in template:
        raise PresetError(f'leave out ".{extension}": each file gets the extension of its format')
    try:
        fields = list(Formatter().parse(template.removeprefix("./")))
    except ValueError:
        raise PresetError("its braces do not pair up; write each field as in {n:02}") from None
    pieces = [""]
    for text, field, spec, conversion in fields:
        pieces[-1] += text
        if field is None:
            continue
        if (field := field.strip()) != "name" and field not in values:
            raise PresetError(unknown("field", field, ["name", *values]))
        value, spec = "" if field == "name" else values[field], (spec or "").strip()
        if conversion or (spec and (isinstance(value, str) or not _SPEC.fullmatch(spec))):
            cause = "only a number can have a format, such as {n:02} or {weight:.2f}"
            raise PresetError(f'cannot read the format of "{field}": {cause}')
        if field == "name":
            pieces.append("")
        else:
            pieces[-1] += value if isinstance(value, str) else _number(value, spec)
    return tuple(piece.replace("\\", "/") for piece in pieces)


def _number(value: float, spec: str) -> str:
    return format(value, spec if spec.endswith("f") else f"{spec.removesuffix('d')}.15g")


def named(pieces: NamePieces, path: Path) -> Path:
    """Return the file that a template gives for `path`. It lies in that file's folder, or below."""
    name = path.stem.join(pieces)
    for part in "x".join(pieces).split("/"):  # the user's own file name is not ours to judge
        if part == ".." or not part:
            raise PresetError(f"{shown(name)} would leave the folder, or has an empty part")
        if _FORBIDDEN.search(part) or _DEVICE.fullmatch(part) or part[-1] in ". " or part[0] == ".":
            raise PresetError(f"{shown(name)} cannot be a file's name on every system")
        try:
            size = len(os.fsencode(part))
        except UnicodeEncodeError:
            raise PresetError(f"this locale cannot spell {shown(name)}; use a UTF-8 one") from None
        if size > _LONGEST:
            raise PresetError(f"{shown(name)} is too long for a file's name")
    file = path.parent / f"{name}{path.suffix}"
    if "/" in name and not file.parent.resolve().is_relative_to(path.parent.resolve()):
        raise PresetError(f"{shown(name)} would leave the folder, through a symbolic link")
    return file


def comparable(path: Path) -> str:
    """Return a form in which two paths are equal if any disk could take them for the same."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def check_distinct(paths: Iterable[Path]) -> None:
    seen = set[str]()
    for path in paths:
        if comparable(path) in seen:
            cause = f"two files would be called {shown(path.name)}"
            raise PresetError(f"{cause}; name each key of `matrix`, and {{n}} for variations")
        seen.add(comparable(path))


def suffixed(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.stem}_{suffix}{path.suffix}")


def paths_for(preset: Preset, options: Export, path: Path) -> list[Path]:
    """List every sound file that one render to `path` may write."""
    mixes = [suffixed(path, part) for part in PARTS] if options.parts else [path]
    return [file for mix in mixes for file in (mix, *stem_paths(preset, options, mix).values())]


def stem_paths(preset: Preset, options: Export, path: Path) -> dict[str, Path]:
    """Give each layer a file of its own beside the mix, whatever the layer is called."""
    suffixes: dict[str, str] = {}
    for layer in preset.top_layers if options.stems else ():
        suffix = plain = re.sub(r"[^\w-]+", "_", layer).strip("_")[:_LONGEST_SUFFIX] or "layer"
        used, number = {other.casefold() for other in suffixes.values()}, 1
        while suffix.casefold() in used:
            number += 1
            suffix = f"{plain}_{number}"
        suffixes[layer] = suffix
    return {layer: suffixed(path, suffix) for layer, suffix in suffixes.items()}
