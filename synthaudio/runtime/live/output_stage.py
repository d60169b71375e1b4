"""The output stage adds pause, crossfade, volume and the safety limiter to an engine's sound."""

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.context import Context, Loss
from synthaudio.runtime.mixer.effects import EffectChain
from synthaudio.runtime.mixer.fader import Fader
from synthaudio.runtime.mixer.main_fader import MainFader
from synthaudio.runtime.mixer.patch import Stage

CROSSFADE = 0.05  # seconds
LONGEST_BLOCK = 4096


class OutputStage:
    engine: Engine
    leaving: Engine | None  # the one before it, while that fades out
    main: MainFader
    _goes_on: bool  # whether the new engine has taken over in the middle of its music
    _old_share: Fader
    _limiter: EffectChain
    _no_sidechains: list[Block]
    _workspace: Workspace

    def __init__(self, engine: Engine, limiter: list[Stage], rate: int) -> None:
        self.engine, self.leaving = engine, None
        self.main, self._old_share = MainFader(rate), Fader(0.0)
        self._workspace = Workspace(rate, LONGEST_BLOCK)
        no_controls: list[Ramp] = []
        no_losses: list[Loss] = []
        context = Context(self._workspace, Region(), no_controls, 0, no_losses)
        self._limiter = EffectChain(limiter, context, 0)
        self._no_sidechains = []

    def swap(self, engine: Engine) -> None:
        """Crossfade to another engine. One that has been brought nearly level makes up the rest."""
        self._goes_on = engine.frame > 0
        lag = engine.frame_of(self.engine.position().time) - 1 - engine.frame
        if self._goes_on and 0 < lag <= LONGEST_BLOCK:
            engine.render_block(lag)
        self.leaving, self.engine = self.engine, engine
        frame = self.main.frame
        self._old_share.fade(1.0, frame, frame)
        self._old_share.fade(0.0, frame, frame + round(CROSSFADE * self._workspace.rate))

    def render(self, frames: int) -> Block:
        self._workspace.begin(self.main.frame, self.main.frame + frames)
        block = self._workspace.silence()
        if not self.main.stands_still:
            block.add(self.engine.render_block(frames))
            if self.leaving:
                self._add_old(block, self.leaving)
        self.main.apply(block)
        self._limiter.process(block, self._no_sidechains)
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
