"""The evaluator computes one sample of a graph, on whichever back end the context holds."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from synthaudio.dsp.graph.functions import CONSTANTS
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.node import ANY, Node, NumberKind, When
from synthaudio.dsp.graph.precision import Precision
from synthaudio.dsp.graph.signal import Call, Name, Number, terms
from synthaudio.dsp.graph.state import Context, State
from synthaudio.dsp.graph.wiring import Graph
from synthaudio.schema.errors import PresetError, at_key, unknown
from synthaudio.schema.kinds import ListOf, Nested
from synthaudio.schema.record import Kind, Record

# The value of a name from outside the graph, live or as the note began; None if there is none.
ExternalLookup = Callable[[str, When], Lanes]
_TIME_NUDGE = 1 + 2**-48  # so that rounding never puts off a step of `floor(time * 8)` by a frame


class Evaluator:
    """An evaluator runs a graph's steps in order, and keeps their results in `values`.

    `moving` lists the names from outside the graph that can change during a note.
    """

    def __init__(
        self,
        graph: Graph,
        context: Context,
        outside: ExternalLookup,
        moving: Iterable[str],
        params: Mapping[str, float],
    ) -> None:
        self.graph, self.context, self.outside, self.params = graph, context, outside, params
        self.moving = graph.depending_on(moving)
        self.precision = Precision(graph)
        self.values: dict[tuple[str, When], Lanes] = {}

    def run(self, roots: Iterable[str]) -> None:
        needed, unsteady = self.graph.reachable(roots), self.graph.depending_on(())
        gated, feeds = self.graph.depending_on(["gate"]), []
        for name in filter(needed.__contains__, self.graph.order):
            step = self.graph.steps[name]
            with at_key(*self.graph.paths[name]):
                if isinstance(step, Node) and self.graph.is_node(name):
                    state = State(
                        self.context,
                        name,
                        *(self.graph.inputs_reading(name, names) for names in (self.moving, gated)),
                    )
                    value = self.sample(step, state)
                    self.values[name, When.LIVE] = value.astype(np.float32)
                    self.values[name, When.ONCE] = value.astype(np.float64)
                    feeds += [(step, step.feed, state)] if step.late else []
                else:
                    double = self.precision.is_double(name)
                    self.values[name, When.LIVE] = self.number(step, When.LIVE, double)
                    if name not in unsteady:
                        self.values[name, When.ONCE] = self.number(step, When.ONCE)
        for feed in feeds:
            self.call(*feed)

    def sample(self, node: Node, state: State, **given: Lanes) -> Lanes:
        value = self.call(node, node.tick, state, **given)
        if np.isscalar(value):
            return state.constant(value)
        if not hasattr(value, "astype"):
            raise PresetError(f"tick must return one signal, not {type(value).__name__}")
        return value

    def call(self, record: Record, method: Any, state: State, **given: Lanes) -> Lanes:
        """Call a node's method with the fields that its parameters name."""
        named, required = _parameters(method.__func__)
        for name in required - record.fields.keys() - given.keys():
            raise PresetError(f"in {method.__name__}: {unknown('input', name, record.fields)}")
        names = sorted(named & record.fields.keys() - given.keys())
        return method(state, **given, **{name: self._field(record, name) for name in names})

    def _field(self, record: Record, name: str) -> Any:
        with at_key(name):
            return self._bound(record.fields[name].kind, getattr(record, name))

    def _bound(self, kind: Kind, value: Any) -> Any:
        """Return a field's value with each number in it evaluated."""
        if value is None:
            return None
        if isinstance(kind, ListOf):
            return [self._bound(kind.item, item) for item in value]
        if isinstance(kind, Nested):
            return SimpleNamespace(**{name: self._field(value, name) for name in value.fields})
        if not isinstance(kind, NumberKind):
            return value
        if kind.when is When.FIXED:
            return kind.resolve(value, self.params)
        double = kind.unit == "cycles" and self.precision.grows(value)
        number = self.number(value, kind.when, double)
        if kind.low > ANY[0]:
            number = np.maximum(number, kind.low)
        return np.minimum(number, kind.high) if kind.high < ANY[1] else number

    def number(self, number: Number, when: When, double: bool = False) -> Lanes:
        """Evaluate an expression. The result is float64 if it is read once or `double` is set."""
        calls: dict[int, Lanes] = {}

        def operand(term: Number, double: bool) -> Lanes:
            dtype = np.float64 if double or when is not When.LIVE else np.float32
            if isinstance(term, Call):
                return calls[id(term)].astype(dtype)
            if not isinstance(term, Name | Node):
                return self.context.backend.constant(term, dtype)
            name = self.graph.name_of(term)
            if name in self.graph.steps:
                return self.values[name, when].astype(dtype)
            if (value := self.outside(name, when)) is None:
                return operand(CONSTANTS[name], double)
            return (value * _TIME_NUDGE if double and name == "time" else value).astype(dtype)

        for term in terms(number):
            if isinstance(term, Call):
                precise = self.precision.is_double(term)
                calls[id(term)] = term.apply([operand(arg, precise) for arg in term.args])
        return operand(number, double)


@cache
def _parameters(function: Callable[..., Any]) -> tuple[set[str], set[str]]:
    """Return a method's parameters after `self` and `state`, and those that have no default."""
    spec = inspect.getfullargspec(function)
    required = spec.args[2 : len(spec.args) - len(spec.defaults or ())]
    return {*spec.args[2:], *spec.kwonlyargs}, set(required)
