"""The runtime reports a fault by number. This module turns that into words."""

from collections.abc import Sequence
from typing import NamedTuple

from synthaudio.plan.streams import StreamedFile
from synthaudio.preset.source import SourceFile
from synthaudio.runtime.core.faults import (
    DISK_LATE,
    FIRST_KERNEL,
    FLOOD,
    NO_MEMORY,
    NOT_FINITE,
    TOO_DENSE,
)
from synthaudio.runtime.cues import BANK, Event, index_in_bank
from synthaudio.runtime.engine import MAX_WAITING
from synthaudio.runtime.sequencer.transport import MAX_DENSITY
from synthaudio.schema.errors import KeyPath, PresetError, key_name

_CAUSES = {
    TOO_DENSE: f"more than {MAX_DENSITY:,} notes and commands fall within a second, at {{}} s;"
    " look for very short notes, or scenes that enter each other at once",
    FLOOD: f"over {MAX_WAITING:,} commands are waiting; some are dropped",
    NOT_FINITE: "the mix is no longer finite; look for an enormous gain",
    NO_MEMORY: "there is no memory left for another sound; play each instrument on fewer layers",
    DISK_LATE: "the disk has fallen behind a recording that streams, which has a gap",
}


class SourceLocation(NamedTuple):
    """This says where in a preset a kernel comes from."""

    source: SourceFile
    path: KeyPath
    steps: tuple[KeyPath, ...] = ()  # within `path`, in the order of the graph

    def error(self, culprit: int) -> PresetError:
        """Return the error for a failed kernel. `culprit` is the step, from 1, or 0 if unknown."""
        step = self.steps[culprit - 1] if culprit else ()
        where = f", first at {key_name(step)}" if step else ""
        cause = f"its signal became NaN or ran away{where}; look for feedback above 1,"
        cause += " a division by zero, or the root or log of a negative number"
        (located,) = self.source.locate(PresetError(cause).under(*self.path, *step)).mistakes
        return PresetError(located._replace(path=self.path))


class Troubles:
    """This numbers the things in a plan that could fail as it plays: its kernels and streams."""

    def __init__(self, bank: int = 0) -> None:
        self.streams: dict[int, StreamedFile] = {}  # by the numbers of their troubles
        self.causes: list[SourceLocation | PresetError] = []
        self._first = bank * BANK + FIRST_KERNEL

    def add(self, cause: SourceLocation | PresetError) -> int:
        """Return the number under which a kernel from this place, or this error, is reported."""
        self.causes.append(cause)
        return self._first + len(self.causes) - 1

    def error(self, fault: Event) -> PresetError:
        return described(fault, self.causes, with_line=True)


def described(
    fault: Event, causes: Sequence[SourceLocation | PresetError], with_line: bool
) -> PresetError:
    """Return a fault as an error. A game does without the line, which is slow to find."""
    if fault.name < FIRST_KERNEL:
        return PresetError(_CAUSES[fault.name].format(fault.detail))
    cause = causes[index_in_bank(fault.name) - FIRST_KERNEL]
    if isinstance(cause, PresetError):
        return cause
    source = cause.source if with_line else cause.source._replace(text="")
    return cause._replace(source=source).error(fault.detail)
