"""Node code reaches its memory and its voice through `State`, whichever back end runs it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Protocol

import numpy as np

from synthaudio.dsp.graph.copies import Copies, outwards
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.rng import GOLDEN, derive, scramble
from synthaudio.schema.errors import KeyPath

# Every delay line has room to spare, so that a look ahead can write past the present without harm.
_SPARE_FRAMES, _SPARE_SECONDS = 512, 0.004
_WINDS_DOWN = "#winds_down"


class Backend(Protocol):
    """A back end supplies the inputs and the storage for one sample of a program."""

    copies: Copies | None  # those whose cells and lines are being read and written

    def now(self) -> Lanes:
        """Return the number of the frame being made, as float64."""

    def constant(self, number: Any, dtype: Any) -> Lanes: ...

    def input(self, name: str) -> Lanes:
        """Return a float64 input, which only commands change."""

    def stream(self, index: int) -> Lanes: ...

    def load(self, name: str, dtype: Any) -> Lanes: ...

    def store(self, name: str, value: Lanes) -> None: ...

    def read_line(self, name: str, size: int, ago: Lanes) -> Lanes: ...

    def write_line(self, name: str, size: int, value: Lanes) -> None: ...

    def index(self, copies: Copies) -> Lanes:
        """Return the number of each of these copies, as int32."""

    def across(self, copies: Copies, how: np.ufunc, value: Lanes) -> Lanes:
        """Combine a value of all these copies, by `np.add`, `np.maximum` or `np.bitwise_or`."""


def across_all(backend: Backend, copies: Copies | None, how: np.ufunc, value: Lanes) -> Lanes:
    """Combine a value of these copies, and of all that they lie within, into one for the voice."""
    for each in outwards(copies):
        value = backend.across(each, how, value)
    return value


# A signal, and its gain in each of the channels that it feeds.
Output = tuple[Lanes, Sequence[Lanes]]
# Makes one sample: returns the outputs, and which lanes still hold a voice.
Program = Callable[[Backend], tuple[Sequence[Output], Lanes]]


@dataclass
class Context:
    """A context holds what a voice's nodes share. Times are float64 seconds into the note."""

    backend: Backend
    rate: float
    time: Lanes
    gate: Lanes
    note_key: Lanes
    seed_key: Lanes
    turn: Lanes  # an int32 that goes up by one with each note of a track, or play of a sound
    skipped: Lanes = None  # the note's time at its first sample, if that may be after its birth
    bus: Sequence[Lanes] = ()  # what comes into the effect that is being worked out
    ends: dict[str, Lanes] = field(default_factory=dict)  # of envelopes, by name
    # Once a voice is past those, its gate and its tail, it winds down: nothing new begins in it.
    may_wind_down: bool = False
    waits: list[Lanes] = field(default_factory=list)  # for what triggers have begun, until these
    rings: list[Lanes] = field(default_factory=list)  # and for resonators, for so many seconds
    _goes_on: Lanes = None

    def unless_winding_down(self, fires: Lanes) -> Lanes:
        if not self.may_wind_down:
            return fires
        if self._goes_on is None:
            copies, self.backend.copies = self.backend.copies, None
            self._goes_on = self.backend.load(_WINDS_DOWN, np.int32) == 0
            self.backend.copies = copies
        return fires & self._goes_on

    def wind_down_at(self, time: Lanes) -> Lanes:
        """Start nothing from then on, and return when all that has begun will be over."""
        if self._goes_on is not None:
            is_next_too_late = (time - self.time).astype(np.float32) < 1.5 / self.rate
            self.backend.store(_WINDS_DOWN, is_next_too_late.astype(np.int32))
        return reduce(np.maximum, [*self.waits, *(time + ring for ring in self.rings)], time)

    def latest(self, time: Lanes) -> Lanes:
        """Return the greatest of a time among the copies that are being worked out."""
        copies = self.backend.copies
        return (
            across_all(self.backend, copies, np.maximum, time.astype(np.float32))
            if copies
            else time
        )


class State:
    """A state holds one node's memory as attributes, and gives the node a view of its voice."""

    _context: Context
    _name: str
    _label: str  # the name from which its chance comes
    _moving: Collection[KeyPath]
    _gated: Collection[KeyPath]

    def __init__(
        self,
        context: Context,
        name: str,
        moving: Collection[KeyPath] = (),
        gated: Collection[KeyPath] = (),
        label: str = "",
    ) -> None:
        vars(self).update(_context=context, _name=name, _moving=moving, _gated=gated)
        vars(self).update(_label=label or name)

    def __getattr__(self, name: str) -> Lanes:
        return self.recall(name, np.float32)

    def __setattr__(self, name: str, value: Lanes) -> None:
        if hasattr(State, name):
            raise AttributeError(f"state.{name} is built in; choose another name")
        if np.isscalar(value):
            value = self.constant(value)
        self._context.backend.store(f"{self._name}.{name}", value)

    def recall(self, name: str, dtype: Any) -> Lanes:
        """Return an attribute as the given type: float32, int32 or uint32."""
        return self._context.backend.load(f"{self._name}.{name}", dtype)

    def part(self, name: object) -> "State":
        """Return a state with separate memory, for a helper that is used more than once."""
        inputs = self._moving, self._gated
        return State(self._context, f"{self._name}/{name}", *inputs, f"{self._label}/{name}")

    def constant(self, number: Any, dtype: Any = np.float32) -> Lanes:
        return self._context.backend.constant(number, dtype)

    def is_steady(self, input: str) -> bool:
        """Tell whether that input keeps one value for the whole note."""
        return (input,) not in self._moving

    def follows_gate(self, *input: str | int) -> bool:
        """Tell whether the input at that key depends on `gate`."""
        return input in self._gated

    @property
    def rate(self) -> float:
        """Return the sample rate in hertz, oversampling included."""
        return self._context.rate

    @property
    def time(self) -> Lanes:
        return self._context.time

    @property
    def gate(self) -> Lanes:
        return self._context.gate

    def lasts_until(self, time: Lanes) -> None:
        """Keep the voice alive until `time`, as an envelope does."""
        self._context.ends[self._name] = self._context.latest(time)

    def random_key(self, seed: int | None = None, shared: bool = False) -> Lanes:
        """Return this node's random key. It is new for each note unless `shared` or seeded."""
        backend = self._context.backend
        copy = self.constant(0, np.uint32)
        for copies in reversed(list(outwards(backend.copies))):
            copy = scramble(copy + backend.index(copies).view(np.uint32) * GOLDEN)
        if seed is not None:
            return scramble(copy + derive(seed, shared))
        key = self._context.seed_key if shared else self._context.note_key
        return scramble(scramble(key) + derive(self._label, shared) + copy)

    def line(self, frames: float) -> "DelayLine":
        """Return a delay line that holds that many past samples."""
        spare = max(_SPARE_FRAMES, int(_SPARE_SECONDS * self.rate))
        return DelayLine(self._context.backend, self._name, int(frames) + 2 + spare)


# Users' nodes may keep any attribute in a state, so what was added later is not a method of it.


def context_of(state: State) -> Context:
    return state._context


def wait_for(state: State, time: Lanes) -> None:
    """Keep the voice until then, for the sake of something that a trigger has begun."""
    state._context.waits.append(state._context.latest(time))


def label_of(state: State) -> str:
    return state._label


def skipped_time(state: State) -> Lanes:
    """Return how far into its note a voice began, or None if it always begins at the start."""
    return state._context.skipped


class DelayLine:
    """A delay line holds past samples. What the lane's last voice left in it reads as silence."""

    def __init__(self, backend: Backend, name: str, frames: int) -> None:
        self._backend, self._name = backend, name
        self._size = 1 << frames.bit_length()

    def read(self, ago: Lanes) -> Lanes:
        """Return the sample written `ago` samples back, where `ago` is an int32 of at least 1."""
        ago = self._backend.constant(ago, np.int32) if np.isscalar(ago) else ago
        filled = self._backend.load(f"{self._name}.filled", np.int32)
        return np.where(ago <= filled, self._backend.read_line(self._name, self._size, ago), 0)

    def write(self, sample: Lanes) -> None:
        """Write the present sample. Call this once a sample, after all reads."""
        filled = self._backend.load(f"{self._name}.filled", np.int32)
        self._backend.store(f"{self._name}.filled", np.minimum(filled + 1, self._size))
        self._backend.write_line(self._name, self._size, np.where(abs(sample) < 1e-20, 0, sample))
