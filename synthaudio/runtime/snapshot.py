"""A snapshot says where a piece has got to, so that a saved game or a seek can go on from there."""

from typing import NamedTuple

from synthaudio.compiler.subset.library import Atomic, Wide, exported
from synthaudio.runtime.core.time import BarBeat, Meter

NOT_ENTERED = -1  # in place of the passes of a track that is still waiting for its `at`


class Grid(NamedTuple):
    """The grid says where the bars lie: `first_bar` begins at `bar_line`."""

    meter: Meter
    bar_line: Wide
    first_bar: int
    phrase_bar: int  # from which multiples of bars are counted


class Tempos(NamedTuple):
    present: float
    goal: float  # of a ramp, which ends at `ramp_end`
    ramp_end: Wide
    usual: float  # to which it returns from a scene that has its own


class Cursor(NamedTuple):
    """A cursor marks the start of a track's present pass, with its counts at that point."""

    origin: Wide
    start: Wide
    passes: int
    notes: int


class SceneState(NamedTuple):
    """`coming` is a scene that has been asked for. It has a time if it is due at one."""

    present: int
    seconds: float  # since it was entered
    entered: BarBeat
    coming: int
    coming_at: BarBeat | None


class Snapshot(NamedTuple):
    position: Wide
    seconds: float  # of the preset's timeline
    grid: Grid
    tempos: Tempos
    scene: SceneState
    cursors: list[Cursor]
    params: list[float]
    faders: list[float]
    volumes: list[float]


class Parcel:
    """A parcel carries a snapshot to the runtime. Its sender keeps it until it is spent."""

    snapshot: Snapshot
    is_spent: Atomic

    @exported
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.is_spent = snapshot, 0
