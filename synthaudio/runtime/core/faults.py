"""A fault is a problem that the runtime reports and plays through, where Python would raise."""

from typing import NamedTuple

from synthaudio.runtime.core.table import Table

TOO_DENSE, FLOOD, NOT_FINITE, NO_MEMORY, DISK_LATE = 0, 1, 2, 3, 4
FIRST_KERNEL = 5  # from here on, the plan gives a number to each kernel or stream that could fail


class Fault(NamedTuple):
    """A fault has the number of its cause, which `plan/troubles.py` puts into words.

    `detail` is the second that was too dense, or the node at which a kernel failed.
    """

    trouble: int
    detail: int


class Faults:
    """This collects faults in `new` for the engine to report, each kind once a second at most."""

    new: list[Fault]
    frame: int
    _rate: int
    _quiet_until: Table[int]

    def __init__(self, rate: int) -> None:
        self.frame, self._rate, self._quiet_until = 0, rate, Table[int]()
        self.new = []

    def report(self, trouble: int, detail: int = 0) -> None:
        if self.frame >= (self._quiet_until.get(trouble) or 0):
            self._quiet_until.put(trouble, self.frame + self._rate)
            self.new.append(Fault(trouble, detail))
