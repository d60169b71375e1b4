"""These checks cover a whole preset's params and expressions. An unreadable value is `None`."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from synthaudio.dsp.graph.expression import NAME
from synthaudio.dsp.graph.functions import CONSTANTS
from synthaudio.dsp.graph.node import Node, NumberKind, When
from synthaudio.dsp.graph.signal import Signal, names_in, terms
from synthaudio.dsp.graph.wiring import Graph
from synthaudio.preset.contents import Contents
from synthaudio.preset.instrument import NOTE_NAMES, Instrument
from synthaudio.preset.params import Param, find_param
from synthaudio.schema.errors import KeyPath, Mistakes, PresetError, unknown


def _check_fixed(
    kind: NumberKind, value: Signal, params: Mapping[str, Any], hidden: Collection[str]
) -> None:
    """Check a number that is read from the params alone, and so cannot see the `hidden` names."""
    if any(isinstance(term, Node) for term in terms(value)):
        raise PresetError("a node cannot go here; use a number, or an expression of params")
    names = sorted(name for name in names_in(value) if name in params or name not in CONSTANTS)
    for name in names:
        if name in hidden:
            raise PresetError(
                f'this is read before the note starts, so it cannot follow "{name}";'
                " use numbers and params"
            )
        if name not in params:
            raise PresetError(unknown("param", name, params))
    if all(params[name] is not None for name in names):
        kind.resolve(value, params)


def check_numbers(preset: Contents, mistakes: Mistakes) -> None:
    checker = _Checker(preset, mistakes)
    for name, instrument in preset.instruments.items():
        if instrument.nodes is not None:
            checker.instrument(("instruments", name), instrument)
    for path, kind, value in preset.leaves():
        if isinstance(kind, NumberKind) and isinstance(value, Signal):
            checker.number(path, kind, value)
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
    def __init__(self, preset: Contents, mistakes: Mistakes) -> None:
        self.preset, self.mistakes = preset, mistakes
        self.params = {name: param.default for name, param in preset.knobs.items()}

    def instrument(self, path: KeyPath, instrument: Instrument) -> None:
        with self.mistakes.at(*path):
            instrument.check()  # it was skipped if one of its keys was wrong
        try:
            graph = instrument.graph(self.params)
        except PresetError as error:
            self.mistakes.add_error(error, *path)
            graph = error.salvaged
        self._nodes(path, graph, self._hidden(instrument))

    def number(self, path: KeyPath, kind: NumberKind, value: Signal) -> None:
        owner = self.preset.instruments[str(path[1])] if path[0] == "instruments" else None
        if kind.when is When.FIXED:
            self._fixed(path, kind, value, self._hidden(owner) if owner else ())
        elif not owner or path[2] == "effects":  # the rest are in the instrument's graph
            try:
                graph = Graph({"#": value}, self.params, {"#": ()})
            except PresetError as error:
                self.mistakes.add_error(error, *path)
                graph = error.salvaged
            self._nodes(path, graph, ())

    def _hidden(self, instrument: Instrument) -> set[str]:
        return {*(instrument.nodes or ()), *(n for n in NOTE_NAMES if n not in self.params)}

    def _nodes(self, path: KeyPath, graph: Graph, hidden: Collection[str]) -> None:
        for inner, node in graph.nodes():
            for key, kind, value in node.leaves((*path, *inner)):
                if (
                    isinstance(value, Signal)
                    and isinstance(kind, NumberKind)
                    and kind.when is When.FIXED
                ):
                    self._fixed(key, kind, value, hidden)

    def _fixed(
        self, path: KeyPath, kind: NumberKind, value: Signal, hidden: Collection[str]
    ) -> None:
        with self.mistakes.at(*path):
            _check_fixed(kind, value, self.params, hidden)
