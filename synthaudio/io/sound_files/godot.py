"""Godot takes a sound's loop from the `.import` file beside it, which this module writes."""

import re
from pathlib import Path

from synthaudio.io.sound_files.formats import Encoding
from synthaudio.schema.files import replacing

_IMPORTERS = {
    "wav": ("wav", "AudioStreamWAV"),
    "ogg": ("oggvorbisstr", "AudioStreamOggVorbis"),
    "mp3": ("mp3", "AudioStreamMP3"),
}
_DETECT, _FORWARD = 0, 2  # loop modes


def settings_path(sound: Path) -> Path:
    return sound.with_name(f"{sound.name}.import")


def write_import_settings(sound: Path, encoding: Encoding) -> None:
    """Set the loop. In a file that Godot has written, the id and all other settings are kept."""
    path, (importer, kind) = settings_path(sound), _IMPORTERS[encoding.extension]
    if not (encoding.loop or path.exists()):
        return
    text = f'[remap]\n\nimporter="{importer}"\ntype="{kind}"\n'
    text = path.read_text("utf-8", "surrogateescape") if path.exists() else text
    text = text.rstrip("\n") + "\n" + "\n[params]\n\n" * ("[params]" not in text)
    for key, value in _settings(encoding).items():
        text, found = re.subn(rf"(?m)^{key}\s*=.*$", f"{key}={value}", text)
        text += f"{key}={value}\n" * (not found)  # [params] is always the last section
    with replacing(path) as file:
        file.write(text.encode("utf-8", "surrogateescape"))


def _settings(encoding: Encoding) -> dict[str, object]:
    if encoding.extension != "wav":
        return {"loop": "true", "loop_offset": 0} if encoding.loop else {"loop": "false"}
    if not encoding.loop:
        return {"edit/loop_mode": _DETECT}
    return {"edit/loop_mode": _FORWARD, "edit/loop_begin": 0, "edit/loop_end": encoding.frames}
