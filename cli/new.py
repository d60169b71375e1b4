"""`synthaudio new` copies a preset to start from."""

import argparse
from pathlib import Path

from synthaudio.preset.finding import find, is_bundled, new_preset_path
from synthaudio.preset.loading.loader import load
from synthaudio.schema.errors import PresetError
from synthaudio.schema.files import replacing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("preset", metavar="PRESET", help="a bundled name, or a preset file")
    parser.add_argument(
        "out", metavar="OUT.toml", nargs="?", type=Path, help="by default its name, in this folder"
    )


def run(args: argparse.Namespace) -> None:
    source = find(args.preset)
    if source.suffix.lower() != ".toml":
        raise PresetError("new copies one .toml file to another")
    out = new_preset_path(args.out or Path(source.name))
    beside = [
        file.name for file in load(source).files() - {source.absolute()} if not is_bundled(file)
    ]
    if beside and out.absolute().parent != source.absolute().parent:
        raise PresetError(f"{source} finds {beside[0]} from its own folder; put the copy there too")
    with replacing(out) as file:
        file.write(source.read_bytes())
    print(f"{out}: edit it, and hear each save with: synthaudio play {out} --watch")
