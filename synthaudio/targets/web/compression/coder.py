"""This is a range coder. Each bit narrows a range by its chance, and a number in it is kept."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from synthaudio.compiler.machine_code import MachineCode, compile_classes
from synthaudio.compiler.subset.instances import Instance
from synthaudio.compiler.subset.library import Doubles, Ints, Words, exported
from synthaudio.targets.web.compression.model import Model

_DIGIT = 2**32
_NARROW = 2**30  # a range this narrow takes in another digit
_BITS_A_CALL = 4096


def _share(width: int, chance: float) -> int:
    """Return the part of a range that stands for a 1. No chance is so extreme that it is empty."""
    return int(width * chance)


class Packer:
    """A packer turns bytes into the digits of one long number."""

    _model: Model

    @exported
    def __init__(self, model: Model) -> None:
        self._model = model

    @exported
    def pack(self, source: Ints, digits: Words) -> int:
        """Write the digits, the highest first, and return how many there are."""
        width, count = 1, 0
        for place in range(8 * len(source)):
            if width < _NARROW:
                width, count = width * _DIGIT, count + 1
            share = _share(width, self._model.predict())
            bit = source.item(place >> 3) >> (~place & 7) & 1
            self._model.learn(bit)
            digits[count - 1] = digits.item(count - 1) + (0 if bit else share)
            width = share if bit else width - share
        for index in range(count - 1, 0, -1):
            digits[index - 1] = digits.item(index - 1) + digits.item(index) // _DIGIT
        return count


@dataclass(eq=False)
class Unpacker:
    """An unpacker holds what a packer made, and is itself laid out in the file as plain data."""

    length: int
    digits: Ints
    model: Model = field(default_factory=Model)
    _bits: int = 0  # that have been unpacked
    _count: int = 0  # of the digits that have been read
    _width: int = 1
    _rest: int = 0  # how far the number lies above the start of the range

    @exported
    def unpack(self, out: Doubles) -> int:
        """Write some more bytes into an array of zeros. Return their length once all are there.

        It stops now and then, as a browser runs its optimised code only from the next call on.
        """
        for _ in range(_BITS_A_CALL):
            if self._bits == 8 * self.length:
                return self.length
            if self._width < _NARROW:
                self._rest = self._rest * _DIGIT + (self.digits.item(self._count) & _DIGIT - 1)
                self._width, self._count = self._width * _DIGIT, self._count + 1
            share = _share(self._width, self.model.predict())
            bit = int(self._rest < share)
            self.model.learn(bit)
            out[self._bits >> 3] = 2 * out.item(self._bits >> 3) + bit
            self._width = share if bit else self._width - share
            self._rest, self._bits = self._rest - (0 if bit else share), self._bits + 1
        return 0

    @property
    def blank(self) -> list[object]:
        """Return the arrays that begin as zeros, and so need not be stored."""
        fields = (*vars(self.model).values(), *vars(self.model.reader).values())
        return [each for each in fields if isinstance(each, np.ndarray) and not each.any()]


def unpacker_of(content: bytes) -> Unpacker:
    """Compress some bytes."""
    source = np.frombuffer(content, np.uint8).astype(np.int32)
    digits = np.zeros(4 * len(content) + 2, np.int64)  # a bit can take 16
    count = Instance(_packer_code(), 2**16).new(Packer, Model()).pack(source, digits)
    return Unpacker(len(content), digits[:count].astype(np.int32))


@cache
def _packer_code() -> MachineCode:
    return compile_classes([Packer])
