"""An entry in `use` names a preset or a recording, and the rules by which a game plays it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Generic, TypeVar

from synthaudio.dsp.graph.node import LONGEST
from synthaudio.preset.instrument import MAX_VOICES
from synthaudio.schema.errors import PresetError
from synthaudio.schema.kinds import Choice, File, Flag, LiteralNumber, Text
from synthaudio.schema.record import Record, field

PRIORITY_SPAN, DOPPLER_SPAN = (-1000, 1000), (0, 10)
STREAMED_FROM = 10  # seconds
T = TypeVar("T")


class Rules(Record):
    """The rules of an entry in `use` are all its keys but `preset`, which the loader adds."""

    preset: Any

    file: Path | None = field(File(), "Or a WAV, AIFF, FLAC, OGG or MP3 file", None)
    loop: bool = field(Flag(), "The file repeats until it is released or stopped", False)
    stream: bool | None = field(
        Flag(), f"Read the file as it plays; by default, if it is over {STREAMED_FROM} s", None
    )
    layer: str | None = field(Text(), "The layer that it feeds unless told otherwise", None)
    voices: int | None = field(
        LiteralNumber(1, 8 * MAX_VOICES, whole=True), "The most plays that last at once", None
    )
    cooldown: float = field(
        LiteralNumber(0, LONGEST, unit="s"), "A play so soon after the last is dropped", 0
    )
    priority: float = field(
        LiteralNumber(*PRIORITY_SPAN), "A play never steals from one with a higher number", 0
    )
    steal: str = field(
        Choice(("oldest", "quietest", "farthest", "none"), "way to steal"),
        "Which play makes way for a new one, past `voices`",
        "oldest",
    )
    doppler: float = field(
        LiteralNumber(*DOPPLER_SPAN), "How much motion shifts its pitch; 1 is as in air", 0
    )

    def check(self) -> None:
        if ("preset" in self.given) == ("file" in self.given):
            raise PresetError("give either a `preset` or a `file`")
        for key in ("loop", "stream"):
            if key in self.given and not self.file:
                raise PresetError("this is only for a `file`").under(key)


class Uses(dict[str, T], Generic[T]):
    """This dictionary has the preset of each alias in `use`, and `entries` has its rules.

    Presets that give only their modules are left out, and are in `libraries`.
    """

    def __init__(
        self, presets: Mapping[str, T], entries: Mapping[str, Rules], libraries: Mapping[str, Rules]
    ) -> None:
        super().__init__(presets)
        self.entries, self.libraries = entries, libraries

    def with_libraries(self) -> dict[str, T]:
        return {**self, **{alias: entry.preset for alias, entry in self.libraries.items()}}

    def __reduce__(self) -> tuple[Any, ...]:
        return Uses, (dict(self), self.entries, self.libraries)
