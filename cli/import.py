"""`synthaudio import` turns the settings of jsfxr or ZzFX into a preset."""

import argparse
import os
import re
from pathlib import Path

from synthaudio.io.importing import preset_text
from synthaudio.io.importing.parsing import LONGEST_SOURCE
from synthaudio.preset.finding import new_preset_path
from synthaudio.schema.errors import Mistake, PresetError
from synthaudio.schema.files import replacing

# Settings have a bracket or a #, or are one long word.
_SETTINGS = re.compile(r"[\[({#]|^\W*\w{40,}\W*$")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="jsfxr's JSON or link, or ZzFX's array or call: a file, or the text itself",
    )
    parser.add_argument("out", metavar="OUT.toml", type=Path, help="the preset to write")


def run(args: argparse.Namespace) -> None:
    out = new_preset_path(args.out)
    if os.path.exists(args.source) or (args.source and not _SETTINGS.search(args.source)):
        text = _from_file(args.source)
    else:
        text = preset_text(args.source)
    with replacing(out) as file:
        file.write(text.encode())
    print(f"{out}: edit it, and hear each save with: synthaudio play {out} --watch")


def _from_file(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(4 * LONGEST_SOURCE + 4)
    # Windows PowerShell saves text as UTF-16.
    encoding = "utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8"
    try:
        return preset_text(data.decode(encoding, errors="replace"))
    except PresetError as error:
        raise PresetError(*(Mistake(m.cause, m.path, path) for m in error.mistakes)) from None
