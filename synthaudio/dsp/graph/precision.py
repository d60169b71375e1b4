"""This module finds the parts of a graph's expressions that must be worked out in float64.

In float32, the `time` of an hour-old voice moves in steps of 12 samples. That does no harm until
something throws away the top digits of a number that grows with time, as `sin`, `floor` and a
subtraction do. Those calls, and the arithmetic that leads to them, get twice the digits.
"""

from synthaudio.dsp.graph.expansion import BUILT_IN
from synthaudio.dsp.graph.node import Node
from synthaudio.dsp.graph.signal import Call, Name, Number, terms
from synthaudio.dsp.graph.wiring import Graph

_CANCELLING = {"sin", "cos", "floor", "ceil", "round", "%", "-", "smoothstep"}
_ARITHMETIC = {"+", "-", "*", "/", "**", "abs", "floor", "max", "min", "mix", "clip"}
_ARITHMETIC |= {"pow", "ceil", "round", "%"}


class Precision:
    """The analysis says which terms of one graph grow with time, and which need float64."""

    def __init__(self, graph: Graph) -> None:
        self._growing: set[int | str] = {*({"time", f"{BUILT_IN}time"} - graph.steps.keys())}
        self._double: set[int | str] = set()
        named = [name for name in graph.order if not isinstance(graph.steps[name], Node)]
        # Node inputs come last: a delay's may read a step that follows the delay.
        inputs = [read for name in graph.order for read in graph.numbers(name) if read[0]]
        for name in named:
            if self._find_growth(graph.steps[name]):
                self._growing.add(name)
        for path, kind, number in inputs:
            is_phase = path[0] in ("phase", "phases")
            self._demand(number, (self._find_growth(number) and is_phase) or kind.is_exact)
        for name in reversed(named):
            self._demand(graph.steps[name], name in self._double)

    def is_double(self, term: Number | str) -> bool:
        """Tell whether a call, or the step of that name, is worked out in float64."""
        return (term if isinstance(term, str) else id(term)) in self._double

    def grows(self, term: Number) -> bool:
        return _key(term) in self._growing

    def _find_growth(self, number: Number) -> bool:
        for term in terms(number):
            if isinstance(term, Call) and term.function in _ARITHMETIC - {"%"}:
                args = term.args[:1] if term.function in ("/", "**", "pow") else term.args
                if (all if term.function in ("min", "clip") else any)(map(self.grows, args)):
                    self._growing.add(id(term))
        return self.grows(number)

    def _demand(self, number: Number, double: bool) -> None:
        demanded = {id(number)} if double else set()
        for term in reversed(list(terms(number))):
            if isinstance(term, Name) and id(term) in demanded:
                self._double.add(term.name)
            elif isinstance(term, Call):
                cancels = term.function in _CANCELLING and any(map(self.grows, term.args))
                if cancels or (id(term) in demanded and term.function in _ARITHMETIC):
                    self._double.add(id(term))
                    demanded.update(map(id, term.args))


def _key(term: Number) -> int | str:
    return term.name if isinstance(term, Name) else id(term)
