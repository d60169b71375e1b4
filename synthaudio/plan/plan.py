"""A plan is a preset as the runtime needs it, together with the names of all that it numbers."""

from collections.abc import Mapping

from synthaudio.compiler.subset.image import Store
from synthaudio.plan import memory
from synthaudio.plan.catalogue import Catalogue
from synthaudio.plan.machine import machine
from synthaudio.plan.patch import PatchBuilder, Style
from synthaudio.plan.score import score_for
from synthaudio.plan.silent_patch import silent_patch
from synthaudio.plan.troubles import Troubles
from synthaudio.preset.contents import Contents
from synthaudio.runtime.engine import Engine, Setup
from synthaudio.runtime.sequencer.score import Opening


class Plan:
    """With `everything` it holds all that a command could play, and else only what the preset does.

    Until `compile` is called, it has no sound, and its engines give only cues.
    """

    def __init__(
        self, preset: Contents, params: Mapping[str, float], rate: int, everything: bool = False
    ) -> None:
        self.preset, self.params, self.rate = preset, params, rate
        self.names, self.marks, self.troubles = (
            Catalogue(preset, everything),
            list[str](),
            Troubles(),
        )
        self.score = score_for(self.names, rate, self.marks)
        self.patch, self.longest_block, self.is_stereo = silent_patch(self.names), 0, False
        self._room, self._store = memory.SILENT_ROOM, Store()

    def compile(self, seed: int, style: Style) -> None:
        built = PatchBuilder(self.names, self.params, seed, style, self.troubles)
        self.patch, self.longest_block, self.is_stereo = (
            built.patch,
            style.longest_block,
            built.is_stereo,
        )
        self._room = built.room

    def start(
        self,
        opening: Opening,
        longest_take: int = 0,
        logs_cues: bool = False,
        is_compiled: bool = False,
    ) -> Engine:
        params = [self.params[name] for name in self.names.controls]
        setup = Setup(
            self.score, self.patch, params, opening, self.longest_block, longest_take, logs_cues
        )
        size = self._room + memory.QUEUE_BYTES + 64 * longest_take
        return machine(size, is_compiled, self._store).new(Engine, setup)
