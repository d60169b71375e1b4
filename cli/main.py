"""The command line starts here. Each command is a module with `add_arguments` and `run`."""

import argparse
import gc
import os
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

from synthaudio import __version__

from .interrupts import INTERRUPTED, run_interruptibly

COMMANDS = {
    "render": "write a preset to a sound file",
    "midi": "write a preset's notes to a MIDI file",
    "play": "play a preset on the sound card",
    "serve": "play a preset, and take commands over OSC",
    "build": "render many presets, in parallel",
    "export": "write a preset as a player for the browser, C or C#",
    "studio": "hear and turn presets in a browser",
    "list": "list the bundled presets",
    "show": "show a preset's knobs and graph",
    "new": "copy a preset to start from",
    "import": "turn jsfxr or ZzFX settings into a preset",
    "check": "report every mistake in presets",
    "schema": "print the JSON Schema of presets, for editors",
    "match": "turn a preset's knobs until it sounds like a recording",
    "devices": "list the output devices",
}


class _ArgumentParser(argparse.ArgumentParser):
    """This parser reports a mistake in one line, without the usage text."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")


def parser_for(command: str | None) -> argparse.ArgumentParser:
    """Return the parser. Only this command's module is imported, so that it starts quickly."""
    parser = _ArgumentParser(
        prog="synthaudio", description="Sound files, game audio and MIDI from small text files."
    )
    parser.add_argument("--version", action="version", version=f"synthaudio {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name, summary in COMMANDS.items():
        # An abbreviated flag that works today could be ambiguous in the next release.
        inner = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name == command:
            module = import_module(f"{__package__}.{name}")
            module.add_arguments(inner)
            inner.set_defaults(run=module.run)
    return parser


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status: 2 means a mistake of the user's."""
    from synthaudio.schema.errors import PresetError  # not sooner, so that Ctrl-C is caught early

    try:
        parser = parser_for(arguments[0] if arguments else None)
        args = parser.parse_args(arguments)
        if "run" not in args:
            parser.print_help()
            return 0
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = args.run(args) or 0
        sys.stdout.flush()  # so that a closed pipe fails here, and not as Python exits
        return status
    except BrokenPipeError:  # as in `synthaudio list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except PresetError as error:
        print(*(f"error: {mistake}" for mistake in error.mistakes), sep="\n", file=sys.stderr)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(f"error: {cause}", file=sys.stderr)
    except KeyboardInterrupt:
        return INTERRUPTED
    return 2


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)


def main() -> NoReturn:
    # Nothing here multiplies matrices, and starting BLAS's threads would slow a short render.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    status = run_interruptibly(lambda: run(sys.argv[1:]))
    if status == INTERRUPTED and any(
        t.name == "synthaudio compiler" for t in threading.enumerate()
    ):
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)  # LLVM cannot be interrupted, and Python would wait for it
    gc.freeze()  # nothing is worth collecting on the way out
    sys.exit(status)
