"""This module turns classes, and all the code that their exported methods reach, into LLVM text."""

import ast
import inspect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from synthaudio.compiler.subset import long_arithmetic
from synthaudio.compiler.subset.entries import Entry, entries_of, locating_errors
from synthaudio.compiler.subset.statements import FunctionCompiler
from synthaudio.compiler.subset.typesystem import (
    Bindings,
    OutsideSubset,
    Type,
    hints_of,
    resolve,
)
from synthaudio.compiler.subset.writer import Value, Writer

_TINY, _SHORT, _CALL = 45, 150, 20  # lines of text
# The code must not call the C library, nor Windows's stack probe. Faults are rare.
_FOOTER = """
attributes #0 = { nounwind ATTRIBUTES "no-builtins" "no-stack-arg-probe" "no-jump-tables"="true" }
!0 = !{!"branch_weights", i32 2000, i32 1}
!1 = !{!"branch_weights", i32 1, i32 2000}
"""


class Translation(NamedTuple):
    """A translation is LLVM text, and the description of each of its faults, counted from 1."""

    text: str
    faults: list[str]


def translate(classes: Iterable[type], writer: type[Writer] = Writer) -> Translation:
    """Return the LLVM text of these classes, or raise `OutsideSubset` with the file and line."""
    module = _Module(writer)
    for cls in classes:
        for entry in entries_of(cls).values():
            with locating_errors(entry.function):
                module.add_entry(entry)
    refusals = []
    while module.waiting:
        try:
            module.add_function(module.waiting.pop())
        except OutsideSubset as refusal:
            refusals.append(str(refusal))
    if refusals:
        raise OutsideSubset("\n".join(refusals))
    footer = _FOOTER.replace("ATTRIBUTES", writer.attributes)
    text = "\n".join([*module.texts(), long_arithmetic.HELPERS, footer])
    return Translation(text, list(module.faults))


@cache
def _definitions(file: str) -> dict[int, ast.FunctionDef]:
    """Return a file's functions by their first line, which is a decorator's if they have one."""
    functions, waiting = [], ast.parse(Path(file).read_text("utf-8")).body
    while waiting:
        if isinstance(node := waiting.pop(), ast.FunctionDef):
            functions.append(node)
        waiting += [*getattr(node, "body", ()), *getattr(node, "orelse", ())]
    return {min([f.lineno, *(d.lineno for d in f.decorator_list)]): f for f in functions}


class _Request(NamedTuple):
    """A request asks for one function to be compiled, for these types and under this symbol."""

    function: Any
    parameters: Sequence[Type]
    bindings: Bindings
    symbol: str


class _Module:
    """A module compiles each function that is reached, and joins their text."""

    def __init__(self, writer: type[Writer]) -> None:
        self._writer = writer
        self._functions: dict[str, tuple[Writer, int]] = {}  # each with its words of parameters
        self._wrappers: list[str] = []
        self.faults: dict[str, int] = {}
        self.waiting: list[_Request] = []
        self._symbols: dict[tuple[Any, ...], str] = {}

    def symbol(self, function: Any, parameters: Sequence[Type], bindings: Bindings) -> str:
        key = function, *parameters
        if key not in self._symbols:
            self._symbols[key] = f"{function.__qualname__}.{len(self._symbols)}"
            self.waiting.append(_Request(function, parameters, bindings, self._symbols[key]))
        return self._symbols[key]

    def _number(self, fault: str) -> int:
        return self.faults.setdefault(fault, len(self.faults) + 1)

    def add_function(self, request: _Request) -> None:
        function, parameters, bindings, symbol = request
        code = function.__code__
        name, result = Path(code.co_filename).name, resolve(hints_of(function)["return"], bindings)
        out = self._writer(result, lambda why: self._number(f"{name}:{compiler.line}: {why}"))
        compiler = FunctionCompiler(self, out, function.__globals__, bindings)
        with locating_errors(function, lambda: compiler.line):
            definition = _definitions(inspect.getsourcefile(function) or "")[code.co_firstlineno]
            compiler.compile(code, definition, parameters)
        self._functions[symbol] = out, sum(kind.size for kind in parameters)

    def add_entry(self, entry: Entry) -> None:
        """Write `i64 symbol(region, words)`, which reads arguments and leaves results in memory."""
        out = self._writer(resolve(None), self._number)
        compiler = FunctionCompiler(self, out, {}, {})
        compiler.may_allocate, arguments, first = True, [], 0
        for kind in entry.parameters:
            arguments.append(Value(kind, out.load(out.pointers("%p0", first, kind.size))))
            first += kind.size
        if entry.constructs:
            compiler.invoke(entry.function, result := compiler.allocate(entry.owner), *arguments)
        else:
            result = compiler.invoke(entry.function, *arguments)
        out.store(out.pointers("%p0", 0, result.type.size), result.words)
        out.return_words([])
        self._functions[inner := f"{entry.symbol}.entry"] = out, 1
        self._wrappers.append(out.entry_text(entry.symbol, inner))

    def texts(self) -> Iterator[str]:
        """Give each function's text. Small ones are marked to inline, as LLVM is slow to choose."""
        callers = Counter(name for out, _ in self._functions.values() for name in out.callees)
        for name, (out, parameters) in self._functions.items():
            is_recursive = self._is_recursive(name)
            is_tiny = out.length + _CALL * len(out.callees) < _TINY
            is_inlined = is_tiny or (callers[name] <= 1 and out.length < _SHORT)
            yield out.text(name, parameters, is_inlined and not is_recursive, is_recursive)
        yield from {text: None for out, _ in self._functions.values() for text in out.helpers}
        yield from self._wrappers

    def _is_recursive(self, name: str) -> bool:
        reached: set[str] = set()
        waiting = [name]
        while waiting:
            new = set(self._functions[waiting.pop()][0].callees) - reached
            reached |= new
            waiting += new
        return name in reached
