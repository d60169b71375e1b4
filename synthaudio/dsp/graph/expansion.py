"""A graph as it is written is expanded here into a flat table of steps, which read only names.

A node that is written in place is named after its step, as `wire/lowpass1`. The steps of a module
are named after its use, as `water:pitch`. A node with a `count` becomes the sum of `body:#each`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import partial, reduce
from graphlib import TopologicalSorter
from typing import Any

from synthaudio.dsp.graph.expression import NAME
from synthaudio.dsp.graph.functions import CONSTANTS
from synthaudio.dsp.graph.maths import Lanes
from synthaudio.dsp.graph.modules import MAX_NODES, ModuleNode
from synthaudio.dsp.graph.musical import BAR, BEAT
from synthaudio.dsp.graph.node import (
    COUNTS,
    Node,
    NumberKind,
    When,
    count_of,
    numbers_in,
    with_numbers,
)
from synthaudio.dsp.graph.signal import Call, Name, Number, Signal, substituted, terms
from synthaudio.dsp.graph.state import State, context_of
from synthaudio.schema.errors import KeyPath, LimitError, Mistakes, PresetError, unknown
from synthaudio.schema.limits import TERMS

MAX_TERMS = 10_000  # the time to compile grows with these
# What a module reads from outside is marked, so that no node of the instrument can hide it.
PARAM, BUILT_IN = "$", "@"
EACH, PAIR, SIDES = ":#each", "[,]", ("|left", "|right")

Nesting = tuple[str, ...]  # the steps with a `count` that a step lies within, the outermost first


class Index(Node):
    """This gives the number of each copy."""

    steady = True

    def tick(self, state: State) -> Lanes:
        backend = context_of(state).backend
        assert backend.copies
        return backend.index(backend.copies)


class Expansion:
    """`counts` has the `count` of each step that sums copies. What is wrong is in `mistakes`."""

    def __init__(
        self,
        steps: Mapping[str, Any],
        paths: Mapping[str, KeyPath],
        params: Collection[str],
        built_in: Collection[str],
    ) -> None:
        self.params, self.built_in, self.mistakes = params, built_in, Mistakes()
        self.steps: dict[str, Number] = {}
        self.paths: dict[str, KeyPath] = {}
        self.nesting: dict[str, Nesting] = {}
        self.counts: dict[str, Number | None] = {}
        self.hidden_indices: list[KeyPath] = []  # where a user's own `index` hides a copy's
        self._nodes = self._terms = 0
        _Scope(self, steps, paths).expand()
        TERMS.spend(self._terms)

    def add(self, name: str, step: Number, path: KeyPath, nesting: Nesting) -> None:
        self.steps[name], self.paths[name], self.nesting[name] = step, path, nesting

    def spend(self, nodes: int, terms: int, scope: "_Scope") -> None:
        self._nodes, self._terms = self._nodes + nodes, self._terms + terms
        if self._nodes > MAX_NODES:
            cause = f"a graph may have {MAX_NODES:,} nodes"
        elif self._terms > MAX_TERMS:
            cause = f"a graph may have {MAX_TERMS:,} numbers, names and operations"
        else:
            return
        while scope.caller and scope.caller.caller:
            scope = scope.caller
        if scope.caller:
            cause += f', counting all that is within the module "{scope.path[-1]}"'
        raise LimitError(cause).under(*scope.path[:-1])


class _Scope:
    """A scope holds the steps of an instrument, or of one use of a module, by their own names."""

    def __init__(
        self, flat: Expansion, steps: Mapping[str, Any], paths: Mapping[str, KeyPath]
    ) -> None:
        self.flat, self.paths = flat, dict(paths)
        self.steps = {name: _paired(step) for name, step in steps.items()}
        self.caller: _Scope | None = None
        self.prefix, self.path, self.nesting = "", KeyPath(), Nesting()
        self.params: str | None = ""  # what the names of the params that it sees begin with
        self.index: Number | None = None
        self.given: dict[str, Number] = {}  # the inputs that the caller supplies, in its own words
        self.defaults: dict[str, Number] = {}
        self._fixed: dict[str, Number] = {}
        self._names = {id(s): name for name, s in self.steps.items() if isinstance(s, Node)}

    def expand(self) -> None:
        readers = self._name_inner_nodes()
        nestings: dict[str, Nesting] = defaultdict(lambda: self.nesting)
        # A node that is written in place is part of each copy, unless something else reads it too.
        for name in TopologicalSorter(readers).static_order():
            if name in readers:
                inside = [(*nestings[r], *self._own_count(r)) for r in readers[name]]
                nestings[name] = reduce(_shared, inside)
        for name in self.steps:
            self._add(name, nestings[name])

    def _node(self, name: str) -> Node | None:
        """Return the node of a step, unless that is an expression or another name for a node."""
        step = self.steps[name]
        return step if isinstance(step, Node) and self._names[id(step)] == name else None

    def _own_count(self, name: str) -> Nesting:
        node = self._node(name)
        return (self.prefix + name,) if node and count_of(node) is not None else ()

    def _name_inner_nodes(self) -> dict[str, set[str]]:
        """Give a step to each node that is written in place, and return the steps that read it."""
        readers: dict[str, set[str]] = {}
        self.flat.spend(len(self._names), 0, self)
        for owner in list(self.steps):
            pending, counts = [owner], Counter[str]()
            while pending:
                outer = pending.pop()
                node = self._node(outer)
                numbers = (
                    [(p, n) for p, _, n in numbers_in(node)] if node else [((), self.steps[outer])]
                )
                for path, number in numbers:
                    self.flat.spend(0, len(parts := list(terms(number))), self)
                    for term in parts:
                        if isinstance(term, Node) and id(term) not in self._names:
                            self.flat.spend(1, 0, self)
                            counts[term.tag] += 1
                            name = self._names[id(term)] = f"{owner}/{term.tag}{counts[term.tag]}"
                            self.steps[name], self.paths[name] = term, self.paths[outer] + path
                            readers[name] = set()
                            pending.append(name)
                        if isinstance(term, Node) and self._names[id(term)] in readers:
                            readers[self._names[id(term)]].add(outer)
        return readers

    def _add(self, name: str, nesting: Nesting) -> None:
        flat, full, path, node = self.flat, self.prefix + name, self.paths[name], self._node(name)
        if not node:
            flat.add(full, self._live(self.steps[name], name, path, nesting), path, nesting)
            return
        step = full
        if (count := count_of(node)) is not None:
            flat.counts[full] = self._checked_fixed(count, COUNTS, (*path, "count"))
            flat.add(full, Name(step := full + EACH), path, nesting)
            flat.add(f"{full}:#index", Index(), path, nesting := (*nesting, full))
        if isinstance(node, ModuleNode):
            flat.add(step, self._use(node, name, nesting), path, nesting)
            return

        def resolved(key: KeyPath, kind: NumberKind, number: Signal) -> Number | None:
            if kind.when is not When.FIXED:
                return self._live(number, name, path + key, nesting)
            return (
                None
                if key == ("count",) and step != full
                else self._checked_fixed(number, kind, path + key)
            )

        flat.add(step, with_numbers(node, resolved), path, nesting)

    def _use(self, node: ModuleNode, name: str, nesting: Nesting) -> Number:
        """Add the steps of a module, and return its output."""
        within, module, params = node.definition
        if not module:
            return 0.0
        full, path = self.prefix + name, self.paths[name]
        given = {key: _paired(value) for key, value in node.given.items() if key != "count"}
        defaults = {key: value for key, value in module.inputs.items() if key not in given}
        paths = {key: (*path, within, "inputs", key) for key in defaults}
        paths |= {key: (*path, within, "nodes", key) for key in module.nodes}
        inner = _Scope(self.flat, {**defaults, **module.nodes}, paths)
        inner.caller, inner.prefix, inner.path = self, f"{full}:", (*path, within)
        inner.nesting, inner.given = nesting, given
        inner.defaults = {key: inner.steps[key] for key in defaults}
        inner.params = None if params is None or self.params is None else self.params + params
        inner.index = Name(f"{full}:#index") if self._own_count(name) else 0.0
        for key, value in given.items():
            resolved = self._live(value, name, (*path, key), nesting)
            self.flat.add(inner.prefix + key, resolved, (*path, key), nesting)
        inner.expand()
        return Name(f"{full}:out")

    def _live(self, number: Number, reader: str, path: KeyPath, nesting: Nesting) -> Number:
        """Return an expression with each name and node in it replaced by what it means."""
        index = Name(f"{nesting[-1]}:#index") if nesting != self.nesting else self.index
        unknown_names = set[str]()

        def meaning(term: Signal) -> Number:
            if not isinstance(term, Name):
                return Name(self.prefix + self._names[id(term)])
            found = self._find(term, reader)
            if term.name == "index" and found is None:
                found = index
            elif term.name == "index" and isinstance(index, Name):
                self.flat.hidden_indices.append(path)
            if found is None:
                unknown_names.add(term.name)
            return 0.0 if found is None else found

        resolved = substituted(number, meaning)
        for name in sorted(unknown_names):
            self.flat.mistakes.add(self._unknown(name), *path)
        return resolved

    def _param(self, name: str) -> str | None:
        is_known = self.params is not None and self.params + name in self.flat.params
        return f"{self.params}{name}" if is_known else None

    def _is_local(self, name: str) -> bool:
        return name in self.steps or name in self.given

    def _find(self, term: Name, reader: str) -> Number | None:
        name, flat = term.name, self.flat
        is_own_default = name == reader and name in self.defaults  # as in `freq = "freq"`
        if self._is_local(name) and not is_own_default:
            return Name(self.prefix + name) if self.prefix else term
        if param := self._param(name):
            return Name(PARAM + param) if self.caller else term
        if name in flat.built_in and self.caller:
            return Name(BUILT_IN + name)
        if name in (BEAT, BAR) or name in flat.built_in:
            return term
        step, _, side = name.rpartition(".")
        if self._is_local(step) and f"|{side}" in SIDES:
            return Name(f"{self.prefix}{step}|{side}")
        return CONSTANTS.get(name)

    def _unknown(self, name: str) -> str:
        if re.fullmatch("[A-G]b?[0-9]", name):
            return f'"{name}" is a note, but this takes a number; hz(3) is 3 semitones above A4'
        own = filter(partial(re.fullmatch, NAME), [*self.steps, *self.given])
        prefix = self.params or ""
        params = [p.removeprefix(prefix) for p in self.flat.params if p.startswith(prefix)]
        cause = unknown(
            "name", name, [*filter(self._param, params), *self.flat.built_in, *own, *CONSTANTS]
        )
        return f"{cause} (only a node with a `count` has an `index`)" if name == "index" else cause

    def _checked_fixed(self, number: Number, kind: NumberKind, path: KeyPath) -> Number | None:
        with self.flat.mistakes.at(*path):
            value = substituted(number, self._fixed_meaning)
            if kind.whole and not isinstance(value, Signal):
                value = round(value)  # as an expression would be
            checked: Number = kind.read(value)
            return checked
        return None

    def _fixed_meaning(self, term: Signal) -> Number:
        """Return what a name means in a key that is read from the params alone."""
        if not isinstance(term, Name):
            raise PresetError("a node cannot go here; use a number, or an expression of params")
        name, param = term.name, self._param(term.name)
        if name in self._fixed:
            return self._fixed[name]
        owner, written = (self.caller, self.given) if name in self.given else (self, self.defaults)
        if (
            owner
            and (value := written.pop(name, None) if owner is self else written[name]) is not None
        ):
            try:  # while a default is out of its table, it cannot lead back to itself
                self._fixed[name] = substituted(_unpaired(value), owner._fixed_meaning)
            finally:
                written[name] = value
            return self._fixed[name]
        if not param and name in CONSTANTS:
            return CONSTANTS[name]
        if name in self.steps or (not param and name in (*self.flat.built_in, "index")):
            raise PresetError(too_early(name))
        if not param:
            raise PresetError(unknown("param", name, self.flat.params))
        return Name(param)


def _shared(one: Nesting, other: Nesting) -> Nesting:
    return tuple(owner for owner in one if owner in other)


def too_early(name: str) -> str:
    return (
        f'this is read before the note starts, so it cannot follow "{name}"; use numbers and params'
    )


def _paired(step: Any) -> Any:
    return Call(PAIR, step) if isinstance(step, tuple) else step


def is_pair(step: Number) -> bool:
    return isinstance(step, Call) and step.function == PAIR


def _unpaired(step: Number) -> Number:
    if is_pair(step):
        raise PresetError("this takes one number, not a [left, right] pair")
    return step
