"""A take is a stretch of play, as a preset whose timeline holds the commands that were given."""

import os
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.dsp.graph.signal import Signal
from synthaudio.music.time import BarBeat, Meter
from synthaudio.plan.plan import Plan
from synthaudio.preset.commands import Command, voice_of
from synthaudio.preset.finding import BUNDLED
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.options import Export
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.score import Opening
from synthaudio.schema.errors import PresetError
from synthaudio.schema.files import replacing

_INSTEAD = "take() gives it as a preset, for save() or save_midi()"


class TakenCommand(NamedTuple):
    command: Command
    at: float | BarBeat


class Take(NamedTuple):
    original: Preset
    plan: Plan
    opening: Opening
    seconds: float
    obeyed: Sequence[TakenCommand]

    def preset(self) -> Preset:
        return Preset(extends=self.original, **self._table())

    def save(self, path: Path) -> None:
        import tomli_w

        if path.resolve() in {file.resolve() for file in self.original.files()}:
            raise PresetError(f"the take needs {path} as it is; save it under another name")
        text = tomli_w.dumps({"extends": self._reference(path), **self._table()}).encode()
        with replacing(path) as file:
            file.write(text)
        try:
            load(path)
        except PresetError as error:  # past one of a file's limits
            cause = error.mistakes[0].cause
            warnings.warn(f"{path} will not load ({cause}); {_INSTEAD}", stacklevel=3)

    def _reference(self, path: Path) -> str:
        source = self.original.source.path
        if source is None:
            raise PresetError(f"a preset built in Python has no file to extend; {_INSTEAD}")
        if source.parent == BUNDLED:
            return source.stem
        try:
            return f"./{Path(os.path.relpath(source.resolve(), path.parent.resolve())).as_posix()}"
        except ValueError:  # on another of Windows's drives
            return source.as_posix()

    def _table(self) -> dict[str, Any]:
        plan, params, seed = self.plan, self.plan.params, self.opening.seed
        scene = None if self.opening.scene == NONE else list(plan.names.scenes)[self.opening.scene]
        knobs = self.original.knobs
        table = {
            "description": f"A take of {self.original.name or 'a preset'}.",
            "seed": seed,
            "scene": scene,
            "duration": max(self.seconds, 0.001),
            "params": {n: {"default": v} for n, v in params.items() if v != knobs[n].default},
            "timeline": self._timeline(),
            "export": {
                "channels": 2,
                **({"rate": plan.rate} if plan.rate != Export().rate else {}),
            },
        }
        return {key: value for key, value in table.items() if value not in (None, {})}

    def _timeline(self) -> list[dict[str, Any]]:
        """Lists are replaced, so the original's entries come first."""
        entries = [_entry(command) for command in self.original.timeline]
        mentions = Counter(voice_of(obeyed.command) for obeyed in self.obeyed)
        for command, at in self.obeyed:
            entries.append({"at": _written(at), **_entry(command)})
            if mentions[voice_of(command)] == 1:
                entries[-1].pop("voice", None)
        # With no timeline at all, a lone instrument would play a note that was never heard.
        return entries or ([{"mark": "take"}] if self.plan.names.lone else [])


def _entry(command: Command) -> dict[str, Any]:
    return {key: _written(value) for key, value in command.given.items()}


def _written(value: Any) -> Any:
    if isinstance(value, BarBeat | Meter | Signal):
        return str(value)
    if isinstance(value, dict):
        return {key: _written(item) for key, item in value.items()}
    return [_written(item) for item in value] if isinstance(value, tuple) else value
