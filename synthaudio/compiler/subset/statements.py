"""This module compiles the statements of one function."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import CodeType
from typing import Any

from synthaudio.compiler.subset import arithmetic, arrays
from synthaudio.compiler.subset.arrays import Formula
from synthaudio.compiler.subset.calls import Linker
from synthaudio.compiler.subset.comparisons import compare
from synthaudio.compiler.subset.conversions import (
    convert,
    fields_of,
    holds,
    member_of,
    without_none,
)
from synthaudio.compiler.subset.expressions import Place
from synthaudio.compiler.subset.intrinsics import Intrinsics
from synthaudio.compiler.subset.loops import Exits
from synthaudio.compiler.subset.typesystem import (
    INT,
    NONE,
    REGION,
    Array,
    Bindings,
    OutsideSubset,
    Type,
    members_of,
    refuse_special,
    resolve,
)
from synthaudio.compiler.subset.writer import NOTHING, Value, Writer


class FunctionCompiler(Intrinsics):
    """This class compiles one function. A variable keeps the type of its first assignment."""

    def __init__(
        self, linker: Linker, out: Writer, scope: dict[str, Any], bindings: Bindings
    ) -> None:
        self.linker, self.out, self.globals, self.bindings = linker, out, scope, bindings
        self.variables, self.local_names, self.line, self.may_allocate = {}, set(), 0, False
        self._loops: list[Exits] = []

    def compile(
        self, code: CodeType, definition: ast.FunctionDef, parameters: Sequence[Type]
    ) -> None:
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        self.local_names = {*code.co_varnames, *code.co_cellvars}
        self.line, self.may_allocate = definition.lineno, definition.name == "__init__"
        words = (f"%p{n}" for n in range(sum(kind.size for kind in parameters)))
        for name, kind in zip(names, parameters, strict=True):
            self._define(name, Value(kind, [next(words) for _ in range(kind.size)]))
        self._block(definition.body)
        if NONE in members_of(self.out.result):
            self.out.return_words(convert(self.out, NOTHING, self.out.result).words)
        else:
            self.out.require("false", "the function ends without a result")

    def _define(self, name: str, value: Value) -> None:
        size = value.type.size
        self.variables[name] = Place(value.type, self.out.variable(size), size > 0)
        self.write(self.variables[name], value)

    def _block(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            with self.at(statement):
                self._statement(statement)

    def _statement(self, node: ast.stmt) -> None:
        out = self.out
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case ast.Expr(value):
                self.value(value)
            case ast.Assign([ast.Subscript(_, ast.Slice()) as target], value):
                formula = self.formula(value)
                arrays.assign(out, self.value(target), formula)
            case ast.Assign(targets, value):
                result = self.value(value, self._declared_type(targets[0]))
                for each in targets:
                    self.assign(each, result)
            case ast.AnnAssign(ast.Name(name), hint, ast.expr() as value):
                kind = resolve(eval(ast.unparse(hint), self.globals), self.bindings)
                if name in self.variables and self.variables[name].type != kind:
                    raise OutsideSubset(
                        f'"{name}" already has the type {self.variables[name].type}'
                    )
                self.assign(node.target, self.value_as(value, kind))
            case ast.AugAssign():
                self._augmented(node)
            case ast.Delete([ast.Subscript(items, index)]):
                self.remove(self.value(items), index)
            case ast.Return(value):
                result = self.value(value, out.result) if value else NOTHING
                out.return_words(convert(out, result, out.result).words)
            case ast.Assert(test, message):
                cause = self.known(message) if message else f"`{ast.unparse(test)}` is false"
                if not isinstance(cause, str):
                    raise OutsideSubset("the message of an assert must be constant text")
                out.insist(self.condition(test), cause)
            case ast.If(test, body, otherwise):
                other, done = out.new_label(), out.new_label()
                out.jump_unless(self.condition(test), other)
                self._block(body)
                out.end(f"br label %{done}", other)
                self._block(otherwise)
                out.begin(done)
            case ast.While(test, body, []):
                exits = Exits(out.new_label(), out.new_label())
                out.begin(exits.again)
                out.jump_unless(self.condition(test), exits.done)
                self._loop_body(body, exits)
                out.end(f"br label %{exits.again}", exits.done)
            case ast.For(target, source, body, []):
                with self.each(target, self.iterable(source)) as exits:
                    self._loop_body(body, exits)
            case ast.Continue():
                out.jump(self._loops[-1].again)
            case ast.Break():
                out.jump(self._loops[-1].done)
            case ast.Match():
                self._match(node)
            case ast.With([ast.withitem(region, None)], body):
                outer = out.region, self.may_allocate
                out.region, self.may_allocate = self.value_as(region, REGION).word, True
                self._block(body)
                out.region, self.may_allocate = outer
            case _:
                raise OutsideSubset(f"`{ast.unparse(node).splitlines()[0]}` is not in the subset")

    def _loop_body(self, body: list[ast.stmt], exits: Exits) -> None:
        self._loops.append(exits)
        self._block(body)
        self._loops.pop()

    def _declared_type(self, target: ast.expr) -> Type | None:
        match target:
            case ast.Name(name) if name in self.variables:
                return self.variables[name].type
            case ast.Attribute(ast.Name(owner), name) if owner in self.variables:
                fields = getattr(self.variables[owner].type, "fields", {})
                return fields[name][1] if name in fields else None
        return None

    def assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name) if name == "_" or name not in self.variables:
                self._define(name, value)
            case ast.Tuple(targets):
                parts = fields_of(self.out, without_none(self.out, value))
                if len(parts) != len(targets):
                    raise OutsideSubset(f"expected {len(targets)} items, not {len(parts)}")
                for each, item in zip(targets, parts, strict=True):
                    self.assign(each, item)
            case ast.Subscript(owner, index):
                items = without_none(self.out, self.value(owner))
                word = self.checked_index(items, index)
                if isinstance(items.type, Array):
                    arrays.write(self.out, items, word, value)
                else:
                    self.write(self.list_item(items, word), value)
            case _:
                self.write(self._place(target), value)

    def _place(self, target: ast.expr) -> Place:
        match target:
            case ast.Name(name) if name in self.variables:
                return self.variables[name]
            case ast.Attribute(owner, name):
                refuse_special(
                    (value := without_none(self.out, self.value(owner))).type, "__setattr__"
                )
                return self.field(value, name)
        raise OutsideSubset(f"`{ast.unparse(target)}` cannot be assigned in the subset")

    def _augmented(self, node: ast.AugAssign) -> None:
        out, op, target = self.out, type(node.op), node.target
        match target:
            case ast.Subscript(_, ast.Slice()):
                array = self.value(target)
                arrays.assign(out, array, Formula(op, array, self.formula(node.value)))
            case ast.Subscript(owner, index):
                items = without_none(out, self.value(owner))
                word = self.value_as(index, INT).word
                before = self.read(self.list_item(items, self.within(items, word)))
                after = arithmetic.binary(out, op, before, self.value(node.value))
                # The operand may have moved the list's items, or removed some.
                self.write(self.list_item(items, self.within(items, word)), after)
            case _:
                place = self._place(target)
                before = self.value(target) if isinstance(target, ast.Name) else self.read(place)
                self.write(place, arithmetic.binary(out, op, before, self.value(node.value)))

    def _match(self, node: ast.Match) -> None:
        out, subject, done = self.out, self.value(node.subject), self.out.new_label()
        for case in node.cases:
            if isinstance(case.pattern, ast.MatchClass) and not self.instances(
                subject, case.pattern.cls
            ):
                continue
            out.jump_unless(self._fits(case.pattern, subject), other := out.new_label())
            with self._captures(case.pattern, subject, node.subject):
                if case.guard:
                    out.jump_unless(self.condition(case.guard), other)
                self._block(case.body)
            out.end(f"br label %{done}", other)
        out.begin(done)

    def _fits(self, pattern: ast.pattern, subject: Value) -> str:
        match pattern:
            case ast.MatchAs(None, None):
                return "true"
            case ast.MatchSingleton(None):
                return holds(self.out, subject, [NONE])
            case ast.MatchValue(value):
                return compare(self.out, ast.Eq, subject, self.value(value))
            case ast.MatchClass(cls, _, []):
                return holds(self.out, subject, self.instances(subject, cls))
            case ast.MatchOr(options) if not any(getattr(o, "patterns", ()) for o in options):
                tests = [lambda option=option: self._fits(option, subject) for option in options]
                return self.short_circuit(tests, stops_at=True)
        raise OutsideSubset(f"the pattern `{ast.unparse(pattern)}` is not in the subset")

    @contextmanager
    def _captures(self, pattern: ast.pattern, subject: Value, named: ast.expr) -> Iterator[None]:
        """Narrow the subject to the matched type for one case, and assign its captures."""
        outer = dict(self.variables)
        if isinstance(pattern, ast.MatchClass):
            first, *others = self.instances(subject, pattern.cls)
            member = subject if others else member_of(subject, first)
            if isinstance(named, ast.Name) and named.id in outer:
                place = outer[named.id]
                start = 0 if place.type == member.type else 1
                pointers = place.pointers[start : start + member.type.size]
                self.variables[named.id] = Place(member.type, pointers)
            items = fields_of(self.out, member) if pattern.patterns else []
            if len(pattern.patterns) > len(items):
                raise OutsideSubset(f"{member.type} has only {len(items)} items")
            for capture, item in zip(pattern.patterns, items, strict=False):
                if not isinstance(capture, ast.MatchAs) or capture.pattern:
                    raise OutsideSubset("only names may stand inside a class pattern")
                self.assign(ast.Name(capture.name or "_", ast.Store()), item)
        yield
        if isinstance(named, ast.Name) and named.id in outer:
            self.variables[named.id] = outer[named.id]
