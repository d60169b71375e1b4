"""This module compiles expressions, apart from calls."""

import ast
import builtins
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from synthaudio.compiler.subset import arithmetic, arrays, facts, support
from synthaudio.compiler.subset.arrays import Formula
from synthaudio.compiler.subset.comparisons import compare, same_item
from synthaudio.compiler.subset.conversions import (
    as_sequence,
    common_type,
    constant,
    convert,
    dispatch,
    first_of,
    items_of,
    list_length,
    truth,
    tuple_of,
    without_none,
)
from synthaudio.compiler.subset.typesystem import (
    ATOMIC,
    BOOL,
    INT,
    REGION,
    Array,
    List,
    Object,
    OutsideSubset,
    Tuple,
    Type,
    Union,
    refuse_special,
)
from synthaudio.compiler.subset.writer import Value, Writer, integer

UNKNOWN: Any = object()  # in place of a constant, for what is known only as the code runs
_FOLDED: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.BitOr: operator.or_,
}


class Place(NamedTuple):
    """A place is where a value is kept: a variable, a field or an item of a list."""

    type: Type
    pointers: list[str]
    is_variable: bool = False  # and so may be read before it is assigned
    field: tuple[Type, str] | None = None  # its owner's type and its name, if it is one


class Expressions:
    """This layer of a function's compiler knows names, operators and indexing.

    Expressions can hold calls and assignments, so it declares four methods of the later layers.
    """

    out: Writer
    globals: dict[str, Any]
    local_names: set[str]
    variables: dict[str, Place]
    line: int

    def call(self, node: ast.Call, wanted: Type | None) -> Value:
        raise NotImplementedError

    def invoke(self, function: Any, *arguments: Value) -> Value:
        raise NotImplementedError

    def assign(self, target: ast.expr, value: Value) -> None:
        raise NotImplementedError

    def new_list(self, node: ast.List | ast.ListComp, wanted: Type | None) -> Value:
        raise NotImplementedError

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """Make this node's line the current one. An error leaves it so, for its message."""
        outer, self.line = self.line, node.lineno
        yield
        self.line = outer

    def known(self, node: ast.expr) -> Any:
        """Return the Python object that an expression of constants and globals stands for."""
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name) if name not in self.local_names:
                if name not in self.globals and not hasattr(builtins, name):
                    raise OutsideSubset(f'"{name}" is not defined')
                return self.globals.get(name, getattr(builtins, name, None))
            case ast.Attribute(owner, name):
                if isinstance(o := self.known(owner), type | ModuleType):
                    return getattr(o, name)
            case ast.UnaryOp(ast.USub(), operand) if (a := self.known(operand)) is not UNKNOWN:
                return -a
            case ast.BinOp(left, op, right) if type(op) in _FOLDED:
                b = self.known(right)
                if b is not UNKNOWN and (a := self.known(left)) is not UNKNOWN:
                    return _FOLDED[type(op)](a, b)
            case ast.Subscript(owner, argument) if isinstance(o := self.known(owner), type):
                parts = argument.elts if isinstance(argument, ast.Tuple) else [argument]
                return o[tuple(map(self.known, parts))]  # type: ignore[index]
        return UNKNOWN

    def value(self, node: ast.expr, wanted: Type | None = None) -> Value:
        """Compile an expression. `wanted` only tells an empty list what it is to hold."""
        with self.at(node):
            result = self.formula(node, wanted)
            if isinstance(result, Formula):
                raise OutsideSubset("arithmetic on arrays must be assigned to a slice")
        return result

    def value_as(self, node: ast.expr, kind: Type) -> Value:
        with self.at(node):
            return convert(self.out, self.value(node, kind), kind)

    def condition(self, node: ast.expr) -> str:
        out = self.out
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return out.negated(self.condition(node.operand))
        if not isinstance(node, ast.BoolOp):
            return truth(out, self.value(node))
        tests = [lambda part=part: self.condition(part) for part in node.values]
        return self.short_circuit(tests, stops_at=isinstance(node.op, ast.Or))

    def short_circuit(self, tests: list[Any], stops_at: bool) -> str:
        """Try conditions in turn until one gives `stops_at`, and return the last that was tried."""
        out, done = self.out, self.out.new_label()
        result = out.variable(1)
        out.store(result, [str(int(stops_at))])
        for test in tests:
            outcome = test()
            out.jump_unless(out.negated(outcome) if stops_at else outcome, done)
        out.store(result, [str(int(not stops_at))])
        out.begin(done)
        return truth(out, Value(BOOL, out.load(result)))

    def formula(self, node: ast.expr, wanted: Type | None = None) -> Formula | Value:
        """Compile an expression, which may be arithmetic on arrays."""
        out = self.out
        if (known := self.known(node)) is not UNKNOWN:
            return constant(out, known)
        match node:
            case ast.Name(name):
                if name == "_":
                    raise OutsideSubset('"_" cannot be read')
                if name not in self.variables:
                    raise OutsideSubset(f'"{name}" is read before it is assigned')
                if (place := self.variables[name]).is_variable:
                    out.require_marked(place.pointers[0], f'"{name}" has not been assigned')
                return self.read(place)
            case ast.Attribute(owner, name):
                return self.attribute(self.value(owner), name)
            case ast.Subscript(owner, index):
                return self._item(without_none(out, self.value(owner)), index)
            case ast.Call():
                return self.call(node, wanted)
            case ast.Tuple(items):
                kinds = [*getattr(wanted, "items", ()), *[None] * len(items)]
                return tuple_of([self.value(*pair) for pair in zip(items, kinds, strict=False)])
            case ast.List() | ast.ListComp():
                return self.new_list(node, wanted)
            case ast.BinOp():
                return self._binary(node)
            case ast.UnaryOp(ast.USub(), operand):
                return arithmetic.negative(out, self.value(operand))
            case ast.UnaryOp(ast.Invert(), operand):
                return arithmetic.binary(out, ast.BitXor, self.value(operand), integer(-1))
            case ast.UnaryOp(ast.Not()):
                return out.boolean(self.condition(node))
            case ast.BoolOp(op, parts):
                return self._either(isinstance(op, ast.Or), parts)
            case ast.Compare():
                return out.boolean(self._comparison(node))
            case ast.IfExp(test, yes, no):
                sides = [lambda side=side: self.value(side, wanted) for side in (yes, no)]
                return first_of(out, [(lambda: self.condition(test), side) for side in sides])
            case ast.NamedExpr(target, given):
                self.assign(target, result := self.value(given))
                return result
        raise OutsideSubset(f"`{ast.unparse(node)}` is not in the subset")

    def _either(self, is_or: bool, parts: list[ast.expr]) -> Value:
        """Compile `a or b` or `a and b`, whose value is that of one of its sides."""
        out, first = self.out, self.value(parts[0])
        if len(parts) == 1:
            return first
        decides = truth(out, first) if is_or else out.negated(truth(out, first))
        kept = (lambda: without_none(out, first)) if is_or else (lambda: first)
        rest = lambda: self._either(is_or, parts[1:])  # noqa: E731
        return first_of(out, [(lambda: decides, kept), (lambda: "true", rest)])

    def _binary(self, node: ast.BinOp) -> Formula | Value:
        op, left = type(node.op), node.left
        match left:
            case ast.BinOp(x, ast.Mult(), y) if op in (ast.FloorDiv, ast.RShift):
                return arithmetic.scaled(self.out, op, *map(self.value, (x, y, node.right)))
        a, b = self.formula(left), self.formula(node.right)
        if isinstance(a, Formula) or isinstance(b, Formula):
            return Formula(op, a, b)
        if isinstance(a.type, Array) or isinstance(b.type, Array):
            return Formula(op, a, b)
        return arithmetic.binary(self.out, op, a, b)

    def _comparison(self, node: ast.Compare) -> str:
        operands = [self.value(node.left)]

        def link(op: ast.cmpop, right: ast.expr) -> str:
            out, left = self.out, operands[-1]
            is_search = isinstance(op, ast.In | ast.NotIn) and len(node.ops) == 1
            if is_search and isinstance(right, ast.Tuple):
                tests = [partial(same_item, out, left, self.value(item)) for item in right.elts]
                found = self.short_circuit(tests, stops_at=True)
                return found if isinstance(op, ast.In) else out.negated(found)
            operands.append(other := self.value(right))
            return compare(out, type(op), left, other)

        links = zip(node.ops, node.comparators, strict=True)
        tests = [lambda pair=pair: link(*pair) for pair in links]
        return tests[0]() if len(tests) == 1 else self.short_circuit(tests, stops_at=False)

    def read(self, place: Place) -> Value:
        if place.type == ATOMIC:
            return integer(self.out(f"load atomic i64, ptr {place.pointers[0]} acquire, align 8"))
        value = Value(place.type, self.out.load(place.pointers))
        return facts.recall(self.out, *place.field, value) if place.field else value

    def write(self, place: Place, value: Value) -> None:
        words = convert(self.out, value, place.type).words
        if place.type == ATOMIC:
            self.out.write(f"store atomic i64 {words[0]}, ptr {place.pointers[0]} release, align 8")
        elif place.field:
            self.out.keep(facts.field_of(*place.field), place.pointers, words)
        else:
            self.out.store(place.pointers, words)
        if place.field:
            facts.note(self.out, *place.field, Value(place.type, words))
        if place.is_variable:
            self.out.mark(place.pointers[0])

    def attribute(self, owner: Value, name: str) -> Value:
        kind = owner.type
        if isinstance(kind, Union):
            members = members_with(kind, name)
            return dispatch(self.out, owner, members, lambda one: self.attribute(one, name))
        if isinstance(kind, Tuple) and name in kind.names:
            return facts.recall(self.out, kind, name, items_of(owner)[kind.names.index(name)])
        if isinstance(getter := getattr(getattr(kind, "cls", None), name, None), property):
            return self.invoke(getter.fget, owner)
        value = self.read(self.field(owner, name))
        if isinstance(value.type, Object | List) and not _is_set_at_first(kind, name):
            self.out.require(self.out.compare("ne", value.word, "0"), f'"{name}" has not been set')
        return value

    def field(self, owner: Value, name: str) -> Place:
        owner = without_none(self.out, owner)
        if not isinstance(owner.type, Object) or name not in owner.type.fields:
            raise OutsideSubset(f'{owner.type} declares no field "{name}"')
        refuse_special(owner.type, "__getattribute__")
        first, kind = owner.type.fields[name]
        pointers = self.out.pointers(owner.word, first, kind.size)
        return Place(kind, pointers, field=(owner.type, name))

    def length(self, sequence: Value) -> str:
        sequence = as_sequence(self.out, sequence)
        if isinstance(sequence.type, Array):
            return sequence.words[1]
        if isinstance(sequence.type, Tuple):
            return str(len(sequence.type.items))
        if not isinstance(sequence.type, List):
            raise OutsideSubset(f"{sequence.type} has no length")
        return list_length(self.out, sequence)

    def checked_index(self, sequence: Value, index: ast.expr) -> str:
        return self.within(sequence, self.value_as(index, INT).word)

    def within(self, sequence: Value, word: str) -> str:
        """Check an index. A constant may count from the end, but a negative variable faults."""
        out, length = self.out, self.length(sequence)
        if word.startswith("-"):
            word = out(f"add i64 {length}, {word}")
        out.require(out.compare("ult", word, length), "the index is out of range")
        return word

    def list_item(self, items: Value, index: str) -> Place:
        if not isinstance(items.type, List):
            raise OutsideSubset(f"expected a list, not {items.type}; read an array with .item()")
        out, kind = self.out, items.type.item
        (first,) = out.load(out.pointers(items.word, support.LIST_ITEMS, 1))
        address = out(f"add i64 {first}, {out(f'mul i64 {index}, {8 * kind.size}')}")
        return Place(kind, out.pointers(address, 0, kind.size))

    def tuple_item(self, items: Value, index: str) -> Value:
        if not (options := items_of(items)):
            raise OutsideSubset("the tuple is empty")
        kind = common_type([option.type for option in options])
        result, *others = (convert(self.out, option, kind) for option in options)
        for number, other in enumerate(others, 1):
            chosen = self.out.compare("eq", index, str(number))
            result = Value(result.type, self.out.select(chosen, other.words, result.words))
        return result

    def _item(self, sequence: Value, index: ast.expr) -> Value:
        if isinstance(index, ast.Slice):
            return self.slice(sequence, index)
        if not isinstance(sequence.type, Tuple):
            return self.read(self.list_item(sequence, self.checked_index(sequence, index)))
        if (number := self.known(index)) is not UNKNOWN:
            items = items_of(sequence)
            if not isinstance(number, int) or not -len(items) <= number < len(items):
                raise OutsideSubset(f"{sequence.type} has no item {number!r}")
            return items[number]
        return self.tuple_item(sequence, self.checked_index(sequence, index))

    def slice(self, array: Value, bounds: ast.Slice) -> Value:
        if bounds.step or not isinstance(array.type, Array):
            raise OutsideSubset("only an array can be sliced, and without a step")
        start = self.value_as(bounds.lower, INT).word if bounds.lower else "0"
        stop = self.value_as(bounds.upper, INT).word if bounds.upper else array.words[1]
        return arrays.sliced(self.out, array, start, stop)


def _is_set_at_first(owner: Any, name: str) -> bool:
    """Tell whether `__init__` mentions a field. Checking every read would swell the code."""
    return name in getattr(getattr(owner.cls.__init__, "__code__", None), "co_names", ())


def members_with(kind: Union, name: str) -> list[Type]:
    """Return the members of a union that have an attribute of that name."""
    members = [
        member
        for member in kind.members
        if name in getattr(member, "fields", ())
        or hasattr(getattr(member, "cls", None), name)
        or isinstance(member, List)
        or member == REGION
    ]
    if not members:
        raise OutsideSubset(f'{kind} has no attribute "{name}"')
    return members
