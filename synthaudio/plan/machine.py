"""The runtime is compiled once for each version and CPU, and then read from the disk cache."""

import logging
import os
from functools import cache

from synthaudio.compiler import cache as disk
from synthaudio.compiler import llvm
from synthaudio.compiler.subset.instances import Instance, Interpreter
from synthaudio.compiler.subset.machine_code import MachineCode, cached, compile_classes
from synthaudio.runtime.engine import Engine

EXPORTED = [Engine]


def machine(size: int) -> Interpreter:
    """Return something on which to make the runtime's objects, with this many bytes for them.

    With SYNTHAUDIO_INTERPRET set, the runtime is not compiled, and a debugger can step through it.
    """
    if os.environ.get("SYNTHAUDIO_INTERPRET"):
        return Interpreter()
    return Instance(runtime_code(llvm.host()), size)


@cache
def runtime_code(_cpu: llvm.Target) -> MachineCode:
    return cached(disk.source_key("runtime", "compiler", "dsp/graph"), _compile)


def _compile() -> MachineCode:
    message = "synthaudio is compiling its runtime for this machine, to keep in %s"
    logging.getLogger("synthaudio").warning(message, disk.folder())
    return compile_classes(EXPORTED)
