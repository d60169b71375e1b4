"""A snapshot says where a piece has got to, so that a saved game or a seek can go on from there.

In any of its lists of params, NaN stands for the present value.
"""

from enum import IntEnum
from typing import NamedTuple

from synthaudio.compiler.subset.library import Atomic, Wide, exported
from synthaudio.runtime.core.time import BarBeat, Beats, Meter, Ticks

SCENE, TEMPO, FIRST_FADER = 0, 1, 2  # the places in `kept`. The params follow the faders
Due = float | BarBeat | Ticks  # a float is in seconds from now


class Grid(NamedTuple):
    """The grid says where the bars lie: `first_bar` begins at `bar_line`."""

    meter: Meter
    bar_line: Wide
    first_bar: int
    phrase_bar: int  # from which multiples of bars are counted
    old_meter: Meter  # before that line


class Tempos(NamedTuple):
    """This tempo ramp goes from `first` at `start` to `goal` at `end`, and then holds."""

    first: float
    goal: float
    start: Wide
    end: Wide
    usual: float  # to which it returns from a scene that has its own
    next_meter: Meter | None  # from the next bar line on


class Cursor(NamedTuple):
    """A cursor marks the start of a track's present pass, and how things stood at that point."""

    origin: Wide
    start: Wide
    passes: int
    notes: int
    is_off_grid: bool  # whether swing counts from the origin, and not from bar lines
    meter: Meter
    params: list[float]  # with which a generator drew the pass
    entry: Due | None  # if the track is still waiting for its `at`
    next_step: Wide = 0  # where that is written
    next_start: Wide = 0  # and where swing has put it


class Asker(IntEnum):
    """An asker is whoever gave a command."""

    GAME = 0  # or the preset that is playing this one
    TIMELINE = 1
    SCENE = 2  # the present scene's timeline


class Wait(IntEnum):
    """These are the things that a request for a scene may be waiting for."""

    TIME = 0
    QUANTUM = 1  # the next beat or bar, or a multiple of them
    TRANSITION = 2  # the quantum of a transition
    BRIDGE = 3  # the end of a transition's `via` scene


class Coming(NamedTuple):
    """This is a scene that has been asked for, and has not yet been entered."""

    scene: int
    fade: float | Beats
    due: Due
    wait: Wait
    asker: Asker


class Progress(NamedTuple):
    """This records how long ago a timeline began, and on which beat."""

    seconds: float
    first_beat: BarBeat
    params: list[float]  # at that point, if its times depend on them


class Snapshot(NamedTuple):
    """A snapshot holds all that is needed to go on from one place in a piece."""

    position: Wide
    timeline: Progress
    grid: Grid
    tempos: Tempos
    scene: int
    scene_timeline: Progress
    coming: list[Coming]
    cursors: list[Cursor]
    params: list[float]
    faders: list[float]
    volumes: list[float]
    kept: list[bool]  # whether the game has made each setting, so that a seek keeps it


class Parcel:
    """A parcel carries a snapshot to the runtime. Its sender keeps it alive until it `is_spent`."""

    snapshot: Snapshot
    is_spent: Atomic

    @exported
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.is_spent = snapshot, 0
