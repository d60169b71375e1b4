"""The runtime reports a fault by number. This module turns that into words."""

from typing import NamedTuple

from synthaudio.preset.source import SourceFile
from synthaudio.runtime.core.faults import FIRST_KERNEL, FLOOD, NO_MEMORY, NOT_FINITE, TOO_DENSE
from synthaudio.runtime.cues import Event
from synthaudio.runtime.engine import MAX_WAITING
from synthaudio.runtime.sequencer.transport import MAX_DENSITY
from synthaudio.schema.errors import KeyPath, PresetError, key_name

_CAUSES = {
    TOO_DENSE: f"more than {MAX_DENSITY:,} notes and commands fall within a second, at {{}} s;"
    " look for very short notes, or scenes that enter each other at once",
    FLOOD: f"over {MAX_WAITING:,} commands are waiting; some are dropped",
    NOT_FINITE: "the mix is no longer finite; look for an enormous gain",
    NO_MEMORY: "there is no memory left for another sound; play each instrument on fewer layers",
}


class SourceLocation(NamedTuple):
    """This says where in a preset a kernel comes from."""

    source: SourceFile
    path: KeyPath
    steps: tuple[KeyPath, ...] = ()  # within `path`, in the order of the graph

    def error(self, culprit: int) -> PresetError:
        """`culprit` counts the steps from 1, and is 0 if nobody knows which one failed."""
        step = self.steps[culprit - 1] if culprit else ()
        where = f", first at {key_name(step)}" if step else ""
        cause = f"its signal became NaN or ran away{where}; look for feedback above 1,"
        cause += " a division by zero, or the root or log of a negative number"
        (located,) = self.source.locate(PresetError(cause).under(*self.path, *step)).mistakes
        return PresetError(located._replace(path=self.path))


class Troubles:
    def __init__(self) -> None:
        self._locations: list[SourceLocation] = []

    def add(self, location: SourceLocation) -> int:
        """Return the number under which the kernel from this place is to report its failure."""
        self._locations.append(location)
        return FIRST_KERNEL + len(self._locations) - 1

    def error(self, fault: Event, with_line: bool = True) -> PresetError:
        """Describe a fault. Finding its line means reading the text, which would hold up a game."""
        if fault.name < FIRST_KERNEL:
            return PresetError(_CAUSES[fault.name].format(fault.detail))
        location = self._locations[fault.name - FIRST_KERNEL]
        source = location.source if with_line else location.source._replace(text="")
        return location._replace(source=source).error(fault.detail)
