"""`synthaudio studio` opens a page on which to hear and turn presets."""

import argparse
import threading
import time
import webbrowser
from importlib.util import find_spec
from pathlib import Path

from synthaudio.preset.finding import find, is_bundled
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import LiteralNumber

_EXTRA = ("starlette", "tomlkit", "uvicorn", "watchfiles")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "preset",
        metavar="PRESET",
        nargs="?",
        default=".",
        help="a bundled name, a preset file or a folder; by default this folder",
    )
    parser.add_argument(
        "--port", type=int, help="0 for a free one; by default a folder keeps one of its own"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> None:
    if not all(map(find_spec, _EXTRA)):
        raise PresetError('the studio needs its extra: pip install "synthaudio[studio]"')
    from synthaudio.studio.folder import Folder
    from synthaudio.studio.server import serving

    with at_key("--port"):
        LiteralNumber(0, 65_535).read(args.port or 0)
    root, first = _root_and_first(args.preset)
    folder = Folder(root)
    with serving(folder, folder.id_of(first) if first else None, args.port) as address:
        print(f"The studio is at {address}\nIt saves into {folder.root}; Ctrl-C stops", flush=True)
        if not args.no_browser:  # some browsers return only when they close
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        while True:
            time.sleep(0.2)


def _root_and_first(given: str) -> tuple[Path, Path | None]:
    if Path(given).is_dir():
        return Path(given), None
    if is_bundled(path := find(given).resolve()):
        return Path.cwd(), path
    if path.suffix.lower() != ".toml":
        raise PresetError(f"{given}: the studio opens a .toml preset, or a folder")
    return path.parent, path
