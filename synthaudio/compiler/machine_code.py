"""Subset classes become machine code here, or are fetched from the disk cache."""

import pickle
from collections.abc import Callable, Sequence

from synthaudio.compiler import cache, llvm


class MachineCode(llvm.Library):
    """This library is the loaded code of some classes. `faults` describes its faults, from 1."""

    def __init__(self, code: bytes, faults: Sequence[str]) -> None:
        super().__init__(code)
        self.code, self.faults = code, faults


def compile_classes(classes: Sequence[type], extra: str = "") -> MachineCode:
    """Compile the exported methods of these classes, with some `extra` LLVM text."""
    from synthaudio.compiler.subset.translation import translate

    text, faults = translate(classes)
    return MachineCode(llvm.optimise_and_assemble(text + extra, llvm.host()), faults)


def cached(source: str, compile: Callable[[], MachineCode]) -> MachineCode:
    """Return the code that the cache holds for this key of its source, or else compile it."""
    key = cache.key_of(source, llvm.host(), llvm.version())
    if not (entry := cache.read(key)):
        with cache.locked():
            if not (entry := cache.read(key)):  # another process may have just compiled it
                compiled = compile()
                cache.write(key, pickle.dumps((compiled.code, compiled.faults)))
                return compiled
    return MachineCode(*pickle.loads(entry))
