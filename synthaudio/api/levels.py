"""A level is a preset that a game loads while it plays, and unloads when it has done with it."""

from collections.abc import Callable, Iterable

from synthaudio.api.sender import At, Length, Sender, Source
from synthaudio.plan.catalogue import LevelNumbers
from synthaudio.plan.plan import Plan
from synthaudio.plan.style import Style
from synthaudio.plan.voicings import unshared_kernel
from synthaudio.preset import commands
from synthaudio.preset.loading.loader import Preset, load
from synthaudio.preset.params import settings
from synthaudio.schema.errors import PresetError


class Level:
    """`load` returns a level. Its sounds and params have its `name` and a dot before theirs."""

    def __init__(self, name: str, unload: Callable[["Level", commands.Unload, At], None]) -> None:
        self.name, self._unload = name, unload

    def unload(self, *, fade: Length = 0, at: At = "now") -> None:
        """Fade out its voices, and then free its memory. Doing so again does nothing."""
        self._unload(self, commands.Unload(self.name, fade=fade), at)


class LoadedLevel:
    """A loaded level holds the plan that a level plays from, until its last sound has gone."""

    def __init__(
        self, sender: Sender, source: Source, bank: int, others: Iterable["LoadedLevel"]
    ) -> None:
        host, declared = sender._plan, sender._preset.levels
        is_declared = isinstance(source, str) and source in declared
        self.preset = load(declared[str(source)] if is_declared else source)
        self.name = str(source) if is_declared else self.preset.name
        if not self.name:
            raise PresetError("a level needs a name, and so a file; this one was built in Python")
        layers: dict[str, object] = {name: {} for name in host.names.layers}
        orchestra = sender._preset.orchestra  # a MIDI file follows it, as in `use`
        wrapper = Preset(use={self.name: self.preset}, layers=layers, orchestra=orchestra)
        first = _free_controls(len(wrapper.knobs), [host, *(level.plan for level in others)])
        numbers = LevelNumbers(bank, first, host.names.layers)
        self.plan: Plan = Plan(wrapper, settings(wrapper.knobs, None), host.rate, True, numbers)
        self.converter = sender._converter_for(self.plan)

    def compile(self, seed: int) -> None:
        self.plan.compile(seed, Style(self.plan.rate, is_live=True, kernel=unshared_kernel))


def _free_controls(count: int, plans: Iterable[Plan]) -> int:
    """Return the first of so many numbers in a row that none of these plans has for its params."""
    spans = sorted((p.names.first_control, len(p.names.controls)) for p in plans)
    first = spans[0][0]
    for start, length in spans:
        if length and start - first < count:
            first = max(first, start + length)
    return first
