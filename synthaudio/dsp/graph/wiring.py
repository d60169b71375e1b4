"""Named nodes and expressions are checked here, and sorted into the order in which they run."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from synthaudio.dsp.graph.expression import NAME
from synthaudio.dsp.graph.functions import CONSTANTS
from synthaudio.dsp.graph.musical import BAR, BEAT
from synthaudio.dsp.graph.node import Node, NumberKind, Processor, When
from synthaudio.dsp.graph.signal import Name, Number, names_in, terms
from synthaudio.schema.errors import KeyPath, LimitError, Mistakes, cycle, unknown
from synthaudio.schema.limits import TERMS

MAX_NODES = 1000
MAX_TERMS = 10_000  # the time to compile grows with these
_NAME = re.compile(NAME)


def _unknown_name(name: str, known: list[str]) -> str:
    if re.fullmatch("[A-G]b?[0-9]", name):
        return f'"{name}" is a note, but this takes a number; hz(3) is 3 semitones above A4'
    return unknown("name", name, known)


class Graph:
    """A graph holds its steps by name. A node written inside a step is named after that step."""

    def __init__(
        self,
        steps: Mapping[str, Number],
        outside: Collection[str],
        paths: Mapping[str, KeyPath],
        read_once: Collection[str] = (),
    ) -> None:
        self.steps, self.paths = dict(steps), dict(paths)
        self._names = {id(s): name for name, s in self.steps.items() if isinstance(s, Node)}
        self._read: dict[str, list[tuple[KeyPath, When, Number]]] = {}
        self._name_inner_nodes()
        self._check_size()
        mistakes = Mistakes()
        for name in self.steps:
            self._check_names(name, outside, mistakes)
        early = {name: self._needs(name, late=False) for name in self.steps}
        try:
            self.order = list(TopologicalSorter(early).static_order())
        except CycleError as error:
            loop = error.args[1]
            if len(loop) == 2 and loop[0] in outside:
                hint = f'this name hides the "{loop[0]}" that it reads, so choose another'
            else:
                hint = "feedback must pass through a delay's input"
            mistakes.add(f"{cycle(loop)}; {hint}", *self.paths[loop[0]])
        else:
            self._check_read_once(read_once, mistakes)
        mistakes.raise_if_any(salvaged=self)

    def numbers(self, name: str) -> list[tuple[KeyPath, When, Number]]:
        """Return each number that a step reads as it runs, with its key within the step."""
        step = self.steps[name]
        if not (isinstance(step, Node) and self.is_node(name)):
            return [((), When.LIVE, step)]
        if name not in self._read:
            self._read[name] = [
                (path, kind.when, value)
                for path, kind, value in step.leaves()
                if isinstance(kind, NumberKind) and kind.when is not When.FIXED
            ]
        return self._read[name]

    def nodes(self) -> Iterator[tuple[KeyPath, Node]]:
        for name, step in self.steps.items():
            if isinstance(step, Node) and self.is_node(name):
                yield self.paths[name], step

    def is_node(self, name: str) -> bool:
        """Tell whether a step is a node, rather than an expression or an alias of a node."""
        return self._names.get(id(self.steps[name])) == name

    def _name_inner_nodes(self) -> None:
        for owner in list(self.steps):
            pending, counts = [owner], Counter[str]()
            while pending and len(self._names) <= MAX_NODES:
                outer = pending.pop()
                for path, _, number in self.numbers(outer):
                    for term in terms(number):
                        if isinstance(term, Node) and id(term) not in self._names:
                            counts[term.tag] += 1
                            name = self._names[id(term)] = f"{owner}/{term.tag}{counts[term.tag]}"
                            self.steps[name], self.paths[name] = term, self.paths[outer] + path
                            pending.append(name)

    def references(self, number: Number) -> Iterator[str]:
        """Yield the names, inside the graph or not, that a number reads directly."""
        for term in terms(number):
            if isinstance(term, Name | Node):
                yield self.name_of(term)

    def outside_names(self) -> set[str]:
        """Return the names from outside the graph that its steps read as they run."""
        numbers = (number for step in self.steps for _, _, number in self.numbers(step))
        return {name for number in numbers for name in self.references(number)} - self.steps.keys()

    def name_of(self, term: Name | Node) -> str:
        return term.name if isinstance(term, Name) else self._names[id(term)]

    def _needs(self, name: str, late: bool) -> list[str]:
        skipped = () if late or not self.is_node(name) else getattr(self.steps[name], "late", ())
        return [
            reference
            for path, _, number in self.numbers(name)
            if not (path and path[0] in skipped)
            for reference in self.references(number)
            if reference in self.steps
        ]

    def _check_size(self) -> None:
        if len(self._names) > MAX_NODES:
            raise LimitError(f"a graph may have {MAX_NODES:,} nodes")
        size = 0
        for name in self.steps:
            size += sum(1 for _, _, number in self.numbers(name) for _ in terms(number))
            if size > MAX_TERMS:
                raise LimitError(f"a graph may have {MAX_TERMS:,} numbers, names and operations")
        TERMS.spend(size)

    def _check_names(self, name: str, outside: Collection[str], mistakes: Mistakes) -> None:
        step = self.steps[name]
        if isinstance(step, Processor) and step.input is None:
            mistakes.add('"input" is missing: name the signal to work on', *self.paths[name])
        for path, _, number in self.numbers(name):
            for read in sorted(names_in(number)):
                if not any(
                    read in names for names in (self.steps, outside, CONSTANTS, (BEAT, BAR))
                ):
                    known = [*outside, *filter(_NAME.fullmatch, self.steps), *CONSTANTS]
                    mistakes.add(_unknown_name(read, known), *self.paths[name], *path)

    def _check_read_once(self, read_once: Collection[str], mistakes: Mistakes) -> None:
        moving = self.depending_on(())
        for name in self.steps:
            for path, when, number in self.numbers(name):
                if when is When.ONCE or name in read_once:
                    for reference in sorted(moving.intersection(self.references(number))):
                        mistakes.add(
                            f'this is read once, as the note starts, but "{reference}" keeps'
                            " moving; use numbers, params, the note's values or a random node",
                            *self.paths[name],
                            *path,
                        )

    def depending_on(self, outside: Iterable[str]) -> set[str]:
        """Return these outside names, and the steps that depend on them or on a changing node."""
        found = {name for name in outside if name not in self.steps}
        for name in self.order:
            step = self.steps[name]
            if isinstance(step, Node) and self.is_node(name):
                follows = not step.steady
            else:
                follows = not found.isdisjoint(self.references(step))
            if follows:
                found.add(name)
        return found

    def inputs_reading(self, name: str, sources: set[str]) -> set[KeyPath]:
        """Return the keys of a node's inputs that read any of the names in `sources`."""
        numbers = self.numbers(name)
        return {
            path for path, _, number in numbers if sources.intersection(self.references(number))
        }

    def reachable(self, roots: Iterable[str]) -> set[str]:
        found, pending = set(), list(roots)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending.extend(self._needs(name, late=True))
        return found
