"""The engine is for a caller who owns the clock."""

from collections.abc import Mapping
from operator import index

import numpy as np

from synthaudio.api.controls import Controls, Source
from synthaudio.api.events import Event, Position
from synthaudio.dsp.graph.maths import Samples
from synthaudio.runtime.commands import Request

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
        self._load(preset, rate, seed, params, scene)
        # A call into the runtime keeps the GIL, so no other can come between. No lock is needed.
        self._engine = self._plan.start(self._opening)
        self._move = self._engine.move

    def _send(self, request: Request) -> bool:
        return self._engine.submit(request, False)

    def render(self, frames: int) -> Samples:
        """Return the next frames: float32, shaped (frames, 2)."""
        if frames < 0:
            raise ValueError(f"cannot render {frames} frames")
        out = np.empty(2 * index(frames), np.float32)
        for first in range(0, len(out), 2 * _LONGEST_CALL):
            self._engine.render(out[first : first + 2 * _LONGEST_CALL])
        return out.reshape(-1, 2)

    @property
    def rate(self) -> int:
        return self._plan.rate

    @property
    def clock(self) -> Position:
        """Return where the next frame lies."""
        return self._reports.position(self._engine.position())

    def events(self) -> list[Event]:
        """Return the beats, marks, scene changes and faults rendered since the last call."""
        return [self._reports.event(event) for event in iter(self._engine.next_event, None)]
