"""A recording in `use` stands for a small preset, whose keys are written here."""

import os
from pathlib import Path
from typing import Any

from synthaudio.dsp.nodes.sound_files import Header, read_header
from synthaudio.preset.uses import STREAMED_FROM, Rules
from synthaudio.schema.errors import at_key

_SUFFIXES = (".wav", ".wave", ".aif", ".aiff", ".flac", ".ogg", ".oga", ".opus", ".mp3")
_RELEASE = 0.005  # seconds


def is_recording(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and str(source).strip().lower().endswith(_SUFFIXES)


def recording_keys(entry: Rules, alias: str) -> dict[str, Any]:
    """Return the keys of the preset that stands for a recording.

    A short file becomes an instrument. A streamed one has none, as the runtime reads it.
    """
    assert entry.file
    with at_key("file"):
        header = read_header(entry.file)
    keys: dict[str, Any] = {"description": f"The recording {entry.file.name}."}
    is_streamed = header.seconds > STREAMED_FROM if entry.stream is None else entry.stream
    if not is_streamed:
        keys["instruments"] = {alias: _instrument(entry.file, header, entry.loop)}
    return keys


def _instrument(file: Path, header: Header, loop: bool) -> dict[str, Any]:
    sides = ["mix"] if header.channels == 1 else ["left", "right"]
    nodes: dict[str, Any] = {
        f"{side}_side": {"type": "sample", "file": file, "loop": loop, "channel": side}
        for side in sides
    }
    outputs = [f"{name} * level" for name in nodes]
    nodes["level"] = f"velocity * clip(1 + (gate - time) / {_RELEASE}, 0, 1)"
    nodes["out"] = outputs if len(outputs) == 2 else outputs[0]
    stop = f"gate + {_RELEASE}" if loop else f"min(gate + {_RELEASE}, {header.seconds:.9f})"
    return {"nodes": nodes, "gate": header.seconds, "stop": stop, "oneshot": not loop}
