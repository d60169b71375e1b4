"""What a kernel does for one sample: an instrument's voice, or a run of effects on a bus."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from synthaudio.dsp.effects import spatial
from synthaudio.dsp.effects.effect import Effect, Stereo
from synthaudio.dsp.graph.evaluator import Evaluator
from synthaudio.dsp.graph.maths import Lanes, between, pan_gains
from synthaudio.dsp.graph.node import Node, NumberKind, Processor, When
from synthaudio.dsp.graph.signal import Call, Name, Number, Signal
from synthaudio.dsp.graph.state import Backend, Context, Output, State
from synthaudio.dsp.graph.wiring import Graph
from synthaudio.dsp.nodes.envelopes import ADSR, Ramp
from synthaudio.engine.cues import BEND, LEVEL, NOTE, PAN, VELOCITY
from synthaudio.engine.lines import SHORTEST_FADE
from synthaudio.engine.oversampling import IN_STEP, Clock
from synthaudio.preset.instrument import Instrument
from synthaudio.schema.errors import KeyPath, at_key

# A voice's inputs begin with these. `cut` is the frame by which it must be silent.
FIXED_INPUTS = ("born", "off", "cut", "key", "take", "freq")
# Then come the values that stand still, and four for each line that can move:
# where it goes, its slope, when it arrives, and its first value.
LINE_INPUTS = ("to", "slope", "until", "first")
END = "#end"  # a cell: the voice's length in seconds, as far as it is known
LAST_FADE = 0.001
_PLACED = (LEVEL, *spatial.PLACE, spatial.REACH, spatial.FLOOR, *spatial.LISTENER)


class Lined:
    """A program whose inputs are those of a note: see `FIXED_INPUTS`."""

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
        self.lines = [scope + name for name in self.reads]
        self.still: list[str] = []  # lines that never move, and so need only their first value
        self.recipe: tuple[object, ...] = (type(self), *params.items(), scope, rate, clock)

    def __hash__(self) -> int:
        return hash(self.recipe)

    def __eq__(self, other: object) -> bool:
        """Programs made from the same things compile to the same kernel."""
        return isinstance(other, Lined) and self.recipe == other.recipe

    @property
    def inputs(self) -> list[str]:
        moving = [f"{line}:{part}" for line in self.lines for part in LINE_INPUTS]
        return [*FIXED_INPUTS, *(f"{line}:first" for line in self.still), *moving]

    def now(self, backend: Backend) -> Lanes:
        return backend.now() * float(1 / self.clock.speed)

    def line(self, backend: Backend, name: str, when: When = When.LIVE) -> Lanes:
        if when is not When.LIVE or name in self.still:
            return backend.input(f"{name}:first")
        to, slope, until = (backend.input(f"{name}:{part}") for part in LINE_INPUTS[:3])
        # A fused multiply-add keeps the product's last bit, which could pass the line's start.
        return to - slope * (1 - 1e-15) * np.maximum(until - self.now(backend), 0)

    def outside(self, context: Context, name: str, when: When) -> Lanes:
        return self.line(context.backend, self.scope + name, when) if name in self.params else None

    def tick(
        self, backend: Backend, roots: Collection[str], moving: Collection[str] = ()
    ) -> Evaluator:
        born = backend.input("born")
        time, gate = (
            (frame - born) * (1 / self.rate) for frame in (self.now(backend), backend.input("off"))
        )
        if self.clock.speed.denominator > 1:  # rounding could put the first frame before the note
            time = between(time, 0, np.inf)
        keys = (backend.input(name).astype(np.int32).view(np.uint32) for name in ("key", "take"))
        context = Context(backend, int(self.rate * self.clock.speed), time, gate, *keys)
        outside = partial(self.outside, context)
        tick = Evaluator(self.graph, context, outside, [*self.reads, *moving], self.params)
        tick.run(roots)
        self.watch(tick)
        return tick

    def watch(self, tick: Evaluator) -> None:
        """Do nothing, unless a diagnosis has put its own function here."""

    def uncut(self, backend: Backend) -> tuple[Lanes, Lanes]:
        """Whether the voice goes on, and its gain while it is being stolen."""
        left = (backend.input("cut") - self.now(backend)).astype(np.float32)
        return left > 0, np.minimum(left * (1 / (SHORTEST_FADE * self.rate)), 1)

    def placed(
        self, context: Context, signals: Sequence[Lanes], gain: Lanes, pan: Lanes
    ) -> list[Output]:
        """One or two signals into stereo: in space if the program has the lines for that."""
        backend = context.backend
        if LEVEL in self.lines:
            floor, until = (backend.input(f"{spatial.FLOOR}:{part}") for part in ("to", "until"))
            floor = np.where(self.now(backend) < until, floor, 0).astype(np.float32)
            nearness, side, dullness = spatial.spatialize(partial(self.line, backend), floor)
            gain = gain * nearness * self.line(backend, LEVEL).astype(np.float32)
            width = 1 - abs(side)
            pan = pan * width + side
            signals = [
                spatial.dulled(State(context, f"#ear{n}"), signal, dullness)
                for n, signal in enumerate(spatial.narrowed(signals, width))
            ]
        left, right = pan_gains(pan + self.line(backend, PAN).astype(np.float32))
        if len(signals) == 1:
            return [(signals[0] * gain, [left, right])]
        return [(signals[0] * gain, [left]), (signals[1] * gain, [right])]


class VoiceProgram(Lined):
    """`movable` voices have a place in space; those that `bend` follow a track's pitch bend."""

    def __init__(
        self,
        instrument: Instrument,
        params: Mapping[str, float],
        scope: str,
        rate: int,
        clock: Clock = IN_STEP,
        movable: bool = False,
        bends: bool = False,
    ) -> None:
        super().__init__(instrument.graph(params), params, scope, rate, clock)
        self.instrument, self.bends = instrument, bends
        self.recipe += (instrument, movable, bends)
        self.lines += [*[BEND] * bends, *(PAN, *_PLACED) * movable]
        self.still += [] if movable else [PAN]
        (self.lines if instrument.legato else self.still).extend((NOTE, VELOCITY))
        self.moving = {"time", "gate"} | ({"freq", "note"} if bends or instrument.legato else set())
        self.moving |= {"velocity"} if instrument.legato else set()

    def outside(self, context: Context, name: str, when: When) -> Lanes:
        backend = context.backend
        if name in self.params:
            return super().outside(context, name, when)
        when = when if name in self.moving else When.ONCE
        if name in ("note", "freq"):
            note = self.line(backend, NOTE, when) + (
                self.line(backend, BEND, when) if self.bends else 0
            )
            if name == "note":
                return note
            if when is When.ONCE and not self.bends:
                return backend.input("freq")
            return backend.input("freq") * np.exp2(
                (note - self.line(backend, NOTE, When.ONCE)) * (1 / 12)
            )
        if name == "time":
            return context.time if when is When.LIVE else backend.constant(0, np.float64)
        if name == "velocity":
            return self.line(backend, VELOCITY, when)
        return context.gate if name == "gate" else None

    def silencers(self) -> list[str]:
        """Envelopes that end at zero and multiply the whole voice, which may then go early."""
        if self.instrument.legato:  # the next note would start afresh, and not stay silent
            return []
        first, *others = (_factors(self.graph, name) for name in self.instrument.outputs)
        return sorted(
            name for name in first.intersection(*others) if _ends_at_zero(self.graph.steps[name])
        )

    def __call__(self, backend: Backend) -> tuple[list[Output], Lanes]:
        settings = [
            name for name in ("#pan", "#post", "#stop", "#tail") if name in self.graph.steps
        ]
        tick = self.tick(backend, [*self.instrument.outputs, *settings], self.moving)
        context, values = tick.context, tick.values
        if "#stop" not in settings:
            end = (
                reduce(np.maximum, context.ends.values(), context.gate) + values["#tail", When.ONCE]
            )
            end = reduce(np.minimum, map(context.ends.__getitem__, self.silencers()), end)
        else:
            end = values["#stop", When.ONCE]
        backend.store(END, end.astype(np.float32))
        # A release cannot be seen coming, so the fade follows it. A set length holds its own.
        if "#stop" not in settings or "#stop" in self.graph.depending_on(["gate"]):
            end = end + LAST_FADE
        left, (uncut, gain) = (end - context.time).astype(np.float32), self.uncut(backend)
        gain = gain * np.minimum(left * (1 / LAST_FADE), 1)
        signals = [values[name, When.LIVE] for name in self.instrument.outputs]
        alive = uncut & (left > 0.01 / context.rate)
        return self.placed(context, signals, gain, values["#pan", When.LIVE]), alive


class PostProgram(VoiceProgram):
    """An instrument's `post`. It outlives its note, until the next takes over."""

    def __call__(self, backend: Backend) -> tuple[list[Output], Lanes]:
        post = self.tick(backend, ["#post"], self.moving).values["#post", When.LIVE]
        return [(post, [1.0])], self.uncut(backend)[0]


class PlaceProgram(Lined):
    """Puts a used preset's whole mix where its `play` says."""

    def __init__(self, rate: int) -> None:
        super().__init__(Graph({}, (), {}), {}, "", rate)
        self.lines += [PAN, *_PLACED]

    def __call__(self, backend: Backend) -> tuple[list[Output], Lanes]:
        context, (alive, gain) = self.tick(backend, ()).context, self.uncut(backend)
        return self.placed(context, _stereo(backend, 0), gain, 0.0), alive


class BusProgram(Lined):
    """Effects by their place in a list. The bus is two streams, and so is each sidechain."""

    def __init__(
        self,
        effects: Mapping[int, Effect | Processor],
        params: Mapping[str, float],
        scope: str,
        rate: int,
    ) -> None:
        steps: dict[str, Number] = {}
        paths: dict[str, KeyPath] = {}
        for index, effect in effects.items():
            for path, kind, value in effect.leaves():
                moves = isinstance(kind, NumberKind) and kind.when is not When.FIXED
                if moves and isinstance(value, Signal):
                    name = ".".join(map(str, (f"#{index}", *path)))
                    steps[name], paths[name] = value, ("effects", index, *path)
        super().__init__(Graph(steps, params, paths), params, scope, rate)
        self.effects = effects
        self.recipe += tuple((n, type(e), *e.given.items()) for n, e in effects.items())
        keys = {index: getattr(effect, "key", None) for index, effect in effects.items()}
        self.sidechains: dict[int, str] = {index: key for index, key in keys.items() if key}

    def __call__(self, backend: Backend) -> tuple[list[Output], Lanes]:
        tick, bus = self.tick(backend, self.graph.steps), _stereo(backend, 0)
        for index, effect in self.effects.items():
            moving = [path for path, _, value in effect.leaves() if isinstance(value, Signal)]
            state = State(tick.context, f"#effect{index}", moving)
            with at_key("effects", index):
                if isinstance(effect, Processor):
                    left, right = (_process(tick, effect, state.part(n), bus[n]) for n in (0, 1))
                    bus = left, right
                elif index in self.sidechains:
                    sidechain = _stereo(backend, 1 + list(self.sidechains).index(index))
                    bus = tick.call(effect, effect.process, state, bus=bus, sidechain=sidechain)
                else:
                    bus = tick.call(effect, effect.process, state, bus=bus)
        return [(side, [1.0]) for side in bus], self.uncut(backend)[0]


def _factors(graph: Graph, step: str) -> set[str]:
    """The nodes of which a step is a plain product."""
    seen, pending, opened = {step}, [graph.steps[step]], set()
    while pending:
        term = pending.pop()
        if isinstance(term, Call) and term not in opened:
            opened.add(term)
            pending += {"*": term.args, "/": term.args[:1]}.get(term.function, ())
        elif (
            isinstance(term, Name | Node)
            and (name := graph.name_of(term)) in graph.steps.keys() - seen
        ):
            seen.add(name)
            pending.append(graph.steps[name])
    return set(filter(graph.is_node, seen))


def _ends_at_zero(node: Number) -> bool:
    if isinstance(node, Ramp):
        return bool(node.points) and node.points[-1].to == 0
    return isinstance(node, ADSR)


def _stereo(backend: Backend, pair: int) -> Stereo:
    return backend.stream(2 * pair), backend.stream(2 * pair + 1)


def _process(tick: Evaluator, node: Processor, state: State, signal: Lanes) -> Any:
    if not node.late:
        return tick.sample(node, state, input=signal)
    result = tick.sample(node, state)
    tick.call(node, node.feed, state, input=signal)
    return result
