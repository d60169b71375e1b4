"""This module compiles `for` loops, comprehensions and generator expressions."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from synthaudio.compiler.subset.conversions import as_sequence, tuple_of
from synthaudio.compiler.subset.expressions import UNKNOWN, Expressions
from synthaudio.compiler.subset.typesystem import INT, OutsideSubset, Tuple
from synthaudio.compiler.subset.writer import Value, integer


class Exits(NamedTuple):
    """A loop's exits are the labels to which `continue` and `break` go."""

    again: str
    done: str


class _Iterable(NamedTuple):
    """An iterable writes the code that fetches an item by its number."""

    has: Callable[[str], str]  # the condition that there is an item of that number
    item: Callable[[str], Value]


class Loops(Expressions):
    """This layer of a function's compiler knows how to go through a sequence."""

    @contextmanager
    def each(self, target: ast.expr, iterable: _Iterable) -> Iterator[Exits]:
        """Run the code that is written in this block once for each item."""
        out = self.out
        counter, exits = out.variable(1), Exits(out.new_label(), out.new_label())
        out.store(counter, ["0"])
        out.begin(exits.again)
        (number,) = out.load(counter)
        out.jump_unless(iterable.has(number), exits.done)
        out.store(counter, [out(f"add i64 {number}, 1")])
        self.assign(target, iterable.item(number))
        yield exits
        out.end(f"br label %{exits.again}", exits.done)

    @contextmanager
    def each_of(self, node: ast.expr) -> Iterator[tuple[ast.expr, Exits]]:
        """Loop over a comprehension in a scope of its own, and give its element to compile."""
        if not isinstance(node, ast.GeneratorExp | ast.ListComp) or len(node.generators) > 1:
            raise OutsideSubset("expected a comprehension with one `for`")
        (clause,), variables, names = node.generators, self.variables, self.local_names
        iterable = self.iterable(clause.iter)
        own = {name.id for name in ast.walk(clause.target) if isinstance(name, ast.Name)}
        self.variables = {name: place for name, place in variables.items() if name not in own}
        self.local_names = names | own
        with self.each(clause.target, iterable) as exits:
            for test in clause.ifs:
                self.out.jump_unless(self.condition(test), exits.again)
            yield node.elt, exits
        assigned = {name: place for name, place in self.variables.items() if name not in own}
        self.variables, self.local_names = variables | assigned, names

    def iterable(self, node: ast.expr) -> _Iterable:
        out = self.out
        function = self.known(node.func) if isinstance(node, ast.Call) else UNKNOWN
        arguments, keywords = getattr(node, "args", []), getattr(node, "keywords", [])
        fits = 0 < len(arguments) <= (3 if function is range else 1)
        if function in (range, enumerate, reversed) and (keywords or not fits):
            raise OutsideSubset(f"{function.__name__}() is not in the subset, with these arguments")
        if function is range:
            return self._range(arguments)
        if function is enumerate:
            inner = self.iterable(arguments[0])
            return _Iterable(inner.has, lambda n: tuple_of([integer(n), inner.item(n)]))
        items = as_sequence(out, self.value(arguments[0] if function is reversed else node))
        last = out(f"sub i64 {self.length(items)}, 1")

        def index(number: str) -> str:
            return out(f"sub i64 {last}, {number}") if function is reversed else number

        def item(number: str) -> Value:
            if isinstance(items.type, Tuple):
                return self.tuple_item(items, index(number))
            return self.read(self.list_item(items, index(number)))

        # As in Python, the length is read on each turn, since the loop may change it.
        return _Iterable(lambda n: out.compare("ult", index(n), self.length(items)), item)

    def _range(self, arguments: list[ast.expr]) -> _Iterable:
        out, bounds = self.out, [self.value_as(argument, INT) for argument in arguments]
        start = bounds[0] if len(bounds) > 1 else integer(0)
        stop, step = bounds[min(len(bounds), 2) - 1], bounds[2] if len(bounds) > 2 else integer(1)

        def item(number: str) -> Value:
            return integer(out(f"add i64 {start.word}, {out(f'mul i64 {number}, {step.word}')}"))

        if step.word in ("1", "-1"):  # the items meet the stop before they can wrap around
            test = "slt" if step.word == "1" else "sgt"
            return _Iterable(lambda n: out.compare(test, item(n).word, stop.word), item)
        out.require(out.compare("ne", step.word, "0"), "the step of a range is 0")
        rises = out.compare("sgt", step.word, "0")
        backwards = stop.word, start.word, out(f"sub i64 0, {step.word}")
        low, high, stride = out.select(rises, (start.word, stop.word, step.word), backwards)
        span = out(f"sub i64 {out(f'sub i64 {high}, {low}')}, 1")  # without a sign, it always fits
        steps = out(f"add i64 {out(f'udiv i64 {span}, {stride}')}, 1")
        (count,) = out.select(out.compare("slt", low, high), [steps], ["0"])
        return _Iterable(lambda number: out.compare("ult", number, count), item)
