"""An audition is a player for designers, in which each saved version of a preset takes over."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from threading import Lock
from typing import Any

from synthaudio.api.events import Reports
from synthaudio.api.live.player import Player
from synthaudio.api.live.seeking import catch_up, frame_at, seek
from synthaudio.api.piece import Piece
from synthaudio.api.sender import Source
from synthaudio.music.time import BarBeat
from synthaudio.plan.times import bar_beat_of
from synthaudio.preset.loading.loader import load
from synthaudio.preset.names import ResolvedName, find_instrument, instruments
from synthaudio.preset.options import Export
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.live.output import Swap
from synthaudio.schema.errors import PresetError


class Audition(Player):
    """An audition begins at the time `start`, and `note` transposes it as it does a render.

    With an `instrument`, or "" for the first, it goes on for ever and `strike` plays that. Without
    one it takes no commands, so only what the preset plays by itself is compiled.
    """

    def __init__(
        self,
        preset: str,
        *,
        start: float | BarBeat = 0,
        note: float | str | None = None,
        instrument: str | None = None,
        orchestra: bool | None = None,
        **options: Any,
    ) -> None:
        self._start, self._pitch, self._instrument = start, note, instrument
        self._orchestra = orchestra
        self._changing = Lock()  # a note for one version must not reach the engine of another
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
        has_keyboard = self._instrument is not None
        loaded = load(preset, orchestra=self._orchestra)
        super()._load(loaded, rate, seed, params, scene, everything or has_keyboard)
        if has_keyboard:
            self._struck = self._find_instrument()
        if self._pitch is not None:
            piece = Piece(self._preset, Export(note=self._pitch, set=params))
            self._opening = self._opening._replace(transpose=piece.opening.transpose)
        is_endless = has_keyboard or any(track.repeat is None for track in self._preset.tracks)
        self._opening, self._swaps = self._opening._replace(is_endless=is_endless), self._swaps + 1
        self._recent[self._swaps] = self._reports

    def _find_instrument(self) -> ResolvedName:
        with self._preset.locating_errors():
            if self._instrument:
                return find_instrument(self._preset, self._instrument)
            if first := next(instruments(self._preset), None):
                return first
            raise PresetError("it has no instrument for a keyboard to play")

    def _prepare(self) -> None:
        super()._prepare()
        self._go_to_start(self._engines[-1])

    def _go_to_start(self, engine: Engine) -> None:
        with self._preset.locating_errors("--from"):
            if isinstance(self._start, BarBeat):
                scout = self._plan.start(self._opening, is_compiled=True)
                seek(engine, self.rate, frame_at(scout, self.rate, bar_beat_of(self._start)))
            else:
                seek(engine, self.rate, round(self._start * self.rate))
        # Beats and marks on the way were never heard, but a fault may still be.
        passed = map(self._reports.event, iter(engine.next_event, None))
        self._stream.troubles.extend(event.name for event in passed if event.kind == "fault")

    def strike(self, note: float, velocity: float) -> Callable[[], None]:
        """Begin a note on the keyboard's instrument, and return a function that lets it go."""
        with self._changing:
            version, is_held = self._swaps, not self._struck.instrument.oneshot
            gate = math.inf if is_held else None
            voice = self.play(self._struck.name, note=note, velocity=velocity, gate=gate)

        def release() -> None:
            with self._changing:
                if is_held and version == self._swaps:
                    voice.release()

        return release

    def _reports_of(self, swaps: int) -> Reports | None:
        return self._recent.get(swaps)

    @property
    def finished(self) -> bool:
        """Tell whether the sound has been heard to its end. Tracks that repeat never finish."""
        return self._output.heard(False).is_over

    def _take_over(self) -> None:
        """Play the version that has just been loaded. Music keeps its place."""
        output, engine = self._output, self._plan.start(self._opening, is_compiled=True)
        if self._preset.tracks and not output.heard(True).is_over:
            catch_up(engine, self.rate, lambda: output.heard(True).position.time)
        else:
            self._go_to_start(engine)
        self._engines.append(engine)
        output.send(Swap(engine))
        # The audio thread has finished with all before these, and the game has heard them out.
        oldest = min(output.swaps_done, output.heard(False).swaps - 1)
        del self._engines[: max(len(self._engines) - 1 - (self._swaps - oldest), 0)]
        self._recent = {n: reports for n, reports in self._recent.items() if n >= oldest}

    def _reload(self) -> None:
        """Load the files again and play them, or on a mistake leave everything as it was."""
        with self._changing:
            before = dict(vars(self))
            try:
                self._load(*self._asked)
                self._take_over()
            except PresetError:
                vars(self).update(before)
                raise

    def reload_if_saved(self) -> bool:
        """Play the preset afresh if its files have changed, and say whether they had.

        Call this often. On a mistake it raises `PresetError`, and the old sound goes on.
        """
        before, self._seen = self._seen, _stamps(self._read)
        # An editor may be halfway through writing, so wait until two looks agree.
        if self._seen == self._read or self._seen != before:
            return False
        self._read = self._seen
        try:
            self._reload()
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
