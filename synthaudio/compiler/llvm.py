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
PASSES = (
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
LEVEL_1 = "O1"  # in a list of passes, all of those of -O1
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


def set_option(option: str) -> None:
    """Give LLVM an option of its command line, which holds for the whole process."""
    _binding().set_option("synthaudio", option)


def machine_for(target: Target, for_jit: bool = True, level: int = 1) -> Any:
    """Return LLVM's code generator for a target."""
    _binding().initialize_all_targets()
    _binding().initialize_all_asmprinters()
    is_static = target.triple.startswith("x86" if for_jit else "wasm")
    return (
        _binding()
        .Target.from_triple(target.triple)
        .create_target_machine(
            cpu=target.cpu,
            features=target.features,
            opt=level,
            reloc="static" if is_static else "default" if for_jit else "pic",
            codemodel="jitdefault" if for_jit else "default",
            jit=for_jit,
        )
    )


_compiler = cache(machine_for)
emitting = threading.RLock()  # whoever holds it may change LLVM's options for a while


def emitted(machine: Any, module: Any) -> bytes:
    """Return a module's object code."""
    with emitting:
        return bytes(machine.emit_object(module))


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
            emit = partial(emitted, _compiler(target), _binding().parse_assembly(text))
            code = emit() if text.count("\n") < _FITS_ANY_STACK else on_own_thread(emit)
            del emit
        disk.write(key, code)
    return code


def optimise_and_assemble(text: str, target: Target) -> bytes:
    """Compile plain code, whose variables are in memory. Ctrl-C ends the wait, but not the work."""
    return on_own_thread(partial(_optimised, text, target))


def _optimised(text: str, target: Target) -> bytes:
    machine = _compiler(target)
    return emitted(machine, module_of(text, target, machine, PASSES))


def module_of(text: str, target: Target, machine: Any, pass_names: Sequence[str]) -> Any:
    """Return the module that a text describes, once these passes have run on it."""
    module = _binding().parse_assembly(f'target datalayout = "{machine.target_data}"\n{text}')
    module.triple = target.triple
    module.verify()
    options = _binding().create_pipeline_tuning_options(speed_level=1)
    options.loop_unrolling = options.loop_vectorization = options.loop_interleaving = False
    for name in pass_names:
        builder = _binding().create_pass_builder(machine, options)
        if name == LEVEL_1:
            passes = builder.getModulePassManager()
        else:
            passes = _binding().create_new_module_pass_manager()
            getattr(passes, f"add_{name}_pass")()
        passes.run(module, builder)
    return module


def on_own_thread(work: Callable[[], bytes]) -> bytes:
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
    loader = _binding().create_mcjit_compiler(_binding().parse_assembly(""), machine_for(host()))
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
