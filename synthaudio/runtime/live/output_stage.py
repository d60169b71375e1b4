"""The output stage adds pause, crossfade, volume and the safety limiter to an engine's sound."""

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.core.ramp import SHORTEST_FADE, Ramp
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.context import Context
from synthaudio.runtime.mixer.effects import EffectChain
from synthaudio.runtime.mixer.fader import Fader
from synthaudio.runtime.mixer.patch import Stage

CROSSFADE = 0.05  # seconds
LONGEST_BLOCK = 4096


class OutputStage:
    engine: Engine
    leaving: Engine | None  # the one before it, while that fades out
    _goes_on: bool  # whether the new engine has taken over in the middle of its music
    _frame: int
    _is_paused: bool
    _running: Fader
    _volume: Fader
    _old_share: Fader
    _limiter: EffectChain
    _no_sidechains: list[Block]
    _workspace: Workspace

    def __init__(self, engine: Engine, limiter: list[Stage], rate: int) -> None:
        self.engine, self.leaving, self._frame, self._is_paused = engine, None, 0, False
        self._running, self._volume, self._old_share = Fader(1.0), Fader(1.0), Fader(0.0)
        self._workspace = Workspace(rate, LONGEST_BLOCK)
        no_controls: list[Ramp] = []
        self._limiter = EffectChain(limiter, Context(self._workspace, Region(), no_controls, 0), 0)
        self._no_sidechains = []

    @property
    def stands_still(self) -> bool:
        return self._running.is_shut(self._frame)

    def set_paused(self, is_paused: bool) -> None:
        if is_paused != self._is_paused:
            self._is_paused = is_paused
            self._fade(self._running, float(not is_paused), 0.0)

    def set_volume(self, value: float, seconds: float) -> None:
        self._fade(self._volume, value, seconds)

    def _fade(self, fader: Fader, value: float, seconds: float) -> None:
        frames = (
            round(max(seconds, SHORTEST_FADE) * self._workspace.rate)
            if self._frame or seconds
            else 0
        )
        fader.fade(value, self._frame, self._frame + frames)

    def swap(self, engine: Engine) -> None:
        """Crossfade to another engine. One that has been brought nearly level makes up the rest."""
        self._goes_on = engine.frame > 0
        lag = engine.frame_of(self.engine.position().time) - 1 - engine.frame
        if self._goes_on and 0 < lag <= LONGEST_BLOCK:
            engine.render_block(lag)
        self.leaving, self.engine = self.engine, engine
        self._old_share.fade(1.0, self._frame, self._frame)
        self._fade(self._old_share, 0.0, CROSSFADE)

    def render(self, frames: int) -> Block:
        self._workspace.begin(self._frame, self._frame + frames)
        block = self._workspace.silence()
        if not self.stands_still:
            block.add(self.engine.render_block(frames))
            if self.leaving:
                self._add_old(block, self.leaving)
        self._running.apply(block)
        self._volume.apply(block)
        self._limiter.process(block, self._no_sidechains)
        self._frame += frames
        return block

    def _add_old(self, block: Block, leaving: Engine) -> None:
        """A sound that starts afresh keeps its attack, and music that goes on is blended in."""
        old = self._workspace.silence()
        old.add(leaving.render_block(block.frames))
        if self._goes_on:
            old.add(block, -1.0)
        self._old_share.apply(old)
        block.add(old)
        if self._old_share.is_shut(block.end):
            self.leaving = None
