"""`synthaudio render` writes a preset to a sound file."""

import argparse
from pathlib import Path

from synthaudio.io.export.normalize import decibels
from synthaudio.io.export.render_job import SavedFile
from synthaudio.io.export.saving import export
from synthaudio.preset.loading.loader import load
from synthaudio.preset.options import GAME_ENGINES

from .options import add_note, add_orchestra, add_performance, add_preset, export_options
from .progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_preset(parser)
    parser.add_argument("out", metavar="OUT", type=Path, help="a .wav, .flac, .ogg, .opus or .mp3")
    add_export(parser)
    parser.add_argument(
        "--plot", type=Path, metavar="OUT.png", help="also draw the waveform and spectrogram"
    )


def add_export(parser: argparse.ArgumentParser) -> None:
    """Add the flags that override a preset's `[export]` table."""
    add_performance(parser)
    add_orchestra(parser)
    add, switch = parser.add_argument, argparse.BooleanOptionalAction
    add_note(parser)
    add("--duration", type=float, metavar="SECONDS", help="how long to play; the tail follows")
    add("--bars", type=float, help="the same, in bars")
    add("--rate", type=int, metavar="HZ", help="samples a second (48000)")
    add("--channels", type=int, metavar="1|2", help="by default, mono unless something is stereo")
    add("--bits", type=int, metavar="16|24|32", help="of WAV and FLAC (16); 32 is float")
    add("--quality", type=float, metavar="0..10", help="of OGG, Opus and MP3 (6)")
    add("--peak", type=float, metavar="DB", help="scale to this peak; with --loudness, the ceiling")
    add("--loudness", type=float, metavar="LUFS", help="scale to this loudness, under -1 dBTP")
    add("--limit", action=switch, help="limit the peaks, if the loudness needs it")
    add("--engine", metavar="|".join(GAME_ENGINES), help="the game engine in which files must loop")
    add("--parts", action=switch, help="write a held sound as OUT_start, OUT_loop and OUT_end")
    add("--loop", action=switch, help="make a seamless loop")
    add("--stems", action=switch, help="also write OUT_<layer> for each layer")
    add("--variations", type=int, metavar="N", help="write OUT_01 and on, each with the next seed")
    add(
        "--no-variations",
        dest="variations",
        action="store_const",
        const=False,
        help="write just one",
    )


def run(args: argparse.Namespace) -> None:
    preset = load(args.preset, orchestra=args.orchestra)
    options = preset.export.overridden(**export_options(args))
    with progress_bar() as progress:
        files = export(preset, options, args.out, args.plot, progress)
    print(_summary(files))


def _summary(files: list[SavedFile]) -> str:
    names = f"{files[0].path}"
    names += f" to {files[-1].path.name} ({len(files)} files)" if len(files) > 1 else ""
    seconds = sorted(file.encoding.frames / file.encoding.rate for file in files)
    length = " to ".join(dict.fromkeys(f"{end:.3f}" for end in (seconds[0], seconds[-1])))
    peak = decibels(max(file.peak for file in files if file.layer is None))
    return f"{names}: {length} s{' loop' if files[0].encoding.loop else ''}, peak {peak:.1f} dBFS"
