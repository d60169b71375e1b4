"""Playing for a designer: a sound plays once, and each new version of it takes over."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from synthaudio.api.controls import Controls
from synthaudio.api.engine import live_plan
from synthaudio.api.live.player import Player
from synthaudio.live.messages import Performance
from synthaudio.schema.errors import PresetError


class Audition(Player):
    """It takes no commands, so only what the preset plays by itself is compiled."""

    def __init__(
        self,
        preset: str,
        *,
        seed: int | None = None,
        params: Mapping[str, float] | None = None,
        scene: str | None = None,
        **output: Any,
    ) -> None:
        self._asked = preset, seed, params, scene
        super().__init__(preset, seed=seed, params=params, scene=scene, **output)
        self._read = self._seen = _stamps(self._preset.files())

    @cached_property
    def _performance(self) -> Performance:
        plan = live_plan(self, self._rate, everything=False)
        endless = any(track.repeat is None for track in self._preset.tracks)
        return Performance(plan, self._seed, self._params, self._scene, endless=endless)

    @property
    def finished(self) -> bool:
        """Whether the last of it has been heard. Music whose tracks repeat never finishes."""
        return self._link.heard.over

    def reload_if_saved(self) -> bool:
        """Call this often. On a mistake it raises `PresetError`, and the old sound goes on."""
        before, self._seen = self._seen, _stamps(self._read)
        # An editor may be halfway through writing, so wait until two looks agree.
        if self._seen == self._read or self._seen != before:
            return False
        self._read = self._seen
        try:
            Controls.__init__(self, *self._asked)
            vars(self).pop("_performance", None)
            self._link.send(self._performance)
        except PresetError as error:
            files = [
                *self._preset.files(),
                *(Path(m.file).absolute() for m in error.mistakes if m.file),
            ]
            # The folders too, as the mistake may be a file that is not there yet.
            self._read = {**_stamps([*files, *(file.parent for file in files)]), **self._read}
            raise
        self._read = {path: self._read.get(path) or _stamp(path) for path in self._preset.files()}
        return True


def _stamps(paths: Iterable[Path]) -> dict[Path, object]:
    return {path: _stamp(path) for path in paths}


def _stamp(path: Path) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
