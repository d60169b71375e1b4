"""Subset classes become machine code here, or are fetched from the disk cache."""

import pickle
from collections.abc import Callable, Sequence

from synthaudio.compiler import cache, llvm


class MachineCode:
    """This is the loaded code of some classes. `faults` describes each fault, counted from 1."""

    def __init__(self, code: bytes, faults: Sequence[str]) -> None:
        self.code, self.faults = code, faults
        self._loaded = llvm.link(code, None)  # the code lives only as long as this

    def address_of(self, symbol: str) -> int:
        return llvm.link(self.code, symbol).address


def compile_classes(classes: Sequence[type], extra: str = "") -> MachineCode:
    """Compile the exported methods of these classes, with some `extra` LLVM text."""
    from synthaudio.compiler.subset.translation import translate

    text, faults = translate(classes)
    return MachineCode(llvm.optimise_and_assemble(text + extra, llvm.host()), faults)


def cached(source: str, compile: Callable[[], MachineCode]) -> MachineCode:
    """Return the code that the cache holds for this key of its source, or else compile it."""
    key = cache.key_of(source, llvm.host(), llvm.VERSION)
    if entry := cache.read(key):
        return MachineCode(*pickle.loads(entry))
    compiled = compile()
    cache.write(key, pickle.dumps((compiled.code, compiled.faults)))
    return compiled
