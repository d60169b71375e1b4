"""The runtime is compiled once for each version and CPU, and then read from the disk cache."""

import logging
import os
from functools import cache
from typing import Any

from synthaudio.compiler import cache as disk
from synthaudio.compiler import llvm
from synthaudio.compiler.machine_code import MachineCode, cached, compile_classes
from synthaudio.compiler.subset.image import Store
from synthaudio.compiler.subset.instances import Fault, Instance, Interpreter
from synthaudio.runtime.engine import Engine
from synthaudio.runtime.levels import Level
from synthaudio.runtime.live.output import Output
from synthaudio.runtime.mixer.disk import Chunk, Disk
from synthaudio.runtime.snapshot import Parcel

EXPORTED = [Engine, Output, Level, Parcel, Disk, Chunk]
# PortAudio calls this, which hands its arguments to `Output.fill`. A fault stops the stream.
CALLBACK = """
define i32 @callback(ptr %in, i64 %out, i32 %frames, i64 %times, i32 %flags, ptr %output) #0 {
  %words = alloca [6 x i64]
  %frames.wide = zext i32 %frames to i64
  %samples = shl i64 %frames.wide, 1
  %flags.wide = zext i32 %flags to i64
  %self = ptrtoint ptr %output to i64
  %a = insertvalue [6 x i64] [i64 0, i64 0, i64 0, i64 0, i64 3, i64 0], i64 %self, 0
  %b = insertvalue [6 x i64] %a, i64 %out, 1
  %c = insertvalue [6 x i64] %b, i64 %samples, 2
  %d = insertvalue [6 x i64] %c, i64 %times, 3
  %e = insertvalue [6 x i64] %d, i64 %flags.wide, 5
  store [6 x i64] %e, ptr %words
  %address = ptrtoint ptr %words to i64
  %fault = call i64 @Output_fill(i64 0, i64 %address)
  store i64 %fault, ptr %output
  %failed = icmp ne i64 %fault, 0
  %abort = select i1 %failed, i32 2, i32 0
  ret i32 %abort
}"""


def machine(size: int, is_compiled: bool = False, store: Store | None = None) -> Interpreter:
    """Return a machine on which to make the runtime's objects, with `size` bytes for them.

    With SYNTHAUDIO_INTERPRET set it is plain Python, which a debugger can step through. A sound
    card asks for one that `is_compiled` all the same.
    """
    if os.environ.get("SYNTHAUDIO_INTERPRET") and not is_compiled:
        return Interpreter()
    return Instance(runtime_code(llvm.host()), size, store)


def load_runtime() -> None:
    """Have the runtime ready now, so that processes which start later need not compile it."""
    if not os.environ.get("SYNTHAUDIO_INTERPRET"):
        runtime_code(llvm.host())


@cache
def runtime_code(_cpu: llvm.Target) -> MachineCode:
    return cached(disk.source_key("runtime", "compiler", "dsp/graph") + CALLBACK, _compile)


def _compile() -> MachineCode:
    if folder := disk.folder():
        sequel = f"it will be kept in {folder}"
    else:
        sequel = "to do that only once, set SYNTHAUDIO_CACHE to a folder that only you can write to"
    message = "synthaudio is compiling its runtime for this machine, which takes a few seconds; %s"
    logging.getLogger("synthaudio").warning(message, sequel)
    return compile_classes(EXPORTED, CALLBACK)


class Callback:
    """This is the machine code that PortAudio calls, and the `context` that it must pass."""

    def __init__(self, output: Output) -> None:
        proxy: Any = output
        self._output, self._code = output, proxy.instance.code
        self.address: int = self._code.address_of("callback")
        self.context: int = proxy.address

    def raise_if_crashed(self) -> None:
        if fault := self._output.crash:
            raise Fault(self._code.faults[fault - 1])
