"""The evaluator computes one sample of a graph, on whichever back end the context holds."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from synthaudio.dsp.graph.expansion import BUILT_IN, EACH
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.node import (
    ANY,
    Node,
    NumberKind,
    TriggerKind,
    When,
    is_triggered,
    numbers_in,
)
from synthaudio.dsp.graph.precision import Precision
from synthaudio.dsp.graph.signal import Call, Name, Number, terms
from synthaudio.dsp.graph.state import Context, State
from synthaudio.dsp.graph.triggers import Trigger
from synthaudio.dsp.graph.wiring import Graph
from synthaudio.schema.errors import PresetError, at_key, unknown
from synthaudio.schema.kinds import ListOf, Nested
from synthaudio.schema.record import Kind, Record

# The value of a name from outside the graph, live or as the note began.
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
        self.precision, self.copies = Precision(graph), graph.copies(params)
        self.values: dict[tuple[str, When], Lanes] = {}
        self._unsteady, self._gated = graph.depending_on(()), graph.following_gate()
        self._trigger: Trigger | None = None  # of the node that is being worked out

    def run(self, roots: Iterable[str]) -> None:
        """Work out these steps, and all that they need and that no earlier run has."""
        graph, backend, feeds = self.graph, self.context.backend, []
        needed = graph.reachable(roots) - {name for name, _ in self.values}
        for name in filter(needed.__contains__, graph.order):
            step, backend.copies = graph.steps[name], self.copies[name]
            with at_key(*graph.paths[name]):
                if isinstance(step, Node):
                    value = self.sample(step, state := self._state(name))
                    self.values[name, When.LIVE] = value.astype(np.float32)
                    self.values[name, When.ONCE] = value.astype(np.float64)
                    feeds += [(step, state, backend.copies)] if step.late else []
                else:
                    self._evaluate(name, step)
        for node, state, backend.copies in feeds:
            self.call(node, node.feed, state)
        backend.copies = None

    def _state(self, name: str) -> State:
        moving, gated = (self.graph.inputs_reading(name, n) for n in (self.moving, self._gated))
        label = name.partition("|")[0].removesuffix(EACH)  # both sides have the same chance
        return State(self.context, name, moving, gated, label)

    def _evaluate(self, name: str, step: Number) -> None:
        for when in (When.LIVE,) if name in self._unsteady else (When.LIVE, When.ONCE):
            value = self.number(step, when, when is When.LIVE and self.precision.is_double(name))
            if (
                isinstance(step, Name)
                and self.graph.is_sum(name)
                and (copies := self.copies[step.name])
            ):
                value = self.context.backend.across(copies, np.add, value)
            self.values[name, when] = value

    def sample(self, node: Node, state: State, **given: Lanes) -> Lanes:
        if is_triggered(node) and isinstance(rules := node.fields["trigger"].kind, TriggerKind):
            reads = (
                self.graph.references(n)
                for _, kind, n in numbers_in(node)
                if kind.when is When.ONCE
            )
            needs_gate = rules.needs_gate or any(map(self._gated.intersection, reads))
            signal = self.number(vars(node)["trigger"], When.LIVE)
            self._trigger = Trigger(
                state.part("#trigger"), signal, rules.begins_a_sound, needs_gate
            )
        value = self.call(node, node.tick, state, **given)
        self._trigger = None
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
        if isinstance(kind, ListOf) and isinstance(value, tuple):
            return [self._bound(kind.item, item) for item in value]
        if isinstance(kind, Nested):
            return SimpleNamespace(**{name: self._field(value, name) for name in value.fields})
        if not isinstance(kind, NumberKind):
            return value
        if kind.when is When.FIXED:
            return kind.resolve(value, self.params)
        if self._trigger and isinstance(kind, TriggerKind):
            return self._trigger.fires
        if self._trigger and kind.when is When.ONCE and self._is_read_again(value):
            number = self._trigger.hold(self.number(value, When.LIVE)).astype(np.float64)
        else:
            double = kind.is_exact or (kind.unit == "cycles" and self.precision.grows(value))
            number = self.number(value, kind.when, double)
        if kind.low > ANY[0]:
            number = np.maximum(number, kind.low)
        return np.minimum(number, kind.high) if kind.high < ANY[1] else number

    def _is_read_again(self, number: Number) -> bool:
        names = set(self.graph.references(number))
        return names.isdisjoint(self._gated) and not names.isdisjoint(self.moving)

    def number(self, number: Number, when: When, double: bool = False) -> Lanes:
        """Evaluate an expression. The result is float64 if it is read once or `double` is set."""
        calls: dict[int, Lanes] = {}

        def operand(term: Number, double: bool) -> Lanes:
            dtype = np.float64 if double or when is not When.LIVE else np.float32
            if isinstance(term, Call):
                return calls[id(term)].astype(dtype)
            if not isinstance(term, Name):
                return self.context.backend.constant(term, dtype)
            if term.name in self.graph.steps:
                return self.values[term.name, when].astype(dtype)
            value, is_time = self.outside(term.name, when), term.name in ("time", f"{BUILT_IN}time")
            return (value * _TIME_NUDGE if double and is_time else value).astype(dtype)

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
