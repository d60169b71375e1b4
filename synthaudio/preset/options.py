"""The options of rendering, as `[export]`, the command line and Python give them."""

from collections.abc import Mapping
from typing import Any

from synthaudio.graph.node import SEED, fixed
from synthaudio.graph.signal import Number
from synthaudio.music.clock import TEMPO_SPAN
from synthaudio.music.pitch import Pitch
from synthaudio.preset.params import dotted
from synthaudio.spec.errors import Mistake, PresetError
from synthaudio.spec.kinds import Plain, TableOf, Text
from synthaudio.spec.record import Record, field

LONGEST_RENDER = 24 * 3600
RATE = Plain(8000, 384_000, unit="Hz", whole=True)
TEMPO = fixed("Quarter notes a minute", 120, span=TEMPO_SPAN)
DURATION = fixed("How much of the tracks a file holds", None, "s", (0.001, LONGEST_RENDER))
BARS = fixed("The same, in bars", None, span=(0.001, 100_000))


def check_one_length(record: Record) -> None:
    if {"duration", "bars"} <= record.given.keys():
        raise PresetError(Mistake("give duration or bars, not both", ("bars",)))


class _Settings(TableOf):
    def read(self, value: Any) -> dict[str, Any]:
        return super().read(dict(dotted(value)) if isinstance(value, Mapping) else value)


class Export(Record):
    """Defaults for the options of `synthaudio render`. Flags win, and it is never inherited."""

    set: Mapping[str, float] = field(_Settings(Plain()), "Values for params", {})
    seed: int | None = field(SEED, "In place of the preset's", None)
    note: Number | None = field(Pitch(), "Transposes from the first instrument's pitch", None)
    scene: str | None = field(Text(), "The scene to start in", None)
    duration: Number | None = DURATION
    bars: Number | None = BARS
    rate: int = field(RATE, "Samples a second", 48_000)
    channels: int | None = field(
        Plain(1, 2, whole=True), "By default mono unless something is stereo", None
    )
    bits: int = field(Plain(whole=True), "16, 24, or 32 for float", 16)
    peak: float | None = field(Plain(-120, 0, unit="dBFS"), "Scales the sound to this peak", None)

    def check(self) -> None:
        check_one_length(self)
        if self.bits not in (16, 24, 32):
            raise PresetError(Mistake(f"expected 16, 24 or 32, not {self.bits}", ("bits",)))

    def overridden(self, **options: Any) -> "Export":
        """With these options in place of its own. Either length replaces the other."""
        options = {name: value for name, value in options.items() if value is not None}
        if options.keys() & {"duration", "bars"}:
            options = {"duration": None, "bars": None, **options}
        return self.replace(**{**options, "set": {**self.set, **options.get("set", {})}})
