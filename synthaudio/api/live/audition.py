"""An audition plays for a designer: a sound plays once, and each new version of it takes over."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from synthaudio.api.controls import Source
from synthaudio.api.events import Reports
from synthaudio.api.live.player import Player
from synthaudio.api.live.seeking import catch_up
from synthaudio.runtime.live.output import Swap
from synthaudio.schema.errors import PresetError


class Audition(Player):
    """An audition takes no commands, so only what the preset plays by itself is compiled."""

    def __init__(self, preset: str, **options: Any) -> None:
        self._swaps = -1
        self._recent: dict[int, Reports] = {}  # by the number of swaps before each
        super().__init__(preset, **options)
        self._read = self._seen = _stamps(self._preset.files())

    def _load(
        self,
        preset: Source,
        rate: int,
        seed: int | None,
        params: Mapping[str, float] | None,
        scene: str | None,
        everything: bool = False,
    ) -> None:
        self._asked = preset, rate, seed, params, scene
        super()._load(*self._asked, everything)
        is_endless = any(track.repeat is None for track in self._preset.tracks)
        self._opening, self._swaps = self._opening._replace(is_endless=is_endless), self._swaps + 1
        self._recent[self._swaps] = self._reports

    def _reports_of(self, swaps: int) -> Reports | None:
        return self._recent.get(swaps)

    @property
    def finished(self) -> bool:
        """Tell whether the last of it has been heard. Music whose tracks repeat never finishes."""
        return self._output.heard(False).is_over

    def _take_over(self) -> None:
        """Play the version that has just been loaded. Music keeps its place."""
        output, engine = self._output, self._plan.start(self._opening, is_compiled=True)
        if self._preset.tracks and not output.heard(True).is_over:
            catch_up(engine, self.rate, lambda: output.heard(True).position.time)
        self._engines.append(engine)
        output.send(Swap(engine))
        # The audio thread has finished with all before these, and the game has heard them out.
        oldest = min(output.swaps_done, output.heard(False).swaps - 1)
        del self._engines[: max(len(self._engines) - 1 - (self._swaps - oldest), 0)]
        self._recent = {n: reports for n, reports in self._recent.items() if n >= oldest}

    def reload_if_saved(self) -> bool:
        """Call this often. On a mistake it raises `PresetError`, and the old sound goes on."""
        before, self._seen = self._seen, _stamps(self._read)
        # An editor may be halfway through writing, so wait until two looks agree.
        if self._seen == self._read or self._seen != before:
            return False
        self._read = self._seen
        try:
            self._load(*self._asked)
            self._take_over()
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
