"""The engine, for a caller who owns the clock."""

from collections.abc import Mapping
from operator import index
from threading import Lock

from synthaudio.api.controls import At, Controls, Source
from synthaudio.dsp.graph.maths import Samples
from synthaudio.engine.buses import interleaved
from synthaudio.engine.cues import Event
from synthaudio.engine.plan import Plan, Style
from synthaudio.engine.score import Score
from synthaudio.engine.session import Position, Session
from synthaudio.preset.commands import Command
from synthaudio.preset.options import RATE
from synthaudio.schema.errors import at_key


def live_plan(controls: Controls, rate: int, everything: bool = True) -> Plan:
    """Compile `everything` that a command could play, or only what the preset plays itself."""
    with at_key("rate"):
        style = Style(RATE.read(rate), live=True)
    preset = controls._preset
    return Plan(preset, Score(preset), controls._params, controls._seed, style, everything)


class Engine(Controls):
    """An endless stereo performance of a preset, made as you ask for it.

    Nothing limits its level. Commands may come from another thread than the one that renders.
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
        super().__init__(preset, seed, params, scene)
        self._session = Session(live_plan(self, rate), self._seed, self._params, scene)
        self._lock = Lock()

    def _send(self, command: Command, at: At) -> bool:
        with self._lock:
            return self._session.submit(command, at)

    def render(self, frames: int) -> Samples:
        """The next frames: float32, shaped (frames, 2)."""
        if frames < 0:
            raise ValueError(f"cannot render {frames} frames")
        with self._lock:
            return interleaved(self._session.render(index(frames)))

    @property
    def rate(self) -> int:
        return self._session.rate

    @property
    def clock(self) -> Position:
        """Where the next frame lies."""
        with self._lock:
            return self._session.position

    def events(self) -> list[Event]:
        """The beats, marks, scene changes and faults rendered since the last call."""
        with self._lock:
            return self._session.events()
