"""The runtime and an export's kernels are made ready here for any target's linker."""

import re
from collections.abc import Callable, Mapping

from synthaudio.compiler import cache, llvm
from synthaudio.targets.bundle import Unlinked

_DEFINITION = re.compile(r"define i32 @(\w+)\(")


def cached_runtime(target: llvm.Target, variant: object, compiled: Callable[[], bytes]) -> bytes:
    """Return a variant of the runtime's object code from the disk cache, or compile and keep it."""
    source = cache.source_key("runtime", "compiler", "dsp/graph", "targets")
    key = cache.key_of(source, variant, target, llvm.version())
    if not (code := cache.read(key)):
        cache.write(key, code := compiled())
    return code


def kernel_text(text: str, symbols: Mapping[str, Unlinked], target: llvm.Target) -> str:
    """Return an LLVM module in which the functions of a text are known only by these symbols."""
    own = _DEFINITION.sub(r"define internal i32 @\1(", llvm.with_stack_probe(text, target))
    return "\n".join([own, *(_wrapper(symbol, each) for symbol, each in symbols.items())])


def _wrapper(symbol: str, function: Unlinked) -> str:
    """Wrap a function to take only i64s, as the runtime passes those and WebAssembly checks."""
    lines, passed = [], []
    for number, kind in enumerate(function.argument_types):
        cast = "inttoptr" if kind == "ptr" else "bitcast"
        lines.append(f"%a{number} = {cast} i64 %w{number} to {kind}")
        passed.append(f"{kind} %a{number}")
    words = ", ".join(f"i64 %w{number}" for number in range(len(passed)))
    call = f"%status = call i32 @{function.name}({', '.join(passed)})\nret i32 %status"
    return "\n".join([f"define hidden i32 @{symbol}({words}) nounwind {{", *lines, call, "}"])
