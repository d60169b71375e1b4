"""A reader follows WebAssembly's instructions as their bytes go by, and keeps clues to the next."""

import numpy as np

from synthaudio.compiler.subset.library import Ints, Words

# Each clue is a row of bytes, with the newest lowest.
INSTRUCTION = 0  # the bytes so far of this one
BYTES = 1
OPCODES = 2
STACK = 3  # the opcode that made each value on it
LOCALS = 4  # the numbers of those that were read or written
ECHO = 5  # the last byte of each earlier instruction that had this opcode
CLUES = 6
_OLDER = 2**48 - 1  # the bytes of a clue that are kept when one more comes

OPCODE_COUNT = 512  # those that follow the prefix of SIMD count from 256
_GET, _TEE, _SIMD = 0x20, 0x22, 0xFD
_UNUSED = 0xC5  # a clue has a byte for an opcode, and those of SIMD count from here
# From each opcode up to the next that is listed: how many numbers follow it (or, if negative, how
# many bytes), how many values it takes, and how many it leaves. A rare one may be wrong, which
# costs only a little room. Control flow is said to take all.
_SHAPES = {
    0x00: (0, 7, 0),
    0x02: (1, 7, 0),  # blocks
    0x05: (0, 7, 0),
    0x0C: (1, 7, 0),  # branches
    0x0E: (0, 7, 0),
    0x10: (1, 7, 1),  # a call
    0x11: (0, 1, 0),
    0x1B: (0, 3, 1),  # select
    _GET: (1, 0, 1),
    0x21: (1, 1, 0),
    _TEE: (1, 0, 0),
    0x28: (2, 1, 1),  # loads
    0x36: (2, 2, 0),  # stores
    0x41: (1, 0, 1),  # constants
    0x44: (-8, 0, 1),
    0x45: (0, 1, 1),
    0x46: (0, 2, 1),  # comparisons and arithmetic
    0x50: (0, 1, 1),
    0x51: (0, 2, 1),
    0xA7: (0, 1, 1),  # conversions
    0xFC: (1, 1, 1),  # prefixes
    0x100: (2, 1, 1),  # SIMD's loads
    0x10B: (2, 2, 0),
    0x10C: (-16, 0, 1),
    0x10D: (-16, 2, 1),  # a shuffle
    0x10E: (0, 1, 1),
    0x115: (1, 1, 1),  # lanes
    0x123: (0, 2, 1),
    0x180: (1, 2, 1),  # these opcodes have a second byte
}


class Reader:
    """A reader takes any bytes for code. Those that are not just give poorer clues."""

    clues: Words
    opcode: int  # of this instruction, or between two, of the last
    operands: int  # those still to come, counted as in `_SHAPES`
    shapes: Ints
    echoes: Words  # for each opcode
    makers: Ints  # the opcode that made each local's value

    def __init__(self) -> None:
        self.clues, self.opcode, self.operands = np.zeros(CLUES, np.int64), 0, 0
        self.echoes, self.makers = np.zeros(OPCODE_COUNT, np.int64), np.zeros(256, np.int32)
        self.shapes = np.empty(OPCODE_COUNT, np.int32)
        for first, (operands, takes, leaves) in _SHAPES.items():
            self.shapes[first:] = operands << 8 | takes << 3 | leaves

    def read(self, byte: int) -> None:
        if not self.operands or self.opcode == _SIMD:
            self.opcode = byte + 256 * (self.operands != 0)
            self.operands = self.shapes.item(self.opcode) >> 8
        elif self.operands < 0:
            self.operands += 1
        elif byte < 128:  # the last of a number
            self.operands -= 1
        self._push(BYTES, byte)
        self._push(INSTRUCTION, byte + 1)
        self.clues[ECHO] = self.echoes.item(self.opcode)
        if not self.operands:
            self._end_instruction(byte)

    def _end_instruction(self, last: int) -> None:
        clues, opcode = self.clues, self.opcode
        shape = self.shapes.item(opcode)
        maker = opcode + opcode // 256 * _UNUSED & 255
        self._push(OPCODES, maker)
        self._push(ECHO, last)
        self.echoes[opcode] = clues.item(ECHO)
        clues[INSTRUCTION] = clues[ECHO] = 0
        if _GET <= opcode <= _TEE:
            self._push(LOCALS, last)
            if opcode != _GET:
                self.makers[last] = clues.item(STACK) & 255
            maker = self.makers.item(last)
        clues[STACK] = clues.item(STACK) >> (shape & 56)
        if shape & 1:
            self._push(STACK, maker)

    def _push(self, clue: int, byte: int) -> None:
        self.clues[clue] = ((self.clues.item(clue) & _OLDER) << 8) + byte
