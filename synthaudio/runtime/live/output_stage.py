"""The output stage adds pause, crossfade, volume and the safety limiter to an engine's sound."""

from synthaudio.runtime.engine import Engine
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.fader import Fader
from synthaudio.runtime.mixer.main_fader import MainFader
from synthaudio.runtime.mixer.patch import Stage
from synthaudio.runtime.mixer.safety_limiter import SafetyLimiter

CROSSFADE = 0.05  # seconds
LONGEST_BLOCK = 4096


class OutputStage:
    """An output stage renders one engine, or two while it crossfades between them."""

    engine: Engine
    leaving: Engine | None  # the one before it, while that fades out
    main: MainFader
    _goes_on: bool  # whether the new engine has taken over in the middle of its music
    _old_share: Fader
    _limiter: SafetyLimiter
    _workspace: Workspace

    def __init__(self, engine: Engine, limiter: list[Stage], rate: int) -> None:
        self.engine, self.leaving = engine, None
        self.main, self._old_share = MainFader(rate), Fader(0.0)
        self._workspace = Workspace(rate, LONGEST_BLOCK)
        self._limiter = SafetyLimiter(limiter, self._workspace)

    def swap(self, engine: Engine) -> None:
        """Crossfade to another engine. If it is less than a block behind, it first catches up."""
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
        self._limiter.process(block)
        return block

    def _add_old(self, block: Block, leaving: Engine) -> None:
        """Add the old engine as it fades out. The new one fades in only if it is in mid-music."""
        old = self._workspace.silence()
        old.add(leaving.render_block(block.frames))
        if self._goes_on:
            old.add(block, -1.0)
        self._old_share.apply(old)
        block.add(old)
        if self._old_share.is_shut(block.end):
            self.leaving = None
