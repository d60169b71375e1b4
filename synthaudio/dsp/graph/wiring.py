"""A graph's steps are checked here, and sorted into the order in which they run."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from synthaudio.dsp.graph.copies import MAX_COUNT, Copies, outwards
from synthaudio.dsp.graph.expansion import BUILT_IN, PARAM, SIDES, Expansion
from synthaudio.dsp.graph.node import (
    COUNTS,
    Node,
    NumberKind,
    Processor,
    When,
    is_triggered,
    numbers_in,
)
from synthaudio.dsp.graph.signal import Name, Number, terms
from synthaudio.dsp.graph.stereo import split_sides
from synthaudio.schema.errors import KeyPath, LimitError, Mistakes, at_key, cycle

MAX_COPIED_STEPS = 50_000
_LIVE = NumberKind(When.LIVE)


class Graph:
    """A graph holds nodes and expressions by name. `expansion.py` says how they get their names.

    The steps named in `read_once` may not move, and those in `mono` may not be stereo.
    """

    def __init__(
        self,
        steps: Mapping[str, Any],
        paths: Mapping[str, KeyPath],
        params: Collection[str] = (),
        built_in: Collection[str] = (),
        read_once: Collection[str] = (),
        mono: Collection[str] = (),
    ) -> None:
        flat = Expansion(steps, paths, params, built_in)
        split_sides(flat, mono)
        self.steps, self.paths, self.hidden_indices = flat.steps, flat.paths, flat.hidden_indices
        self._nesting, self._counts, mistakes = flat.nesting, flat.counts, flat.mistakes
        self._read: dict[str, list[tuple[KeyPath, NumberKind, Number]]] = {}
        for path, node in self.nodes():
            if isinstance(node, Processor) and node.input is None:
                mistakes.add('"input" is missing: name the signal to work on', *path)
        early = {name: self._needs(name, late=False) for name in self.steps}
        try:
            self.order = list(TopologicalSorter(early).static_order())
        except CycleError as error:
            loop = error.args[1]
            if len(loop) == 2 and loop[0] in (*params, *built_in):
                hint = f'this name hides the "{loop[0]}" that it reads, so choose another'
            else:
                hint = "feedback must pass through a delay's input"
            named = [name.replace("|", ".") for name in loop if ":#" not in name]
            mistakes.add(f"{cycle(named)}; {hint}", *self.paths[loop[0]])
        else:
            self._check_read_once(read_once, mistakes)
        Mistakes(dict.fromkeys(mistakes)).raise_if_any(salvaged=self)

    def numbers(self, name: str) -> list[tuple[KeyPath, NumberKind, Number]]:
        """Return each number that a step reads as it runs, with its key within the step."""
        step = self.steps[name]
        if not isinstance(step, Node):
            return [((), _LIVE, step)]
        if name not in self._read:
            self._read[name] = list(numbers_in(step))
        return self._read[name]

    def nodes(self) -> Iterator[tuple[KeyPath, Node]]:
        """Yield each node with its key. One that is stereo comes once."""
        for name, step in self.steps.items():
            if isinstance(step, Node) and not name.endswith(SIDES[1]):
                yield self.paths[name], step

    def sides(self, name: str) -> list[str]:
        """Return the steps that a written one has become: itself, or its left and right."""
        return [name] if name in self.steps else [name + side for side in SIDES]

    def copies(self, params: Mapping[str, float]) -> dict[str, Copies | None]:
        """Return the copies that each step lies within. Raises if there are too many."""
        made: dict[tuple[str, ...], Copies | None] = {(): None}
        total = 0
        for name in self.steps:
            nesting = self._nesting[name]
            for end, owner in enumerate(nesting, 1):
                if nesting[:end] not in made:
                    with at_key(*self.paths[owner], "count"):
                        number = COUNTS.resolve(self._counts[owner] or 1, params)
                    made[nesting[:end]] = Copies(owner, number, made[nesting[: end - 1]])
            total += (number := math.prod(each.number for each in outwards(made[nesting])))
            if nesting and (number > MAX_COUNT or total > MAX_COPIED_STEPS):
                cause = (
                    f"a graph may have {MAX_COPIED_STEPS:,} nodes and expressions with all copies"
                )
                if number > MAX_COUNT:
                    cause = f"with the counts around it, this makes {number:,} copies"
                    cause += f"; the limit is {MAX_COUNT:,}"
                raise LimitError(cause).under(*self.paths[nesting[-1]], "count")
        return {name: made[self._nesting[name]] for name in self.steps}

    def most_copied(self, params: Mapping[str, float]) -> KeyPath:
        """Return the key of the largest `count`, which is the likeliest to want too much memory."""
        found = filter(None, self.copies(params).values())
        largest = max(found, key=lambda copies: copies.number, default=None)
        return (*self.paths[largest.name], "count") if largest else ()

    def is_sum(self, name: str) -> bool:
        """Tell whether a step adds up the copies of the one that it names."""
        return name.partition("|")[0] in self._counts

    @staticmethod
    def references(number: Number) -> Iterator[str]:
        """Yield the names, inside the graph or not, that a number reads directly."""
        return (term.name for term in terms(number) if isinstance(term, Name))

    def outside_names(self) -> set[str]:
        """Return the params and built-in names that its steps read as they run."""
        numbers = (number for step in self.steps for _, _, number in self.numbers(step))
        names = {name for number in numbers for name in self.references(number)}
        return {name.removeprefix(PARAM) for name in names - self.steps.keys()}

    def _needs(self, name: str, late: bool) -> list[str]:
        skipped = () if late else getattr(self.steps[name], "late", ())
        return [
            reference
            for path, _, number in self.numbers(name)
            if not (path and path[0] in skipped)
            for reference in self.references(number)
            if reference in self.steps
        ]

    def _check_read_once(self, read_once: Collection[str], mistakes: Mistakes) -> None:
        moving, gated = self.depending_on(()), self.following_gate()
        for name, step in self.steps.items():
            for path, kind, number in self.numbers(name):
                references = set(self.references(number))
                is_read_again = is_triggered(step) and references.isdisjoint(gated)
                if (kind.when is When.ONCE and not is_read_again) or name in read_once:
                    for reference in sorted(moving & references):
                        written = reference.rpartition(":")[2].replace("|", ".")
                        mistakes.add(
                            f'this is read once, as the note starts, but "{written}" keeps'
                            " moving; use numbers, params, the note's values or a random node",
                            *self.paths[name],
                            *path,
                        )

    def depending_on(self, outside: Iterable[str], nodes_move: bool = True) -> set[str]:
        """Return these outside names, and the steps that depend on them or on a changing node."""
        found = {mark + name for name in outside for mark in ("", PARAM, BUILT_IN)}
        found -= self.steps.keys()
        for name in self.order:
            step = self.steps[name]
            if isinstance(step, Node):
                follows = nodes_move and (not step.steady or is_triggered(step))
            else:
                follows = not found.isdisjoint(self.references(step))
            if follows:
                found.add(name)
        return found

    def following_gate(self) -> set[str]:
        """Return `gate`, and the expressions that depend on it."""
        return self.depending_on(["gate"], nodes_move=False)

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
