"""An export's kernels and the runtime become object code here, for a machine other than this."""

import dataclasses
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from synthaudio.compiler import cache, llvm
from synthaudio.compiler.subset.translation import translate
from synthaudio.runtime.port.port import Port
from synthaudio.targets.bundle import Unlinked

_DEFINITION = re.compile(r"define i32 @(\w+)\(")


def port_text(present: Collection[type] | None = None, absent: Collection[type] = ()) -> str:
    """Return the runtime as LLVM text. With `present`, it knows only those kinds of plain data."""

    def is_absent(cls: type) -> bool:
        is_data = present is not None and dataclasses.is_dataclass(cls)
        return cls in absent or (is_data and cls not in (present or ()))

    return translate([Port], is_absent).text


def kernel_texts(functions: Sequence[Any], prefix: str, target: llvm.Target) -> Iterator[str]:
    """Yield a module for each distinct text. Function n is named `prefix` and n."""
    by_text: dict[str, dict[int, Unlinked]] = {}
    for number, function in enumerate(functions):
        by_text.setdefault(function.text, {})[number] = function
    for text, named in by_text.items():
        own = _DEFINITION.sub(r"define internal i32 @\1(", llvm.with_stack_probe(text, target))
        yield "\n".join([own, *(_gate(f"{prefix}{n}", each) for n, each in named.items())])


def _gate(symbol: str, function: Unlinked) -> str:
    """WebAssembly checks the types of an indirect call, and the runtime passes only i64s."""
    lines, passed = [], []
    for number, kind in enumerate(function.words):
        cast = "inttoptr" if kind == "ptr" else "bitcast"
        lines.append(f"%a{number} = {cast} i64 %w{number} to {kind}")
        passed.append(f"{kind} %a{number}")
    words = ", ".join(f"i64 %w{number}" for number in range(len(passed)))
    call = f"%status = call i32 @{function.name}({', '.join(passed)})\nret i32 %status"
    return "\n".join([f"define hidden i32 @{symbol}({words}) nounwind {{", *lines, call, "}"])


def native_runtime(target: llvm.Target) -> bytes:
    """Return the runtime's object code, which is the same for every preset and so is cached."""
    source = cache.source_key("runtime", "compiler", "dsp/graph", "targets")
    key = cache.key_of(source, "port", target, llvm.version())
    if not (code := cache.read(key)):
        text = port_text().replace("define i64 @Port_", "define hidden i64 @Port_")
        cache.write(key, code := llvm.object_for_linker([text], [], target))
    return code
