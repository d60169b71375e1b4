"""The safety limiter is the last thing that sound passes through on its way to a sound card."""

from synthaudio.compiler.subset.library import Region
from synthaudio.runtime.core.ramp import Ramp
from synthaudio.runtime.mixer.blocks import Block, Workspace
from synthaudio.runtime.mixer.context import Context, Loss
from synthaudio.runtime.mixer.effects import EffectChain
from synthaudio.runtime.mixer.patch import Stage


class SafetyLimiter:
    """A safety limiter is an effect chain outside any mixer, with no params or sidechains."""

    _chain: EffectChain
    _no_sidechains: list[Block]

    def __init__(self, stages: list[Stage], workspace: Workspace) -> None:
        no_controls: list[Ramp] = []
        no_losses: list[Loss] = []
        self._chain = EffectChain(
            stages, Context(workspace, Region(), no_controls, 0, no_losses), 0
        )
        self._no_sidechains = []

    def process(self, block: Block) -> None:
        self._chain.process(block, self._no_sidechains)
