"""A program is what a kernel does for one sample: here a voice, and in `bus_programs.py` a bus."""

from collections.abc import Collection, Mapping, Sequence
from enum import Enum
from fractions import Fraction
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from synthaudio.dsp.effects import spatial
from synthaudio.dsp.graph.evaluator import Evaluator
from synthaudio.dsp.graph.expansion import BUILT_IN, PARAM
from synthaudio.dsp.graph.maths import Lanes, between, pan_gains
from synthaudio.dsp.graph.musical import BAR, BEAT
from synthaudio.dsp.graph.node import When
from synthaudio.dsp.graph.state import Backend, Context, Output, State
from synthaudio.dsp.graph.wiring import Graph
from synthaudio.plan.silencers import silencers
from synthaudio.preset.instrument import Instrument
from synthaudio.runtime.core.ramp import SHORTEST_FADE
from synthaudio.schema.record import Record

# `runtime/mixer/voice.py` fills these inputs, and explains them.
FIXED_INPUTS = ("born", "off", "cut", "key", "take", "freq", "skipped", "turn")
RAMP_INPUTS = ("to", "slope", "until", "first")
# The controls that a voice has besides params. No param's name can begin with #.
NOTE, VELOCITY, PAN, LEVEL, BEND = "#note", "#velocity", "#pan", "#level", "#bend"
_PLACED = (*spatial.PLACE, spatial.REACH, spatial.FLOOR, *spatial.LISTENER)
# They are listed in the order of `runtime/core/controls.py`.
_CONTROLS = (NOTE, VELOCITY, PAN, LEVEL, BEND, *_PLACED, BEAT, BAR)
BUILT_IN_CONTROLS = {name: number for number, name in enumerate(_CONTROLS)}
END = "#end"  # a cell: the voice's length in seconds, as far as it is known
CULPRIT = "#culprit"  # a cell of a watched kernel: the step that failed, counted from 1
LAST_FADE = 0.001  # seconds, in which every voice fades out as it ends
_SETTINGS = ("#pan", "#post", "#stop", "#tail")  # the steps that an instrument's keys add


class Clock(NamedTuple):
    """This is the clock of a kernel that does not run at the output's rate.

    `speed` is the kernel's rate over the output's. `cutoff` is that of the resampling filter, as a
    share of the lower Nyquist frequency.
    """

    speed: Fraction = Fraction(1)
    cutoff: float = 1.0

    @classmethod
    def of(cls, rate: int, oversample: int, native_rate: int | None) -> "Clock":
        # At 0.91 the filter is flat to 0.41 of the output's rate, and 90 dB down from half of it.
        cutoff = 0.91 if oversample > 1 else 1.0
        return cls(Fraction((native_rate or rate) * oversample, rate), cutoff)


IN_STEP = Clock()


class Movement(Enum):
    """These are the controls that can move while a voice sounds. Each one costs time."""

    NONE = ()
    FADER = PAN, LEVEL
    SPACE = PAN, LEVEL, *_PLACED


class KernelProgram:
    """A kernel program is called with a backend, and works out one sample of its graph.

    Its inputs are those of a note, and then those of the controls that it reads.
    """

    def __init__(
        self,
        graph: Graph,
        params: Mapping[str, float],
        scope: str,
        rate: int,
        clock: Clock = IN_STEP,
    ) -> None:
        self.graph, self.params, self.scope = graph, params, scope
        self.rate, self.clock = rate, clock
        self.reads = sorted(graph.outside_names() & params.keys())
        self.moving = [scope + name for name in self.reads]
        self.musical = sorted(graph.outside_names() & {BEAT, BAR})
        self.moving += self.musical
        self.resumes = False  # whether a voice may begin partway through its note
        self.may_wind_down = False  # whether it works out its own length
        self.still: list[str] = []  # controls that never move, and so need only their first value
        self.recipe: tuple[object, ...] = (type(self), scope, rate, clock)

    def __hash__(self) -> int:
        return hash((self.recipe, *self.params.items()))

    def __eq__(self, other: object) -> bool:
        """Programs with the same recipe and params compile to the same kernel."""
        if not isinstance(other, KernelProgram):
            return NotImplemented
        return (self.recipe, self.params) == (other.recipe, other.params)

    @property
    def inputs(self) -> list[str]:
        moving = [f"{name}:{part}" for name in self.moving for part in RAMP_INPUTS]
        return [*FIXED_INPUTS, *(f"{name}:first" for name in self.still), *moving]

    def now(self, backend: Backend) -> Lanes:
        return backend.now() * float(1 / self.clock.speed)

    def control(self, backend: Backend, name: str, when: When = When.LIVE) -> Lanes:
        """Return a control's value: on its ramp if it is live, and otherwise as the note began."""
        if when is not When.LIVE or name in self.still:
            return backend.input(f"{name}:first")
        to, slope, until = (backend.input(f"{name}:{part}") for part in RAMP_INPUTS[:3])
        # A fused multiply-add keeps the product's last bit, which could pass the ramp's start.
        return to - slope * (1 - 1e-15) * np.maximum(until - self.now(backend), 0)

    def outside(self, context: Context, name: str, when: When) -> Lanes:
        """Return the value of a name that the graph reads but does not define."""
        if (param := name.removeprefix(PARAM)) in self.params:
            return self.control(context.backend, self.scope + param, when)
        if name in self.musical:
            return self.control(context.backend, name, when)
        return self.built_in(context, name.removeprefix(BUILT_IN), when)

    def built_in(self, context: Context, name: str, when: When) -> Lanes:
        """Return `time`, which is the only built-in name that every program has."""
        return context.time if when is When.LIVE else context.backend.constant(0, np.float64)

    def tick(
        self, backend: Backend, roots: Collection[str], varying: Collection[str] = ()
    ) -> Evaluator:
        """Make the evaluator for this sample, and work out the steps named in `roots`."""
        born = backend.input("born")
        time, gate = (
            (frame - born) * (1 / self.rate) for frame in (self.now(backend), backend.input("off"))
        )
        if self.clock.speed.denominator > 1:  # rounding could put the first frame before the note
            time = between(time, 0, np.inf)
        keys = (backend.input(name).astype(np.int32).view(np.uint32) for name in ("key", "take"))
        note_key, seed_key = keys
        turn, rate = backend.input("turn").astype(np.int32), int(self.rate * self.clock.speed)
        context = Context(backend, rate, time, gate, note_key, seed_key, turn)
        context.may_wind_down = self.may_wind_down
        if self.resumes:
            context.skipped = backend.input("skipped") * (1 / self.rate)
        outside = partial(self.outside, context)
        tick = Evaluator(
            self.graph, context, outside, [*self.reads, *self.musical, *varying], self.params
        )
        if roots:
            tick.run(roots)
            self.watch(tick)
        return tick

    def watch(self, tick: Evaluator) -> None:
        """Do nothing, unless a diagnosis has put its own function here."""

    def uncut(self, backend: Backend) -> tuple[Lanes, Lanes]:
        """Return whether the voice goes on, and its gain while it is being stolen."""
        left = (backend.input("cut") - self.now(backend)).astype(np.float32)
        return left > 0, np.minimum(left * (1 / (SHORTEST_FADE * self.rate)), 1)

    def placed(
        self, context: Context, signals: Sequence[Lanes], gain: Lanes, pan: Lanes
    ) -> list[Output]:
        """Pan one or two signals into stereo, and place them in space if the program can."""
        backend = context.backend
        if spatial.FLOOR in self.moving:
            floor, until = (backend.input(f"{spatial.FLOOR}:{part}") for part in ("to", "until"))
            floor = np.where(self.now(backend) < until, floor, 0).astype(np.float32)
            nearness, side, dullness = spatial.spatialize(partial(self.control, backend), floor)
            gain, width = gain * nearness, 1 - abs(side)
            pan = pan * width + side
            signals = [
                spatial.dulled(State(context, f"#ear{n}"), signal, dullness)
                for n, signal in enumerate(spatial.narrowed(signals, width))
            ]
        if LEVEL in self.moving:
            gain = gain * self.control(backend, LEVEL).astype(np.float32)
        left, right = pan_gains(pan + self.control(backend, PAN).astype(np.float32))
        if len(signals) == 1:
            return [(signals[0] * gain, [left, right])]
        return [(signals[0] * gain, [left]), (signals[1] * gain, [right])]


class VoiceProgram(KernelProgram):
    """A voice program plays one note of an instrument, and works out when it ends.

    One that `bends` follows its track's pitch bend.
    """

    def __init__(
        self,
        instrument: Instrument,
        params: Mapping[str, float],
        scope: str,
        rate: int,
        clock: Clock = IN_STEP,
        movement: Movement = Movement.NONE,
        bends: bool = False,
        resumes: bool = False,
    ) -> None:
        super().__init__(instrument.graph(params), params, scope, rate, clock)
        self.instrument, self.bends, self.resumes = instrument, bends, resumes
        self.may_wind_down = type(self) is VoiceProgram and instrument.stop is None
        self.outputs = self.graph.sides("out")
        self.recipe += (instrument, movement, bends, resumes)
        if bends:
            self.moving.append(BEND)
        self.moving += movement.value
        if PAN not in self.moving:
            self.still.append(PAN)
        (self.moving if instrument.legato else self.still).extend((NOTE, VELOCITY))
        self.varying = {"time", "gate"}
        if bends or instrument.legato:
            self.varying |= {"freq", "note"}
        if instrument.legato:
            self.varying.add("velocity")

    def built_in(self, context: Context, name: str, when: When) -> Lanes:
        backend = context.backend
        when = when if name in self.varying else When.ONCE
        if name == "note":
            return self._pitch(backend, when)
        if name == "freq" and when is When.ONCE and not self.bends:
            return backend.input("freq")
        if name == "freq":
            pitch, first = self._pitch(backend, when), backend.input("freq")
            return first * np.exp2((pitch - self.control(backend, NOTE, When.ONCE)) * (1 / 12))
        if name == "velocity":
            return self.control(backend, VELOCITY, when)
        return context.gate if name == "gate" else super().built_in(context, name, when)

    def _pitch(self, backend: Backend, when: When) -> Lanes:
        note = self.control(backend, NOTE, when)
        return note + (self.control(backend, BEND, when) if self.bends else 0)

    def __call__(self, backend: Backend) -> tuple[list[Output], Lanes]:
        settings = [name for name in _SETTINGS if name in self.graph.steps]
        tick = self.tick(backend, [*self.outputs, *settings], self.varying)
        context, values = tick.context, tick.values
        if "#stop" not in settings:
            end = reduce(np.maximum, context.ends.values(), context.gate)
            end = context.wind_down_at(end + values["#tail", When.ONCE])
            for name in silencers(self.instrument, self.graph):
                end = np.minimum(end, context.ends[name])
        else:
            end = values["#stop", When.ONCE]
        backend.store(END, end.astype(np.float32))
        # A release cannot be foreseen, so the last fade comes after it. A set length includes it.
        if "#stop" not in settings or "#stop" in self.graph.depending_on(["gate"]):
            end = end + LAST_FADE
        left, (uncut, gain) = (end - context.time).astype(np.float32), self.uncut(backend)
        gain = gain * np.minimum(left * (1 / LAST_FADE), 1)
        signals = [values[name, When.LIVE] for name in self.outputs]
        alive = uncut & (left > 0.01 / context.rate)
        return self.placed(context, signals, gain, values["#pan", When.LIVE]), alive


class PostProgram(VoiceProgram):
    """This plays an instrument's `post`, which outlives its note until the next takes over."""

    def __call__(self, backend: Backend) -> tuple[list[Output], Lanes]:
        post = self.tick(backend, ["#post"], self.varying).values["#post", When.LIVE]
        return [(post, [1.0])], self.uncut(backend)[0]


def recipe_of(record: Record) -> tuple[Any, ...]:
    """Return all that decides what a record does."""
    return type(record), *record.given.items(), vars(record).get("definition")
