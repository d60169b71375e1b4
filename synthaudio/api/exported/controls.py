"""An export's commands are methods here, made from the list in its manifest."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from synthaudio.api.events import Event, Marks, Position
from synthaudio.api.exported import library, rows
from synthaudio.api.exported.library import Export, Port
from synthaudio.api.exported.rows import find
from synthaudio.api.exported.saving import row_of_state, state_of
from synthaudio.dsp.graph.maths import Samples
from synthaudio.schema.errors import PresetError, at_key
from synthaudio.schema.kinds import LiteralNumber

_KINDS = ("beat", "mark", "scene", "fault", "dropped", "stolen")
_LONGEST_CALL = 2**16  # frames, after which Ctrl-C and other threads get a turn


class _Commanded:
    """This gives an engine, a voice or a level the methods that the manifest lists for it."""

    _owner: str
    _controls: "ExportedControls"
    _names: rows.Names

    def __getattr__(self, name: str) -> Callable[..., Any]:
        methods = () if name[0] == "_" else self._controls._manifest["methods"]
        for owner, method, verb, declared in methods:
            if (owner, method) == (self._owner, name):
                return partial(self._call, name, verb, declared)
        raise AttributeError(f"an export's {self._owner} has no {name}")

    def _call(self, method: str, verb: int, declared: Any, /, *given: Any, **values: Any) -> Any:
        positional = [argument[0] for argument in declared if argument[3]]
        if len(given) > len(positional) or values.keys() - {argument[0] for argument in declared}:
            raise TypeError(f"{method}() takes {', '.join(argument[0] for argument in declared)}")
        values |= zip(positional, given, strict=False)
        row = rows.row_of(declared, values, self._names, self._controls._marks.number_mark)
        row[rows.VERB], row[rows.VOICE] = verb, 0
        return self._finish(method, row)

    def _finish(self, method: str, row: list[float]) -> Any:
        """Complete a checked row and send it."""
        raise NotImplementedError


class _Voice(_Commanded):
    _owner = "voice"

    def __init__(self, controls: "ExportedControls", names: rows.Names) -> None:
        self._controls, self._names, self._number = controls, names, next(controls._voices)

    def _finish(self, method: str, row: list[float]) -> None:
        row[rows.VOICE] = self._number
        self._controls._send(row)


class _Level(_Commanded):
    _owner = "level"

    def __init__(self, controls: "ExportedControls", name: str, checksum: int) -> None:
        self._controls, self._names, self.name, self._checksum = controls, {}, name, checksum

    def _finish(self, method: str, row: list[float]) -> None:
        if self._controls._levels.get(self.name) is self:
            del self._controls._levels[self.name]
            row[rows.NAME] = self._checksum
            self._controls._send(row)


class ExportedControls(_Commanded):
    """This has all that an export's engine and its player share."""

    _owner = "engine"
    _lag = 0  # the frames between making a sound and hearing it

    def __init__(
        self,
        source: object,
        rate: int,
        seed: int | None,
        params: Mapping[str, float] | None,
        scene: str | None,
        is_player: bool,
    ) -> None:
        self._export = export = Export(source)
        self._names = self._manifest = manifest = export.manifest
        if rate not in manifest["rates"]:
            raise export.error(f"it has no rate of {rate} Hz; export it with --rate {rate}")
        values = {row[0]: row[2] for row in manifest["params"]}
        for name, value in (params or {}).items():
            known, _, _, low, high, _ = find("param", manifest["params"], name)
            with at_key("params", name):
                values[known] = LiteralNumber(low, high).read(value)
        first = -1 if scene is None else find("scene", manifest["scenes"], scene)[1]
        seeds = rows.seed_slots(int(manifest["seed"]) if seed is None else seed)
        self.rate, self._opening = rate, [*seeds, first, is_player, *values.values()]
        self._port = Port(export, rate, self._opening)
        self._voices, self._marks = count(1), Marks(manifest["marks"])
        self._levels: dict[str, _Level] = {}

    @property
    def _controls(self) -> "ExportedControls":  # type: ignore[override]
        return self

    def _send(self, row: Sequence[float]) -> None:
        raise NotImplementedError

    def _settle(self) -> None:
        """Return once the export has obeyed all that was sent."""
        raise NotImplementedError

    def _pause_row(self) -> list[float]:
        row = [math.nan] * rows.PARAMS
        row[rows.VERB], row[rows.VOICE] = rows.PAUSE, 0
        return row

    def _finish(self, method: str, row: list[float]) -> _Voice | None:
        own = self._manifest["sounds"][int(row[rows.NAME])][2] if method == "play" else {}
        params = self._manifest["params"] if method == "set" else ()
        level = own.get("level") or next((p[5] for p in params if p[1] == row[rows.NAME]), "")
        if level and level not in self._levels:
            raise PresetError(f'the level "{level}" is not loaded')
        is_main = method in ("volume", "pause", "resume") and math.isnan(row[rows.LAYER])
        if is_main and (row[rows.AT] != rows.NOW or row[rows.FADE] > rows.SECONDS):
            raise PresetError("with no `layer`, this acts at once, and fades in seconds")
        voice = _Voice(self, own) if method == "play" else None
        row[rows.VOICE] = voice._number if voice else 0
        self._send(row)
        return voice

    def _load_level(self, name: str) -> Any:
        name, checksum = find("level", self._manifest["levels"], name)
        if name in self._levels:
            raise PresetError(f'the name "{name}" is loaded already; unload it first')
        level = self._levels[name] = _Level(self, name, checksum)
        for param, _, usual, _, _, owner in self._manifest["params"]:
            if owner == name:
                self.set(param, usual)
        return level

    def state(self) -> dict[str, Any]:
        self._settle()
        while not (row := self._port.read(library.STATE, self._manifest["state_length"], 0)):
            self._port.count(library.BLOCKS)
        return state_of(row, self._manifest, self._levels)

    def restore(self, state: Mapping[str, Any]) -> None:
        self._send([0, rows.RESTORE, *row_of_state(state, self._manifest)])

    @property
    def clock(self) -> Position:
        row = self._port.read(library.CLOCK, 6, self._lag) or [0, 1, 1, 0, 0, -1]
        frame, bar, beat, phase, tempo, scene = row
        name = self._manifest["scenes"][int(scene)][0] if scene >= 0 else None
        return Position(frame / self.rate, int(bar), int(beat), phase, tempo, name)

    def events(self) -> list[Event]:
        found = iter(partial(self._port.read, library.NEXT_EVENT, 6, self._lag), [])
        return [self._event(*map(int, row[:5]), row[5]) for row in found]  # type: ignore[call-arg]

    def _event(
        self, kind: int, number: int, detail: int, frame: int, bar: int, beat: float
    ) -> Event:
        manifest, name = self._manifest, ""
        if _KINDS[kind] == "mark":
            name = self._marks.name_of_mark(number)
        elif _KINDS[kind] == "fault":
            name = manifest["faults"][number].replace("{}", str(detail))
        elif kind:
            name = manifest["scenes" if _KINDS[kind] == "scene" else "sounds"][number][0]
        return Event(_KINDS[kind], name, frame / self.rate, bar, beat)


class ExportedEngine(ExportedControls):
    """This is what `Engine` gives for an export's folder."""

    def __init__(
        self,
        source: object,
        *,
        rate: int = 48_000,
        seed: int | None = None,
        params: Mapping[str, float] | None = None,
        scene: str | None = None,
    ) -> None:
        super().__init__(source, rate, seed, params, scene, is_player=False)

    def _send(self, row: Sequence[float]) -> None:
        if not self._port.send(row):
            self._settle()
            self._port.send(row)

    def _settle(self) -> None:
        self._port.render(0, 0)

    def load(self, name: str) -> Any:
        return self._load_level(name)

    def render(self, frames: int) -> Samples:
        if frames < 0:
            raise ValueError(f"cannot render {frames} frames")
        out = np.empty((frames, 2), np.float32)
        for first in range(0, frames, _LONGEST_CALL):
            self._port.render(out[first:].ctypes.data, min(frames - first, _LONGEST_CALL))
        return out
