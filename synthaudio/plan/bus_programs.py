"""These programs work on a stereo bus: a run of effects, or the placing of a nested preset."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from synthaudio.dsp.effects.bus_graph import bus_graph, is_graph, step_for
from synthaudio.dsp.effects.effect import Effect, Stereo
from synthaudio.dsp.graph.evaluator import Evaluator
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.node import NumberKind, Processor, When, with_numbers
from synthaudio.dsp.graph.signal import Name, Signal
from synthaudio.dsp.graph.state import Backend, Output, State
from synthaudio.dsp.graph.wiring import Graph
from synthaudio.plan.programs import KernelProgram, Movement, recipe_of
from synthaudio.schema.errors import KeyPath, at_key


class PlaceProgram(KernelProgram):
    """This puts a nested preset's whole mix where its `play` says."""

    def __init__(self, rate: int) -> None:
        super().__init__(Graph({}, {}), {}, "", rate)
        self.moving += Movement.SPACE.value

    def __call__(self, backend: Backend) -> tuple[list[Output], Lanes]:
        context, (alive, gain) = self.tick(backend, ()).context, self.uncut(backend)
        return self.placed(context, _stereo(backend, 0), gain, 0.0), alive


class BusProgram(KernelProgram):
    """A bus program runs effects, keyed by their place in a list.

    It reads the bus and each sidechain as a pair of streams.
    """

    def __init__(
        self,
        effects: Mapping[int, Effect | Processor],
        params: Mapping[str, float],
        scope: str,
        rate: int,
    ) -> None:
        super().__init__(bus_graph(effects, params), params, scope, rate)
        self.effects = effects
        self.recipe += tuple((n, *recipe_of(effect)) for n, effect in effects.items())
        keys = {index: getattr(effect, "key", None) for index, effect in effects.items()}
        self.sidechains: dict[int, str] = {index: key for index, key in keys.items() if key}

    def __call__(self, backend: Backend) -> tuple[list[Output], Lanes]:
        tick, bus = self.tick(backend, (), ["time"]), _stereo(backend, 0)
        for index, written in self.effects.items():
            tick.context.bus = bus
            if is_graph(written):
                tick.run(sides := self.graph.sides(step_for(index)))
                bus = tick.values[sides[0], When.LIVE], tick.values[sides[-1], When.LIVE]
                continue
            effect = with_numbers(written, partial(self._as_step, tick, index))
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
        self.watch(tick)
        return [(side, [1.0]) for side in bus], self.uncut(backend)[0]

    @staticmethod
    def _as_step(
        tick: Evaluator, index: int, key: KeyPath, kind: NumberKind, number: Signal
    ) -> Signal:
        """Work out the step that holds one of an effect's expressions, and return its name."""
        if kind.when is When.FIXED:
            return number
        tick.run([step := step_for(index, key)])
        return Name(step)


def _stereo(backend: Backend, pair: int) -> Stereo:
    return backend.stream(2 * pair), backend.stream(2 * pair + 1)


def _process(tick: Evaluator, node: Processor, state: State, signal: Lanes) -> Any:
    if not node.late:
        return tick.sample(node, state, input=signal)
    result = tick.sample(node, state)
    tick.call(node, node.feed, state, input=signal)
    return result
