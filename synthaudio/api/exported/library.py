"""A C export's library is found and called here, through version 1 of its interface."""

import ctypes
import json
import os
import platform
import sys
import weakref
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from synthaudio.schema.errors import Mistake, PresetError

MANIFEST_SUFFIX = ".synthaudio.json"
NEWEST_INTERFACE = 1
SEND, NEXT_EVENT, CLOCK, TAKE_PEAK, STATE = range(5)
BLOCKS, UNDERRUNS, NANOSECONDS = range(3)
_POINTER, _INT = ctypes.c_void_p, ctypes.c_int
_openings = count()


def this_platform() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    cpu = platform.machine().lower()
    return f"{system}-{ {'amd64': 'x86_64', 'aarch64': 'arm64'}.get(cpu, cpu) }"


def manifests_in(source: object) -> list[Path]:
    """Return the manifests of the C exports that a folder holds, or the one that a path names."""
    if not isinstance(source, str | os.PathLike):
        return []
    if (path := Path(source)).name.endswith(MANIFEST_SUFFIX):
        return [path]
    return sorted(path.glob(f"*{MANIFEST_SUFFIX}")) if os.path.isdir(path) else []


class Export:
    """An export is a manifest and the shared library that it names for this platform."""

    def __init__(self, source: object) -> None:
        self.path, *others = manifests_in(source)
        if others:
            raise self.error(
                f"its folder holds several exports; name one, such as {self.path.name}"
            )
        try:
            self.manifest: dict[str, Any] = json.loads(self.path.read_bytes())
            if self.manifest["interface"] > NEWEST_INTERFACE:
                raise self.error("a newer synthaudio exported this; upgrade it")
            libraries, self._prefix = self.manifest["libraries"], self.manifest["prefix"]
            if (here := this_platform()) not in libraries:
                raise self.error(
                    f"this is for {', '.join(libraries)}; export it with --platform {here}"
                )
            # The system knows a library by its path's spelling, and would miss a newer export.
            detour = f".{os.sep}" * (next(_openings) % 200 if os.name == "posix" else 0)
            # PyDLL keeps the GIL, so calls never overlap.
            self._library = ctypes.PyDLL(
                f"{self.path.parent.absolute()}{os.sep}{detour}{libraries[here]}"
            )
        except PresetError:
            raise
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self.error(f"cannot open this export: {error}") from None

    def error(self, cause: str) -> PresetError:
        return PresetError(Mistake(cause, file=str(self.path)))

    def function(self, name: str, result: Any, *arguments: Any) -> Any:
        try:
            function = self._library[f"{self._prefix}_{name}"]
        except AttributeError:
            raise self.error("its library does not match it") from None
        function.restype, function.argtypes = result, arguments
        return function


class Port:
    """A port is one engine in an export's library. It is freed with this object."""

    def __init__(self, export: Export, rate: int, opening: Sequence[float]) -> None:
        opener = export.function("v1_open", _POINTER, _INT, _POINTER, _INT)
        self.handle = opener(rate, _row(opening), len(opening))
        if not self.handle:
            raise export.error("its library does not match it, or there is no memory left")
        # As Python exits, a sound card may still be calling.
        weakref.finalize(self, export.function("close", None, _POINTER), self.handle).atexit = False
        self._call = export.function("v1_call", _INT, _POINTER, _INT, _POINTER, _INT, _INT)
        self._render = export.function("render", _INT, _POINTER, _POINTER, _INT)
        self._count = export.function("v1_count", ctypes.c_int64, _POINTER, _INT)
        self.callback = ctypes.cast(export.function("v1_callback", _INT), _POINTER).value or 0

    def send(self, row: Sequence[float]) -> bool:
        return bool(self._call(self.handle, SEND, _row(row), len(row), 0) > 0)

    def read(self, method: int, length: int, lag: int) -> list[float]:
        """Return a row, or nothing if there is no event, or a state was being written."""
        row = (ctypes.c_double * length)()
        return list(row) if self._call(self.handle, method, row, length, lag) > 0 else []

    def render(self, address: int, frames: int) -> None:
        self._render(self.handle, address, frames)
        self.count(BLOCKS)

    def count(self, what: int) -> int:
        """Return one of the counters of a sound card's calls. Raises if the engine has failed."""
        if (number := int(self._count(self.handle, what))) < 0:
            raise RuntimeError("the export's engine has stopped on an internal error")
        return number


def _row(numbers: Sequence[float]) -> Any:
    return (ctypes.c_double * len(numbers))(*numbers)
