"""Node code reaches its memory and its voice through `State`, whichever back end runs it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.rng import derive, scramble
from synthaudio.schema.errors import KeyPath

# Every delay line has room to spare, so that a look ahead can write past the present without harm.
_SPARE_FRAMES, _SPARE_SECONDS = 512, 0.004


class Backend(Protocol):
    """A back end supplies the inputs and the storage for one sample of a program."""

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
    skipped: Lanes = None  # the note's time at its first sample, if that may be after its birth
    ends: dict[str, Lanes] = field(default_factory=dict)  # of envelopes, by name


class State:
    """A state holds one node's memory as attributes, and gives the node a view of its voice."""

    _context: Context
    _name: str
    _moving: Collection[KeyPath]
    _gated: Collection[KeyPath]

    def __init__(
        self,
        context: Context,
        name: str,
        moving: Collection[KeyPath] = (),
        gated: Collection[KeyPath] = (),
    ) -> None:
        vars(self).update(_context=context, _name=name, _moving=moving, _gated=gated)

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
        return State(self._context, f"{self._name}/{name}", self._moving, self._gated)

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
        self._context.ends[self._name] = time

    def random_key(self, seed: int | None = None, shared: bool = False) -> Lanes:
        """Return this node's random key. It is new for each note unless `shared` or seeded."""
        if seed is not None:
            return scramble(self.constant(derive(seed, shared), np.uint32))
        key = self._context.seed_key if shared else self._context.note_key
        return scramble(scramble(key) + derive(self._name, shared))

    def line(self, frames: float) -> "DelayLine":
        """Return a delay line that holds that many past samples."""
        spare = max(_SPARE_FRAMES, int(_SPARE_SECONDS * self.rate))
        return DelayLine(self._context.backend, self._name, int(frames) + 2 + spare)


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
