"""The engine is for a caller who owns the clock."""

from collections.abc import Mapping
from operator import index
from typing import Any, Self, cast

import numpy as np

from synthaudio.api.controls import Controls
from synthaudio.api.events import Event, Position
from synthaudio.api.exported.controls import ExportedEngine
from synthaudio.api.exported.library import manifests_in
from synthaudio.api.levels import Level
from synthaudio.api.sender import Source
from synthaudio.dsp.graph.maths import Samples
from synthaudio.plan import streams
from synthaudio.plan.states import copy_of
from synthaudio.runtime import engine, levels
from synthaudio.runtime.commands import Request
from synthaudio.runtime.snapshot import Snapshot

_LONGEST_CALL = 2**16  # frames, after which Ctrl-C and other threads get a turn


class Engine(Controls):
    """An engine is an endless stereo performance of a preset, made as you ask for it.

    Nothing limits its level. Commands may come from any thread, a signal handler or `__del__`.
    """

    def __init__(
        self,
        preset: Source,
        *,
        rate: int = 48_000,
        seed: int | None = None,
        params: Mapping[str, float] | None = None,
        scene: str | None = None,
    ) -> None:
        super().__init__()
        self._load(preset, rate, seed, params, scene)
        # A call into the runtime keeps the GIL, so no other can come between. No lock is needed.
        self._engine = self._plan.start(self._opening)
        self._move = self._engine.move

    def __new__(cls, preset: Any = None, *arguments: Any, **options: Any) -> Self:
        """The folder of a C export gives an object that has the same methods."""
        if cls is Engine and manifests_in(preset):
            return cast("Self", ExportedEngine(preset, *arguments, **options))
        return super().__new__(cls)

    vars(__new__)["__wrapped__"] = __init__  # so that `help` shows the real arguments

    def _runtime(self) -> engine.Engine:
        return self._engine

    def _send(self, request: Request) -> bool:
        return self._engine.submit(request, False)

    def _send_level(self, level: levels.Level) -> bool:
        self._engine.add_level(level)
        return True

    def _snapshot(self) -> Snapshot:
        return copy_of(self._engine.snapshot())

    def _set_volume(self, value: float, fade: float) -> None:
        self._engine.set_volume(value, fade)

    def _set_paused(self, is_paused: bool) -> None:
        self._engine.set_paused(is_paused)

    def load(self, preset: Source) -> Level:
        """Add a preset's sounds, as if it were in `use`. It may be a name from `levels`."""
        return self._load_level(preset)

    def render(self, frames: int) -> Samples:
        """Return the next frames: float32, shaped (frames, 2)."""
        if frames < 0:
            raise ValueError(f"cannot render {frames} frames")
        out, is_fed = np.empty(2 * index(frames), np.float32), streams.is_fed(self._engine)
        longest = 2 * (streams.LONGEST_BLOCK if is_fed else _LONGEST_CALL)
        for first in range(0, len(out), longest):
            if is_fed:
                streams.keep_up(self._engine)
            self._engine.render(out[first : first + longest])
        self._loans.collect()
        return out.reshape(-1, 2)

    @property
    def rate(self) -> int:
        return self._plan.rate

    @property
    def clock(self) -> Position:
        """Return where the next frame lies."""
        return self._reports.position(self._engine.position())

    def events(self) -> list[Event]:
        """Return what has happened since the last call: beats, marks, scenes, losses and faults."""
        return [self._reports.event(event) for event in iter(self._engine.next_event, None)]
