"""`synthaudio build` renders many presets into one folder."""

import argparse
import sys
from pathlib import Path

from synthaudio.io.builds.batch import Build
from synthaudio.io.builds.manifest import PAGE
from synthaudio.preset.options import EXTENSIONS

from .options import add_export_options, export_options
from .progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("presets", metavar="PRESET", nargs="+", help="bundled names, files, or folders of presets")
    add("--out", metavar="DIR", type=Path, required=True, help="the folder to write to")
    add("--jobs", type=int, metavar="N", help="how many processes; by default, one a core")
    add("--force", action="store_true", help="also render what is up to date")
    add("--prune", action="store_true", help="delete what was built before and is no longer made")
    add("--extension", metavar="|".join(EXTENSIONS), help="the format (wav)")
    add_export_options(parser)


def run(args: argparse.Namespace) -> int:
    build = Build(args.presets, args.out, export_options(args), args.force, args.orchestra)
    with progress_bar() as progress:
        build.run(None, args.jobs, progress, args.prune)
    for line in "\n".join(build.errors.values()).splitlines():
        print(f"error: {line}", file=sys.stderr)
    counts = f"{len(build.built)} built, {len(build.skipped)} up to date"
    counts += f", {len(build.pruned)} pruned" * args.prune
    print(f"{args.out / PAGE}: {counts}, {len(build.errors)} failed")
    return 2 if build.errors else 0
