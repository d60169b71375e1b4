"""This module compiles LLVM text to object code, and loads object code as a function."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from synthaudio.compiler import cache as disk
from synthaudio.compiler.subset.library import Foreign

# An interrupt inside llvmlite can make it free an object twice, so each use holds signals back.
from synthaudio.schema.files import uninterrupted

_FITS_ANY_STACK = 2000  # lines
# LLVM's -O1 takes ten times as long as these, and the runtime is no quicker for it.
_PASSES = (
    "sroa",
    "simplify_cfg",
    "always_inliner",
    "global_dead_code_eliminate",
    "ipsccp",
    "dead_arg_elimination",
    "instruction_combine",
    "jump_threading",
    "simplify_cfg",
)
_SHRINKING = ("ipsccp", "simplify_cfg", "global_dead_code_eliminate")  # an export does these too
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


def _binding() -> Any:
    """A game that plays an export need not have llvmlite, so it is imported only for its work."""
    from llvmlite import binding

    return binding


def version() -> str:
    import llvmlite

    return str(llvmlite.__version__)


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
    triple = _binding().get_process_triple()
    if cpu:
        return Target(triple, cpu)
    return Target(
        triple, _binding().get_host_cpu_name(), _binding().get_host_cpu_features().flatten()
    )


@cache
def _turn_off_fast_isel() -> None:
    """Stop unoptimised builds from using LLVM's fast instruction selector.

    For WebAssembly it can compare vectors as if they were single floats, which browsers refuse.
    """
    _binding().set_option("synthaudio", "-fast-isel=false")


def _machine(target: Target, for_jit: bool = True, is_quick: bool = False) -> Any:
    _binding().initialize_all_targets()
    _binding().initialize_all_asmprinters()
    if is_quick:
        _turn_off_fast_isel()
    is_static = target.triple.startswith("x86" if for_jit else "wasm")
    return (
        _binding()
        .Target.from_triple(target.triple)
        .create_target_machine(
            cpu=target.cpu,
            features=target.features,
            opt=0 if is_quick else 1,
            reloc="static" if is_static else "default" if for_jit else "pic",
            codemodel="jitdefault" if for_jit else "default",
            jit=for_jit,
        )
    )


_compiler = cache(_machine)


def with_stack_probe(text: str, target: Target) -> str:
    if "windows" in target.triple and "@run(" in text:
        return text.replace("define i32 @run(", "define internal i32 @loop(", 1) + _STACK_PROBE
    return text


@lru_cache(maxsize=256)
def assemble(text: str, target: Target) -> bytes:
    """Compile a kernel to object code. The tracer has done the optimiser's work."""
    text = with_stack_probe(text, target)
    key = disk.key_of(text.encode(), target, version())
    if not (code := disk.read(key)):
        with uninterrupted():
            emit = partial(_compiler(target).emit_object, _binding().parse_assembly(text))
            code = emit() if text.count("\n") < _FITS_ANY_STACK else _on_own_thread(emit)
            del emit
        disk.write(key, code)
    return code


def optimise_and_assemble(text: str, target: Target) -> bytes:
    """Compile plain code, whose variables are in memory. Ctrl-C ends the wait, but not the work."""
    return _on_own_thread(partial(_optimised, text, target))


def object_for_linker(
    plain: Sequence[str], kernels: Sequence[str], target: Target, is_quick: bool = False
) -> bytes:
    """Compile modules of plain code, and of kernels, to one object that can go at any address.

    A quick one is left for a browser to optimise.
    """

    def work() -> bytes:
        machine = _machine(target, for_jit=False, is_quick=is_quick)
        modules = [_module(text, target, machine, _PASSES + _SHRINKING) for text in plain]
        inlining = () if is_quick else ("always_inliner",)
        whole, *others = *modules, *(_module(text, target, machine, inlining) for text in kernels)
        for module in others:
            whole.link_in(module)
        return bytes(machine.emit_object(whole))

    return _on_own_thread(work)


def _optimised(text: str, target: Target) -> bytes:
    machine = _compiler(target)
    return bytes(machine.emit_object(_module(text, target, machine, _PASSES)))


def _module(text: str, target: Target, machine: Any, pass_names: Sequence[str]) -> Any:
    module = _binding().parse_assembly(text)
    module.triple, module.data_layout = target.triple, str(machine.target_data)
    module.verify()
    options = _binding().create_pipeline_tuning_options(speed_level=1)
    builder = _binding().create_pass_builder(machine, options)
    passes = _binding().create_new_module_pass_manager()
    for name in pass_names:
        getattr(passes, f"add_{name}_pass")()
    passes.run(module, builder)
    return module


def _on_own_thread(work: Callable[[], bytes]) -> bytes:
    """Run `work` on a 64 MB stack, as LLVM's recursion needs about 100 bytes a line of text."""
    outcome: SimpleQueue[bytes | Exception] = SimpleQueue()

    def run() -> None:
        try:
            outcome.put(work())
        except Exception as error:
            outcome.put(error)

    # Python must wait for this thread as it exits, or LLVM would be torn down beneath it.
    thread = threading.Thread(target=run, name="synthaudio compiler", daemon=False)
    with uninterrupted():
        usual = threading.stack_size(64 * 2**20)
        try:
            thread.start()
        finally:
            threading.stack_size(usual)
    while True:
        with suppress(Empty):  # on Windows, Ctrl-C cannot end a wait
            if isinstance(result := outcome.get(timeout=0.05), Exception):
                raise result
            return result


@lru_cache(maxsize=256)
def _loaded(code: bytes) -> Any:
    loader = _binding().create_mcjit_compiler(_binding().parse_assembly(""), _machine(host()))
    loader.add_object_file(_binding().ObjectFileRef.from_data(code))
    loader.finalize_object()
    return loader


class Library:
    """This is object code that has been loaded. It stays so for as long as this lives."""

    @uninterrupted()
    def __init__(self, code: bytes) -> None:
        self._loader = _loaded(code)

    @uninterrupted()
    def address_of(self, symbol: str) -> int:
        return int(self._loader.get_function_address(symbol))


def link(code: bytes, name: str = "run") -> Foreign:
    """Load object code, and return its function of that name."""
    library = Library(code)
    return Foreign(library.address_of(name), library)


@uninterrupted()
def forget() -> None:
    """Drop what has been compiled, so that a benchmark pays for it again."""
    assemble.cache_clear()
    _loaded.cache_clear()
