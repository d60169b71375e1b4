"""A take is a stretch of play, as a preset whose timeline holds the commands that were given."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.dsp.graph.signal import Signal
from synthaudio.music.time import BarBeat, Beats, Meter
from synthaudio.plan.plan import Plan
from synthaudio.preset.commands import Command, voice_of
from synthaudio.preset.finding import is_bundled
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.options import Export
from synthaudio.runtime.cues import NONE
from synthaudio.runtime.sequencer.score import Opening
from synthaudio.schema.errors import PresetError
from synthaudio.schema.files import replacing
from synthaudio.schema.record import Record

_INSTEAD = "take() gives it as a preset, for save() or save_midi()"


class TakenCommand(NamedTuple):
    command: Command
    seconds: float
    time: BarBeat | None  # if it was waiting for one


class Take(NamedTuple):
    """A take holds what a player obeyed, and can write that as a preset."""

    original: Preset
    plan: Plan
    opening: Opening
    seconds: float
    obeyed: Sequence[TakenCommand]
    levels: Sequence[tuple[str, Preset]]
    has_jumps: bool

    def preset(self) -> Preset:
        return Preset(extends=self.original, **self._table(lambda source: source))

    def save(self, path: Path) -> None:
        import tomli_w

        needed = self.original.files().union(*(level.files() for _, level in self.levels))
        if path.resolve() in {file.resolve() for file in needed}:
            raise PresetError(f"the take needs {path} as it is; save it under another name")
        table = self._table(lambda source: reference_to(source, path))
        text = tomli_w.dumps({"extends": reference_to(self.original, path), **table}).encode()
        with replacing(path) as file:
            file.write(text)
        try:
            load(path)
        except PresetError as error:  # past one of a file's limits
            cause = error.mistakes[0].cause
            warnings.warn(f"{path} will not load ({cause}); {_INSTEAD}", stacklevel=3)

    def _table(self, refer: Callable[[Any], object]) -> dict[str, Any]:
        plan, params, seed = self.plan, self.plan.params, self.opening.seed
        scene = None if self.opening.scene == NONE else list(plan.names.scenes)[self.opening.scene]
        knobs = self.original.knobs
        table = {
            "description": f"A take of {self.original.name or 'a preset'}.",
            "seed": seed,
            "scene": scene,
            "duration": max(self.seconds, 0.001),
            "params": {n: {"default": v} for n, v in params.items() if v != knobs[n].default},
            "virtual": self._may_have_culled() or None,
            "orchestra": self.original.orchestra or None,
            "use": self._uses(refer),
            **self._commands(),
            "export": {
                "channels": 2,
                **({"rate": plan.rate} if plan.rate != Export().rate else {}),
            },
        }
        return {key: value for key, value in table.items() if value not in (None, {})}

    def _may_have_culled(self) -> bool:
        written = (command for _, command in self.original.commands())
        commands = (*written, *(taken.command for taken in self.obeyed))
        return any(c.given.keys() & {"max_distance", "volume", "stop", "unload"} for c in commands)

    def _uses(self, refer: Callable[[Any], object]) -> dict[str, Any]:
        """Return the take's `use` table, which has each level beside all that the original uses."""
        uses = {name: refer(level) for name, level in self.levels}
        if len(uses) < len(self.levels):
            raise PresetError("two levels had the same name, so one preset cannot hold the take")
        for alias, entry in self.original.use.entries.items() if uses else ():
            key = "file" if entry.file else "preset"
            uses[alias] = entry.given | {key: refer(entry.given[key])}
        return uses

    def _commands(self) -> dict[str, list[dict[str, Any]]]:
        """Return the take's timeline. It replaces the original's, so those entries come first."""
        # If the music has jumped, its bars no longer say when something was sent.
        key = "requests" if self.has_jumps else "timeline"
        entries = [_entry(command) for command in getattr(self.original, key)]
        mentions = Counter(voice_of(obeyed.command) for obeyed in self.obeyed)
        for command, seconds, time in self.obeyed:
            at = str(time) if time and not self.has_jumps else seconds
            entries.append({"at": at, **_entry(command)})
            if mentions[voice_of(command)] == 1:
                entries[-1].pop("voice", None)
        # With no timeline at all, a lone instrument would play a note that was never heard.
        return {key: entries or ([{"mark": "take"}] if self.plan.names.lone else [])}


def reference_to(target: Preset | Path, path: Path) -> str:
    """Return how a preset file at `path` would name another preset or file."""
    source = target if isinstance(target, Path) else target.source.path
    if source is None:
        raise PresetError(f"a preset built in Python has no file to extend; {_INSTEAD}")
    if is_bundled(source):
        return source.stem
    try:
        return f"./{Path(os.path.relpath(source.resolve(), path.parent.resolve())).as_posix()}"
    except ValueError:  # on another of Windows's drives
        return source.as_posix()


def _entry(command: Command) -> dict[str, Any]:
    return {key: _written(value) for key, value in command.given.items()}


def _written(value: Any) -> Any:
    if isinstance(value, BarBeat | Beats | Meter | Signal | Fraction):
        return str(value)
    if isinstance(value, Record):
        return _written(value.given)
    if isinstance(value, dict):
        return {key: _written(item) for key, item in value.items()}
    return [_written(item) for item in value] if isinstance(value, tuple | list) else value
