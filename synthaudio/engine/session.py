"""An endless performance that takes commands and survives faults. It needs only a plan."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from synthaudio.engine.bank import Blame
from synthaudio.engine.buses import silence
from synthaudio.engine.conductor import Conductor
from synthaudio.engine.cues import Event, Obeyed
from synthaudio.engine.lines import Line
from synthaudio.engine.mix import Mix
from synthaudio.engine.plan import Plan
from synthaudio.graph.maths import Samples
from synthaudio.music.clock import BarBeat
from synthaudio.preset.commands import Command
from synthaudio.spec.errors import PresetError

MAX_WAITING = 16_384  # commands whose time has not come
MAX_EVENTS = 4096  # unread; past it the oldest go


class Position(NamedTuple):
    """A moment of the performance. `bar` and `beat` count from 1; `phase` runs through the beat."""

    seconds: float
    bar: int
    beat: int
    phase: float
    tempo: float
    scene: str | None


class Session:
    """With `record`, `obeyed` gathers the commands that have taken effect, for the caller to drain."""

    def __init__(
        self,
        plan: Plan,
        seed: int,
        params: Mapping[str, float],
        scene: str | None,
        record: bool = False,
    ) -> None:
        lines = {name: Line(value) for name, value in params.items()}
        self.rate, self._record = plan.rate, record
        self.conductor = Conductor(
            plan.score, plan.rate, seed=seed, lines=lines, scene=scene, endless=True
        )
        self.mix = Mix(plan, self.conductor, self._blame)
        self.events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self.obeyed: list[Obeyed] = []
        self._reported: dict[object, int] = {}

    def submit(self, command: Command, at: str | float | BarBeat = "now") -> None:
        if len(self.conductor.agenda) < MAX_WAITING:
            self.conductor.submit(command, at)
        elif self._is_news("flood"):
            self._fault(f"more than {MAX_WAITING:,} commands are waiting; the newest are dropped")

    def render(self, frames: int) -> Samples:
        """Shaped (2, frames)."""
        try:
            block = self.mix.render(frames) if frames else silence(0)
        except PresetError as error:  # too dense; commands from outside still work
            self._fault(str(error))
            self.conductor.give_up()
            return self.render(frames)
        for news in self.mix.news if frames else ():
            if isinstance(news, Event):
                self.events.append(news)
            elif self._record:
                self.obeyed.append(news)
        return block

    @property
    def position(self) -> Position:
        """Of the next frame to be made."""
        clock, frame = self.conductor.clock, self.mix.frame
        # Half a frame on, so that a beat which rounds down to this frame has begun.
        bar, beat = clock.bar_beat((clock.position(frame) + clock.position(frame + 1)) / 2)
        return Position(
            frame / self.rate, bar, int(beat), float(beat % 1), clock.tempo, self.conductor.scene
        )

    def _is_news(self, trouble: object) -> bool:
        """Each trouble is reported at most once a second."""
        if self.mix.frame < self._reported.get(trouble, 0):
            return False
        self._reported[trouble] = self.mix.frame + self.rate
        return True

    def _blame(self, blame: Blame) -> None:
        if self._is_news((blame.source.label, blame.path)):
            self._fault(str(blame.error(with_line=False)))

    def _fault(self, message: str) -> None:
        seconds, bar, beat, phase, *_ = self.position
        self.events.append(Event("fault", message, seconds, bar, beat + phase))
