"""A list of effects has a graph too: its expressions, its modules and its nodes with a `count`."""

from collections.abc import Collection, Mapping
from typing import Any

from synthaudio.dsp.effects.effect import Effect
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.modules import ModuleNode
from synthaudio.dsp.graph.node import Node, Processor, count_of, numbers_in
from synthaudio.dsp.graph.signal import Name, Signal
from synthaudio.dsp.graph.state import State, context_of
from synthaudio.dsp.graph.wiring import Graph
from synthaudio.schema.errors import KeyPath


class Bus(Node):
    """This gives what comes into the effect that is being worked out."""

    def _is_stereo(self) -> bool:
        return True

    def tick(self, state: State) -> Lanes:
        return context_of(state).bus[vars(self)["_side"]]


def is_graph(effect: object) -> bool:
    """Tell whether an effect runs as steps of the graph, and not by itself."""
    return isinstance(effect, ModuleNode) or (
        isinstance(effect, Node) and count_of(effect) is not None
    )


def step_for(index: int, path: KeyPath = ()) -> str:
    """Return the name of an effect's step, or of that of the number at one of its keys."""
    return ".".join(map(str, (f"#{index}", *path)))


def bus_graph(
    effects: Mapping[int, Effect | Processor], params: Collection[str], is_stereo: bool = True
) -> Graph:
    """Return the graph of some effects, which are keyed by their places in the list."""
    steps: dict[str, Any] = {}
    paths: dict[str, KeyPath] = {}
    mono = []
    for index, effect in effects.items():
        if is_graph(effect):
            name, bus = step_for(index), step_for(index, ("input",))
            steps |= {bus: Bus() if is_stereo else 0.0, name: effect.replace(input=Name(bus))}
            paths |= dict.fromkeys((name, bus), ("effects", index))
            continue
        for path, _, number in numbers_in(effect):
            if isinstance(number, Signal):
                mono.append(name := step_for(index, path))
                steps[name], paths[name] = number, ("effects", index, *path)
    return Graph(steps, paths, params, ["time"] * any(map(is_graph, effects.values())), mono=mono)
