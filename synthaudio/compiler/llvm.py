"""This module compiles LLVM text to object code, and loads object code as a function."""

import ctypes
import os
import threading
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from llvmlite import binding

# An interrupt inside llvmlite can make it free an object twice, so each use holds signals back.
from synthaudio.schema.files import uninterrupted

_FITS_ANY_STACK = 2000  # lines
_WIDE_CPUS = ("x86-64-v4",)
_ARGUMENTS = "ptr %a, i64 %b, i64 %c, ptr %d, i64 %e, ptr %f, i64 %g"
# Windows grows a stack one page at a time, through a `__chkstk` that nothing here could link to.
_STACK_PROBE = f"""
define i32 @run({_ARGUMENTS}) nounwind {{
entry:
%top = alloca i8
br label %touch
touch:
%depth = phi i64 [0, %entry], [%deeper, %touch]
%deeper = sub i64 %depth, 4096
%page = getelementptr i8, ptr %top, i64 %deeper
%byte = load volatile i8, ptr %page
%more = icmp sgt i64 %deeper, -262144
br i1 %more, label %touch, label %call
call:
%status = call i32 @loop({_ARGUMENTS})
ret i32 %status
}}"""


class Target(NamedTuple):
    """A target names the CPU for which code is compiled."""

    triple: str
    cpu: str
    features: str = ""

    @property
    def lanes(self) -> int:
        """Return the voices in a vector. On a 128-bit CPU they fill two, which hides latency."""
        return 16 if "+avx512dq" in self.features or self.cpu in _WIDE_CPUS else 8


def host() -> Target:
    """Return this CPU, or the older one that SYNTHAUDIO_CPU names, such as x86-64-v3 for AVX2."""
    return _host(os.environ.get("SYNTHAUDIO_CPU"))


@cache
@uninterrupted()
def _host(cpu: str | None) -> Target:
    triple = binding.get_process_triple()
    if cpu:
        return Target(triple, cpu)
    return Target(triple, binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten())


def _machine(target: Target) -> Any:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    x86 = target.triple.startswith("x86")
    return binding.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu,
        features=target.features,
        opt=1,
        reloc="static" if x86 else "default",
        jit=True,
    )


_compiler = cache(_machine)


@lru_cache(maxsize=256)
@uninterrupted()
def assemble(text: str, target: Target) -> bytes:
    """Compile to object code. LLVM's optimiser is not run, as the tracer has done its work."""
    if "windows" in target.triple and "@run(" in text:
        text = text.replace("define i32 @run(", "define internal i32 @loop(", 1) + _STACK_PROBE
    emit: Callable[[], bytes] = partial(_compiler(target).emit_object, binding.parse_assembly(text))
    return emit() if text.count("\n") < _FITS_ANY_STACK else _on_large_stack(emit)


def _on_large_stack(work: Callable[[], bytes]) -> bytes:
    """Run `work` on a 64 MB stack, as LLVM's recursion needs about 100 bytes a line of text."""
    results: list[bytes] = []
    thread = threading.Thread(target=lambda: results.append(work()), daemon=True)
    usual = threading.stack_size(64 * 2**20)
    try:
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    return results[0]


@lru_cache(maxsize=256)
def _loaded(code: bytes) -> Any:
    loader = binding.create_mcjit_compiler(binding.parse_assembly(""), _machine(host()))
    loader.add_object_file(binding.ObjectFileRef.from_data(code))
    loader.finalize_object()
    return loader


@uninterrupted()
def link(code: bytes, name: str = "run", words: int = 7) -> Callable[..., int]:
    """Load object code, and return its function `name`, which has `words` 64-bit arguments."""
    loader = _loaded(code)
    # PYFUNCTYPE keeps the GIL: a call is short, and winning the GIL back from a busy game is not.
    prototype = ctypes.PYFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * words)
    run: Any = prototype(loader.get_function_address(name))
    run.loader = loader  # the machine code lives only as long as this
    return run  # type: ignore[no-any-return]


@uninterrupted()
def forget() -> None:
    """Drop what has been compiled, so that a benchmark pays for it again."""
    assemble.cache_clear()
    _loaded.cache_clear()
