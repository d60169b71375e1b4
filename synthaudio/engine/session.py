"""A performance that takes commands and survives faults. It needs only a plan."""

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.engine.bank import Blame
from synthaudio.engine.buses import silence
from synthaudio.engine.conductor import Conductor
from synthaudio.engine.cues import Cue, Event, Obeyed
from synthaudio.engine.lines import Line
from synthaudio.engine.mix import Mix
from synthaudio.engine.plan import Plan
from synthaudio.music.clock import BarBeat
from synthaudio.preset import commands
from synthaudio.preset.commands import Command
from synthaudio.schema.errors import PresetError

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


def fault(message: str, position: Position) -> Event:
    return Event("fault", message, position.seconds, position.bar, position.beat + position.phase)


def allowance(command: Command) -> int:
    """How many times over a queue may be full, and still take this command.

    A lost play is soon forgotten, but a lost release or scene would be heard for ever.
    """
    if isinstance(command, commands.Play | commands.Mark):
        return 1
    return 3 if isinstance(command, commands.Release | commands.Enter) else 2


class _Steadfast(Conductor):
    """Gives up on music that is too dense, as do those of its used presets, and never raises.

    An error that passed through the mix would leave its layers at different frames.
    """

    def __init__(self, complain: Callable[[str], None], *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._complain, self._is_endless = complain, options.get("endless", False)
        self.plays.conduct = partial(_Steadfast, complain)

    def advance(self, until: int) -> list[Cue[Conductor]]:
        while True:
            try:
                return super().advance(until)
            except PresetError as error:
                self._complain(str(error))
                self.give_up()
                if not self._is_endless:
                    self.release(self.agenda.frame)


class Session:
    """With `record`, `obeyed` gathers the commands that take effect, for the caller to drain."""

    def __init__(
        self,
        plan: Plan,
        seed: int,
        params: Mapping[str, float],
        scene: str | None,
        record: bool = False,
        endless: bool = True,
    ) -> None:
        lines = {name: Line(value) for name, value in params.items()}
        self.rate, self._plan, self._record = plan.rate, plan, record
        self.obeyed: list[Obeyed] = []
        self._events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._faults: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._reported: dict[object, int] = {}
        self.conductor: Conductor = _Steadfast(
            partial(self._fault, "dense"),
            plan.score,
            plan.rate,
            seed=seed,
            lines=lines,
            scene=scene,
            endless=endless,
        )
        self.remix()

    def remix(self) -> None:
        """Begin the sound, from the conductor's origin."""
        self.mix = Mix(self._plan, self.conductor, self._blame)

    def submit(self, command: Command, at: str | float | BarBeat = "now") -> bool:
        """Says whether there was room for it."""
        room = len(self.conductor.agenda) < MAX_WAITING * allowance(command)
        if room:
            self.conductor.submit(command, at)
        else:
            self._fault("flood", f"over {MAX_WAITING:,} commands are waiting; some are dropped")
        return room

    @np.errstate(all="ignore")
    def render(self, frames: int) -> Samples:
        """Shaped (2, frames), and always finite."""
        if not frames or self.mix.over:
            return silence(frames)
        block = self.mix.render(frames)
        for news in self.mix.news:
            if isinstance(news, Event):
                self._events.append(news)
            elif self._record:
                self.obeyed.append(news)
        if False not in np.isfinite(block).tobytes():  # far quicker than all() on a small block
            return block
        self._fault("overflow", "the mix is no longer finite; look for an enormous gain")
        return silence(frames)

    def events(self) -> list[Event]:
        """Those since the last call. Faults come last, so that no flood can push them out."""
        events = [*self._events, *self._faults]
        self._events.clear()
        self._faults.clear()
        return events

    @property
    def position(self) -> Position:
        """Of the next frame to be made."""
        clock, frame = self.conductor.clock, self.mix.frame
        # Half a frame on, so that a beat which rounds down to this frame has begun.
        bar, beat = clock.bar_beat((clock.position(frame) + clock.position(frame + 1)) / 2)
        return Position(
            frame / self.rate, bar, int(beat), float(beat % 1), clock.tempo, self.conductor.scene
        )

    def _blame(self, blame: Blame) -> None:
        self._fault((blame.source.label, blame.path), str(blame.error(with_line=False)))

    def _fault(self, trouble: object, message: str) -> None:
        """Each trouble is reported at most once a second."""
        if self.mix.frame >= self._reported.get(trouble, 0):
            self._reported[trouble] = self.mix.frame + self.rate
            self._faults.append(fault(message, self.position))
