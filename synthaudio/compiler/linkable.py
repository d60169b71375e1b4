"""This module compiles LLVM text for an export: to objects that can be put at any address."""

import re
from collections.abc import Sequence
from enum import Enum
from functools import cache
from typing import Any

from synthaudio.compiler import llvm


class Goal(Enum):
    """A goal is what a build cares most about. Its value is LLVM's level of code generation."""

    QUICK = 0  # to build. A browser is left to optimise it
    FAST = 1
    SMALL = 2


_PRUNING = ("ipsccp", "simplify_cfg", "global_dead_code_eliminate")
_SHARING = ("dead_arg_elimination", "merge_functions")
_SHRINKING = (
    *("sroa", *_PRUNING, "instruction_combine", "simplify_cfg", *_SHARING),
    *(llvm.LEVEL_1, *_SHARING, "sinking"),
)
_PASSES = {
    Goal.FAST: (*llvm.PASSES, *_PRUNING),
    Goal.SMALL: ("always_inliner", "sroa", "instruction_combine"),  # for code that is `shrunk`
}
# Each has the setting for a small build, and the usual one. These keep code nearer its source,
# where it repeats more and so compresses 3% better.
_PLAINER = {
    "disable-lsr": ("true", "false"),
    "combiner-store-merging": ("false", "true"),
    "pre-RA-sched": ("source", "default"),
}


def object_for_linker(
    plain: Sequence[str], kernels: Sequence[str], target: llvm.Target, goal: Goal = Goal.FAST
) -> bytes:
    """Compile modules of plain code, whose variables are in memory, and of kernels, as one."""

    def work() -> bytes:
        if goal is Goal.QUICK:
            _turn_off_fast_isel()
        machine = llvm.machine_for(target, for_jit=False, level=goal.value)
        inlining = () if goal is Goal.QUICK else ("always_inliner",)
        modules = [llvm.module_of(text, target, machine, _PASSES[goal]) for text in plain]
        whole, *others = *modules, *(llvm.module_of(t, target, machine, inlining) for t in kernels)
        for module in others:
            whole.link_in(module)
        return _plainly(machine, whole) if goal is Goal.SMALL else llvm.emitted(machine, whole)

    return llvm.on_own_thread(work)


def _plainly(machine: Any, module: Any) -> bytes:
    with llvm.emitting:
        try:
            for option, (setting, _) in _PLAINER.items():
                llvm.set_option(f"-{option}={setting}")
            return llvm.emitted(machine, module)
        finally:
            for option, (_, usual) in _PLAINER.items():
                llvm.set_option(f"-{option}={usual}")


@cache
def _turn_off_fast_isel() -> None:
    """Stop unoptimised builds from using LLVM's fast instruction selector.

    For WebAssembly it can compare vectors as if they were single floats, which browsers refuse.
    """
    llvm.set_option("-fast-isel=false")


def shrunk(text: str, target: llvm.Target) -> str:
    """Return the text of plain code, once it has been optimised for size."""
    return _after(_SHRINKING, text, target)


def with_constants_propagated(text: str) -> str:
    """Return a module's text, less the blocks that its constants show can never run."""
    return _after(("sroa", "ipsccp"), text, llvm.host())


def _after(passes: Sequence[str], text: str, target: llvm.Target) -> str:
    def work() -> bytes:
        machine = llvm.machine_for(target, for_jit=False)
        return str(llvm.module_of(text, target, machine, passes)).encode()

    return re.sub(r"(?m)^(target|source_filename) .*", "", llvm.on_own_thread(work).decode())
