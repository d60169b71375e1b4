"""This module compiles the runtime and kernels to WebAssembly. LLVM's objects need no linker."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from synthaudio.compiler import cache, llvm
from synthaudio.compiler.compact.given import facts_of
from synthaudio.compiler.compact.survey import compact_text
from synthaudio.compiler.linkable import Goal, object_for_linker, shrunk
from synthaudio.compiler.subset.translation import translate
from synthaudio.runtime.port.meters import Meters
from synthaudio.runtime.port.port import Port
from synthaudio.targets.linking import cached_runtime, kernel_text
from synthaudio.targets.web.binary import local_counts, stripped
from synthaudio.targets.web.long_arithmetic import HELPERS
from synthaudio.targets.web.results import with_fixed_results

TARGET = llvm.Target(
    "wasm32-unknown-unknown", "generic", "+simd128,+nontrapping-fptoint,+bulk-memory,+sign-ext"
)
_MOST_LOCALS = 49_000  # browsers refuse a function with over 50,000
_FAULT_RETURN = re.compile(r"%failed = insertvalue.*\nret .*%failed")
_ENTRY = re.compile(r"define i64 @((?:Port_|Unpacker_|(?=Meters_))(\w+))\((.*)\) #0")
_WRAPPER = re.compile(r"(@function(\d+)\(.*\) nounwind)")
_FIXED_OFFSET = re.compile(r"getelementptr(?= [^\n]*, i64 \d+\n)")


@lru_cache(maxsize=1)
def whole_runtime() -> bytes:
    """Return a runtime that can play any preset, and has meters. A fault in it is a trap."""

    def compiled() -> bytes:
        text = translate([Port, Meters]).text
        text = _FAULT_RETURN.sub("call void @llvm.trap()\nunreachable", text)
        return stripped(object_for_linker([_with_exports(text)], [HELPERS], TARGET))

    return cached_runtime(TARGET, "whole", compiled)


def code_for(cls: type, data: Sequence[object], has_wides: bool) -> bytes:
    """Return the code of a class, less what it cannot need for any of this data."""
    facts, helpers = facts_of(*data), [HELPERS] * has_wides

    def compiled() -> bytes:
        text = shrunk(_with_exports(compact_text([cls], facts)), TARGET)
        text = with_fixed_results(text)
        return stripped(object_for_linker([text], helpers, TARGET, Goal.SMALL))

    return cached_runtime(TARGET, (cls.__name__, sorted(facts.items())), compiled)


def _with_exports(text: str) -> str:
    return _ENTRY.sub(r'define i64 @\1(\3) #0 "wasm-export-name"="\2"', text)


def kernels_of(functions: Sequence[Any], is_quick: bool) -> tuple[list[bytes], list[int]]:
    """Return the modules, and where each function lies once their exports fill a table from 1."""
    by_text: dict[str, dict[str, Any]] = {}
    for function in functions:
        by_text.setdefault(function.text, {})[function.name] = function
    table, modules = [(text, name) for text, named in by_text.items() for name in named], []
    for text, named in by_text.items():
        symbols = {f"function{n}": function for n, function in enumerate(named.values())}
        modules.append(_kernel(kernel_text(text, symbols, TARGET), is_quick))
    return modules, [1 + table.index((function.text, function.name)) for function in functions]


@lru_cache(maxsize=256)
def _kernel(text: str, is_quick: bool) -> bytes:
    exported = _WRAPPER.sub(r'\1 "wasm-export-name"="\2"', text)
    # An offset that is known not to wrap becomes part of its load or store.
    folded = _FIXED_OFFSET.sub("getelementptr inbounds nuw", exported)
    goal = Goal.QUICK if is_quick else Goal.SMALL
    key = cache.key_of(folded.encode(), goal.name, TARGET, llvm.version())
    if not (code := cache.read(key)):
        code = stripped(object_for_linker([], [folded], TARGET, goal))
        if is_quick and max(local_counts(code)) > _MOST_LOCALS:  # quick code reuses none
            code = _kernel(text, False)
        cache.write(key, code)
    return code
