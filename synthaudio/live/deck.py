"""From a performance to what the device gets: pause, crossfade, volume and the safety limiter."""

import numpy as np

from synthaudio.dsp.graph.maths import Samples
from synthaudio.engine.buses import Bus, Fading, Start, silence
from synthaudio.engine.lines import SHORTEST_FADE, Line
from synthaudio.engine.plan import Chain, Plan, Style
from synthaudio.engine.score import Score
from synthaudio.engine.session import Session
from synthaudio.live.messages import Order, Pause, Volume
from synthaudio.preset.loading.loader import Preset

LOOKAHEAD = 0.002
CEILING_DB = -0.3
CROSSFADE = 0.05


def safety_limiter(rate: int) -> Chain:
    limiter = {"type": "limiter", "ceiling_db": CEILING_DB, "lookahead": LOOKAHEAD}
    preset = Preset(master={"effects": [limiter]})
    return Plan(preset, Score(preset), {}, 0, Style(rate, live=True)).master


class _Gain:
    def __init__(self, rate: int, value: float = 1) -> None:
        self._rate, self.frame, self._fading, self._line = rate, 0, Fading(), Line(value)
        self._fading.move(0, self._line)

    def move(self, value: float, seconds: float = 0) -> None:
        until = self.frame + round(max(seconds, SHORTEST_FADE) * self._rate)
        self._line = self._line.toward(value, self.frame, until)
        self._fading.move(self.frame, self._line)

    @property
    def shut(self) -> bool:
        return self._line.to == 0 and self.frame >= self._line.until

    def next(self, frames: int) -> float | Samples:
        self.frame += frames
        return self._fading.gain(self.frame - frames, frames)


class Deck:
    def __init__(self, session: Session, limiter: Chain) -> None:
        self.session = session
        self._limiter = Bus(limiter, Start(0, {}, 0, lambda blame: None))
        self._volume, self._running = _Gain(session.rate), _Gain(session.rate)
        self._leaving: tuple[Session, _Gain] | None = None

    def obey(self, message: Order | Volume | Pause) -> None:
        match message:
            case Order(command, at):
                self.session.submit(command, at)
            case Volume(value, fade):
                self._volume.move(value, fade)
            case Pause(paused):
                self._running.move(float(not paused))

    def swap(self, session: Session) -> None:
        share = _Gain(session.rate)
        share.move(0, CROSSFADE)
        self._leaving, self.session = (self.session, share), session

    def render(self, frames: int) -> Samples:
        """Shaped (2, frames). While it is paused, the performance stands still."""
        block = silence(frames) if self._running.shut else self._crossfaded(frames)
        gain = self._running.next(frames) * self._volume.next(frames)
        limited = self._limiter.process(block * np.float32(gain), frames, {})
        return silence(frames) if limited is None else limited

    def _crossfaded(self, frames: int) -> Samples:
        block = self.session.render(frames)
        if self._leaving:
            old, share = self._leaving
            # A sound that starts afresh keeps its attack; music that goes on is blended in.
            goes_on = self.session.mix.frame > share.frame + frames
            block = block + (old.render(frames) - (block if goes_on else 0)) * share.next(frames)
            if share.shut:
                self._leaving = None
        return block
