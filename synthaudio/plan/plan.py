"""A plan is a preset as the runtime needs it, together with the names of all that it numbers."""

from collections.abc import Mapping

from synthaudio.compiler.subset.image import Store
from synthaudio.plan import memory, streams
from synthaudio.plan.catalogue import Catalogue, LevelNumbers
from synthaudio.plan.machine import machine
from synthaudio.plan.patch import PatchBuilder
from synthaudio.plan.score import is_ever_stepwise, score_for
from synthaudio.plan.silent_patch import silent_patch
from synthaudio.plan.style import Style
from synthaudio.plan.troubles import Troubles
from synthaudio.preset.contents import Contents
from synthaudio.runtime.engine import Engine, Setup
from synthaudio.runtime.levels import Level
from synthaudio.runtime.sequencer.score import Opening


class Plan:
    """A plan holds a preset's catalogue, score and patch, and starts engines that play them.

    With `everything` it holds all that a command could play, and otherwise only what the preset
    plays by itself. Until `compile` is called it has no sound, and its engines give only cues.
    """

    def __init__(
        self,
        preset: Contents,
        params: Mapping[str, float],
        rate: int,
        everything: bool = False,
        numbers: LevelNumbers | None = None,
    ) -> None:
        self.preset, self.params, self.rate = preset, params, rate
        self.names, self.marks = Catalogue(preset, everything, numbers), list[str]()
        self.troubles = Troubles(self.names.bank)
        self.score = score_for(self.names, rate, self.marks)
        self.patch, self.longest_block, self.is_stereo = silent_patch(self.names), 0, False
        self.room, self._store = memory.SILENT_ROOM, Store()

    def compile(self, seed: int, style: Style) -> None:
        """Compile the preset's kernels, and make its reverbs from this seed."""
        style = style._replace(is_stepwise=is_ever_stepwise(self.score))
        built = PatchBuilder(self.names, self.score, self.params, seed, style, self.troubles)
        self.patch, self.is_stereo, self.room = built.patch, built.is_stereo, built.room
        self.longest_block = style.longest_block
        if self.names.nested:  # the score has learnt their weights, so its copy is out of date
            self._store = Store()

    def start(
        self,
        opening: Opening,
        longest_take: int = 0,
        logs_cues: bool = False,
        is_compiled: bool = False,
    ) -> Engine:
        """Return a new engine, with a memory pool of its own."""
        setup = Setup(
            self.score,
            self.patch,
            self._values(),
            opening,
            self.longest_block,
            longest_take,
            logs_cues,
        )
        size = self.room + memory.QUEUE_BYTES + 128 * longest_take
        size += memory.DISK_BYTES if self.names.everything or self.troubles.streams else 0
        engine = machine(size, is_compiled, self._store).new(Engine, setup)
        streams.feed(engine, self.troubles.streams)
        return engine

    def as_level(self, engine: Engine, is_compiled: bool) -> Level:
        """Return what an engine must be given to play this plan's sounds beside its own."""
        streams.feed(engine, self.troubles.streams, keep=False)
        on = machine(self.room + memory.QUEUE_BYTES, is_compiled, self._store)
        return on.new(Level, self.names.bank, self.score, self.patch, self._values())

    def _values(self) -> list[float]:
        return [self.params[name] for name in self.names.controls]
