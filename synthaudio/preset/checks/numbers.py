"""These checks cover a whole preset's params and expressions. An unreadable value is `None`."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any

from synthaudio.dsp.effects.bus_graph import bus_graph, is_graph
from synthaudio.dsp.graph.expansion import too_early
from synthaudio.dsp.graph.expression import NAME
from synthaudio.dsp.graph.functions import CONSTANTS
from synthaudio.dsp.graph.modules import Definition, Module, ModuleNode
from synthaudio.dsp.graph.node import Node, NumberKind, When
from synthaudio.dsp.graph.signal import Signal, names_in, terms
from synthaudio.dsp.graph.wiring import Graph
from synthaudio.preset.contents import Contents
from synthaudio.preset.instrument import NOTE_NAMES, Instrument
from synthaudio.preset.params import Param, find_param
from synthaudio.schema.errors import KeyPath, Mistakes, PresetError, Within, unknown


def _check_fixed(
    kind: NumberKind, value: Signal, params: Mapping[str, Any], hidden: Collection[str]
) -> None:
    """Check a number that is read from the params alone, and so cannot see the `hidden` names."""
    if any(isinstance(term, Node) for term in terms(value)):
        raise PresetError("a node cannot go here; use a number, or an expression of params")
    names = sorted(name for name in names_in(value) if name in params or name not in CONSTANTS)
    for name in names:
        if name in hidden:
            raise PresetError(too_early(name))
        if name not in params:
            raise PresetError(unknown("param", name, params))
    if all(params[name] is not None for name in names):
        kind.resolve(value, params)


def check_numbers(preset: Contents, mistakes: Mistakes) -> None:
    checker = _Checker(preset, mistakes)
    for name, instrument in preset.instruments.items():
        if instrument.nodes is not None:
            checker.instrument(("instruments", name), instrument)
    whole = {(*path, "effects", index) for path, index in checker.effects()}
    for path, kind, value in preset.leaves():
        is_done = path[0] == "modules" or path[:3] in whole or path[:4] in whole
        if isinstance(kind, NumberKind) and isinstance(value, Signal) and not is_done:
            checker.number(path, kind, value)
    # A mistake in a module that is used has been found by now, with both its places.
    for name, module in () if mistakes else preset.modules.items():
        if module:
            checker.module(name, module)
    for name, param in preset.params.items():
        with mistakes.at("params", name):
            _check_param(preset, name, param)


def _check_param(preset: Contents, name: str, param: Param) -> None:
    owner, _, last = name.rpartition(".")
    if not owner:
        if not re.fullmatch(NAME, name):
            raise PresetError("a param's name is letters, digits and _, for use in expressions")
    elif name in preset.knobs or any(name.startswith(f"{alias}.") for alias in preset.use):
        find_param(preset.knobs, name).replace(**param.given)
    else:
        cause = unknown("key", last, Param.fields)
        raise PresetError(f'{cause} (or is "{owner}" a preset that is missing from `use`?)')


class _Checker:
    """A checker adds the mistakes in a preset's graphs and expressions to one list."""

    def __init__(self, preset: Contents, mistakes: Mistakes) -> None:
        self.preset, self.mistakes = preset, mistakes
        self.params = {name: param.default for name, param in preset.knobs.items()}

    def instrument(self, path: KeyPath, instrument: Instrument) -> None:
        with self.mistakes.at(*path):
            instrument.check()  # it was skipped if one of its keys was wrong
        self._graph(path, partial(instrument.graph, self.params))

    def module(self, name: str, module: Module) -> None:
        node = ModuleNode(Definition(Within(name), module))
        self._graph((), partial(Graph, {name: node}, {name: ()}, self.params, NOTE_NAMES))

    def effects(self) -> Iterator[tuple[KeyPath, int]]:
        """Check the effects that are graphs, and yield where each is."""
        for path, bus in self.preset.buses().items():
            for index, effect in enumerate(bus.effects):
                if is_graph(effect):
                    self._graph(path, partial(bus_graph, {index: effect}, self.params))
                    yield path, index

    def number(self, path: KeyPath, kind: NumberKind, value: Signal) -> None:
        owner = self.preset.instruments[str(path[1])] if path[0] == "instruments" else None
        if kind.when is When.FIXED:
            with self.mistakes.at(*path):
                _check_fixed(kind, value, self.params, self._hidden(owner) if owner else ())
        elif not owner or path[2] == "effects":  # the rest are in the instrument's graph
            self._graph(path, partial(Graph, {"#": value}, {"#": ()}, self.params, mono=["#"]))

    def _hidden(self, instrument: Instrument) -> set[str]:
        return {*(instrument.nodes or ()), *(n for n in NOTE_NAMES if n not in self.params)}

    def _graph(self, path: KeyPath, make: Callable[[], Graph]) -> None:
        try:
            graph = make()
        except PresetError as error:
            self.mistakes.add_error(error, *path)
            graph = error.salvaged
        for inner, node in graph.nodes():
            for key, kind, value in node.leaves((*path, *inner)):
                if isinstance(kind, NumberKind) and kind.when is When.FIXED:
                    with self.mistakes.at(*key):
                        _check_fixed(kind, value, self.params, ())
        if None not in self.params.values():
            with self.mistakes.at(*path):
                graph.copies(self.params)
