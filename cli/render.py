"""`synthaudio render` writes a preset to a sound file."""

import argparse
from pathlib import Path

from synthaudio.io.rendering.normalize import decibels
from synthaudio.io.rendering.render_job import SavedFile
from synthaudio.io.rendering.saving import save_files
from synthaudio.preset.loading.loader import load

from .options import add_export_options, add_preset, export_options
from .progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_preset(parser)
    parser.add_argument("out", metavar="OUT", type=Path, help="a .wav, .flac, .ogg, .opus or .mp3")
    add_export_options(parser)
    parser.add_argument(
        "--plot", type=Path, metavar="OUT.png", help="also draw the waveform and spectrogram"
    )


def run(args: argparse.Namespace) -> None:
    preset = load(args.preset, orchestra=args.orchestra)
    options = preset.export.overridden(**export_options(args))
    with progress_bar() as progress:
        files = save_files(preset, options, args.out, args.plot, progress)
    print(_summary(files))


def _summary(files: list[SavedFile]) -> str:
    names = f"{files[0].path}"
    names += f" to {files[-1].path.name} ({len(files)} files)" if len(files) > 1 else ""
    seconds = sorted(file.encoding.frames / file.encoding.rate for file in files)
    length = " to ".join(dict.fromkeys(f"{end:.3f}" for end in (seconds[0], seconds[-1])))
    peak = decibels(max(file.peak for file in files if file.layer is None))
    return f"{names}: {length} s{' loop' if files[0].encoding.loop else ''}, peak {peak:.1f} dBFS"
