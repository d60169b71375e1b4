"""This module compiles calls of functions, methods and classes, and the making of lists."""

import ast
import inspect
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol, TypeVar, get_args, get_origin

from synthaudio.compiler.subset import arrays, facts, support
from synthaudio.compiler.subset.conversions import (
    constant,
    convert,
    dispatch,
    items_of,
    tuple_of,
)
from synthaudio.compiler.subset.expressions import UNKNOWN, Place, members_with
from synthaudio.compiler.subset.loops import Loops
from synthaudio.compiler.subset.typesystem import (
    FOREIGN,
    INT,
    REGION,
    Array,
    Bindings,
    List,
    Object,
    OutsideSubset,
    Tuple,
    Type,
    Union,
    array_of,
    hints_of,
    refuse_special,
    resolve,
)
from synthaudio.compiler.subset.writer import NOTHING, Value, integer

_OF_REGIONS = {"free": support.free_region, "has_room": support.has_room}
_signature = cache(inspect.signature)


class Linker(Protocol):
    """A linker collects the functions that are called, so that each is compiled once."""

    def symbol(self, function: Any, parameters: Sequence[Type], bindings: Bindings) -> str:
        """Return the name of a function's code for these types, which it will then compile."""


class Calls(Loops):
    """This layer of a function's compiler knows calls, new objects and lists."""

    linker: Linker
    may_allocate: bool

    def intrinsic(self, function: Any, node: ast.Call) -> Value | None:
        raise NotImplementedError

    def call(self, node: ast.Call, wanted: Type | None) -> Value:
        function = self.known(node.func)
        if function is UNKNOWN:
            if isinstance(node.func, ast.Attribute):
                return self._method(self.value(node.func.value), node.func.attr, node)
            return self._foreign(self.value(node.func), node)
        if result := self.intrinsic(function, node):
            return result
        if function is deque and not node.args and not node.keywords:
            return self.new_list(ast.List([], ast.Load()), wanted)
        if function is list and len(node.args) == 1:
            copy = ast.parse(f"[item for item in {ast.unparse(node.args[0])}]", mode="eval").body
            return self.value(ast.increment_lineno(copy, node.lineno - 1))
        if inspect.isfunction(function):
            return self.invoke(function, *self._arguments(function, node))
        if isinstance(get_origin(function) or function, type):
            return self._construct(resolve(function), node)
        raise OutsideSubset(f"`{ast.unparse(node.func)}` cannot be called in the subset")

    def _arguments(self, function: Any, node: ast.Call, *first: Value) -> list[Value]:
        """Work out the arguments in their written order, and return them in the declared one."""
        if inspect.isfunction(function):
            _check_plain(function)
        if any(isinstance(argument, ast.Starred) for argument in node.args):
            raise OutsideSubset("a * in a call is not in the subset")
        signature, named = _signature(function), {k.arg or "**": k.value for k in node.keywords}
        try:
            bound = signature.bind(*first, *node.args, **named).arguments
        except TypeError as error:
            raise OutsideSubset(f"in the call of {function.__qualname__}: {error}") from None
        order = [name for name in bound if name not in named] + list(named)
        given = {n: v if isinstance(v := bound[n], Value) else self.value(v) for n in order}
        return [
            given[name] if name in given else constant(self.out, parameter.default)
            for name, parameter in signature.parameters.items()
        ]

    def invoke(self, function: Any, *arguments: Value) -> Value:
        """Call a Python function, which is compiled once for each set of argument types."""
        _check_plain(function)
        hints, names = hints_of(function), list(_signature(function).parameters)
        owner = arguments[0].type if names[:1] == ["self"] else None
        bindings = dict(owner.bindings) if isinstance(owner, Object) else {}
        if missing := [name for name in (*names, "return") if name not in {"self", *hints}]:
            raise OutsideSubset(f'{function.__qualname__} needs a type for "{missing[0]}"')
        converted = []
        for name, argument in zip(names, arguments, strict=True):
            if name != "self":
                _bind(hints[name], argument.type, bindings)
                argument = convert(self.out, argument, resolve(hints[name], bindings))
            converted.append(argument)
        symbol = self.linker.symbol(function, [value.type for value in converted], bindings)
        words = [word for value in converted for word in value.words]
        return self.out.call(symbol, resolve(hints["return"], bindings), words)

    def _method(self, owner: Value, name: str, node: ast.Call) -> Value:
        kind = owner.type
        if isinstance(kind, Union):
            members = members_with(kind, str(node.keywords[0].arg) if name == "_replace" else name)
            return dispatch(self.out, owner, members, lambda one: self._method(one, name, node))
        if node.keywords and (isinstance(kind, List | Array) or kind in (REGION, FOREIGN)):
            raise OutsideSubset(f"{name}() takes no keywords in the subset")
        if isinstance(kind, List):
            return self._list_method(owner, kind.item, name, node.args)
        if isinstance(kind, Array):
            return self._array_method(owner, name, node.args)
        if kind == REGION and name in _OF_REGIONS:
            return self.invoke(_OF_REGIONS[name], integer(owner.word), *map(self.value, node.args))
        if isinstance(kind, Tuple) and kind.cls and name == "_replace" and not node.args:
            items = items_of(owner)
            for keyword in node.keywords:
                if keyword.arg not in kind.names:
                    raise OutsideSubset(f'{kind} has no field "{keyword.arg}"')
                index = kind.names.index(keyword.arg)
                items[index] = self.value_as(keyword.value, kind.items[index])
                facts.note(self.out, kind, kind.names[index], items[index])
            return tuple_of(items, kind.cls)
        method = inspect.getattr_static(getattr(kind, "cls", None), name, None)
        if inspect.isfunction(method):
            return self.invoke(method, *self._arguments(method, node, owner))
        return self._foreign(self.attribute(owner, name), node)

    def _foreign(self, function: Value, node: ast.Call) -> Value:
        out = self.out
        if node.keywords:
            raise OutsideSubset("a Foreign function takes no keywords")
        target = out(f"inttoptr i64 {convert(out, function, FOREIGN).word} to ptr")
        words = ", ".join(f"i64 {self.value_as(argument, INT).word}" for argument in node.args)
        return integer(out(f"sext i32 {out(f'call i32 {target}({words})')} to i64"))

    def _construct(self, kind: Type, node: ast.Call) -> Value:
        if isinstance(kind, Tuple):
            return convert(self.out, tuple_of(self._arguments(kind.cls, node)), kind)
        if kind == REGION:
            return Value(REGION, self.invoke(support.new_region, integer(self.out.region)).words)
        if not isinstance(kind, Object):
            raise OutsideSubset(f"`{ast.unparse(node.func)}` cannot be called in the subset")
        refuse_special(kind, "__new__")
        instance, initialise = self.allocate(kind), inspect.getattr_static(kind.cls, "__init__")
        if inspect.isfunction(initialise):
            self.invoke(initialise, *self._arguments(initialise, node, instance))
        elif node.args or node.keywords:
            raise OutsideSubset(f"{kind} takes no arguments")
        return instance

    def current_region(self) -> Value:
        """Return the region in which something new is to be made."""
        if not self.may_allocate:
            raise OutsideSubset("objects, lists and arrays are made only in __init__ or a `with`")
        return integer(self.out.region)

    def allocate(self, kind: Object) -> Value:
        size = integer(max(kind.body_size, 1))  # so that no two objects have one address
        instance = Value(
            kind, self.invoke(support.allocate_zeros, self.current_region(), size).words
        )
        for name in kind.fields:
            default = getattr(kind.cls, name, UNKNOWN)
            if default is not UNKNOWN and not inspect.ismemberdescriptor(default):
                self.write(self.field(instance, name), constant(self.out, default))
        return instance

    def new_list(self, node: ast.List | ast.ListComp, wanted: Type | None) -> Value:
        header = self.invoke(support.new_list, self.current_region())
        kinds = [wanted.item] if isinstance(wanted, List) else []

        def append(item: ast.expr) -> None:
            value = self.value(item, *kinds[:1])
            kinds.append(value.type)
            self._insert(header, None, convert(self.out, value, kinds[0]))

        if isinstance(node, ast.ListComp):
            with self.each_of(node) as (item, _):
                append(item)
        else:
            for item in node.elts:
                append(item)
        if not kinds:
            raise OutsideSubset("an empty list needs a type")
        return Value(List(kinds[0]), header.words)

    def _insert(self, items: Value, index: str | None, value: Value) -> None:
        out, header, size = self.out, integer(items.word), value.type.size
        out.note(facts.length_of(List(value.type)))
        if index:
            length = self.length(Value(List(value.type), items.words))
            out.require(out.compare("ule", index, length), "the index is out of range")
            gap = self.invoke(support.open_gap, header, integer(index), integer(size))
        else:
            gap = self.invoke(support.lengthen, header, integer(size))
        self.write(Place(value.type, out.pointers(gap.word, 0, size)), value)

    def remove(self, items: Value, index: ast.expr) -> Value:
        place = self.list_item(items, word := self.checked_index(items, index))
        item = self.read(place)
        self.invoke(support.close_gap, integer(items.word), integer(word), integer(item.type.size))
        return item

    def _list_method(self, items: Value, item: Type, name: str, given: list[ast.expr]) -> Value:
        match name, given:
            case "append", [value]:
                self._insert(items, None, self.value_as(value, item))
            case "insert", [index, value]:
                self._insert(items, self.value_as(index, INT).word, self.value_as(value, item))
            case "pop", [index]:
                return self.remove(items, index)
            case "pop" | "popleft", []:
                end = ast.Constant(-1 if name == "pop" else 0, lineno=self.line)
                return self.remove(items, end)
            case "clear", []:
                self.out.store(self.out.pointers(items.word, support.LIST_LENGTH, 1), ["0"])
            case _:
                raise OutsideSubset(f"a list's {name}() is not in the subset")
        return NOTHING

    def _array_method(self, array: Value, name: str, given: list[ast.expr]) -> Value:
        match name, given:
            case "item", [index]:
                return arrays.read(self.out, array, self.checked_index(array, index))
            case "view", [dtype]:
                kind = array_of(self.known(dtype))
                if kind.dtype.itemsize == arrays.dtype_of(array).itemsize:
                    return Value(kind, array.words)
        raise OutsideSubset(f"an array's {name}() is not in the subset, with these arguments")


@cache
def _check_plain(function: Any) -> None:
    """Refuse a function whose source alone does not say what it does."""
    code, name = function.__code__, function.__qualname__
    if code.co_freevars or code.co_name == "<lambda>" or hasattr(function, "__wrapped__"):
        raise OutsideSubset(f"{name} is a closure, a lambda or decorated, or uses super()")
    if code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        raise OutsideSubset(f"{name} has a * among its parameters")
    if code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE):
        raise OutsideSubset(f"{name} is a generator or a coroutine")
    if code.co_filename.startswith("<"):
        raise OutsideSubset(f"{name} has no source file; write it out")


def _bind(hint: Any, kind: Type, bindings: dict[TypeVar, Type]) -> None:
    """Learn what the type variables in an annotation stand for, from an argument's type."""
    if isinstance(hint, TypeVar):
        bindings.setdefault(hint, kind)
    elif get_origin(hint) in (list, deque) and isinstance(kind, List):
        _bind(get_args(hint)[0], kind.item, bindings)
