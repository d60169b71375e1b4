"""A formula is an expression of params that the sequencer reads, worked out in float64."""

import math
from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

from synthaudio.compiler.subset.library import Doubles
from synthaudio.runtime.core import maths
from synthaudio.runtime.core.controls import Own
from synthaudio.runtime.core.ramp import Ramp


class Op(IntEnum):
    """Each operation but the first has the name of the numpy function that it stands for."""

    PARAM = 0
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    POWER = auto()
    MINIMUM = auto()
    MAXIMUM = auto()
    LESS = auto()
    LESS_EQUAL = auto()
    GREATER = auto()
    GREATER_EQUAL = auto()
    EQUAL = auto()
    NOT_EQUAL = auto()
    WHERE = auto()
    ABSOLUTE = auto()
    FLOOR = auto()
    SQRT = auto()
    EXP = auto()
    EXP2 = auto()
    LOG2 = auto()
    SIN = auto()
    TANH = auto()


class Instruction(NamedTuple):
    """An instruction names its result and operands by register. For `PARAM`, `a` is a control."""

    op: Op
    result: int
    a: int
    b: int = 0
    c: int = 0


@dataclass(eq=False)
class Formula:
    """A formula is a list of instructions, which leave the result in the last register.

    The result is clamped from `low` to `high`, and NaN counts as 0.
    """

    instructions: list[Instruction]
    registers: Doubles  # the constants are there from the start
    low: float
    high: float


Number = float | Formula


class Params:
    """This holds the ramp of every control, and works out formulas at the present frame."""

    ramps: list[Ramp]
    own: list[Own]  # while they are listed here, these override the ramps
    frame: int

    def __init__(self, ramps: list[Ramp], frame: int) -> None:
        self.ramps, self.frame = list(ramps), frame
        self.own = []

    def read(self, number: Number) -> float:
        return self.read_at(number, self.frame)

    def whole(self, number: Number) -> int:
        return round(self.read(number))

    def optional(self, number: Number | None) -> float | None:
        return None if number is None else self.read(number)

    def read_at(self, number: Number, frame: int) -> float:
        if not isinstance(number, Formula):
            return number
        registers = number.registers
        for op, result, a, b, c in number.instructions:
            if op == Op.PARAM:
                registers[result] = self._ramp(a).at(frame)
            else:
                operands = registers.item(a), registers.item(b), registers.item(c)
                registers[result] = _apply(op, operands)
        value = registers.item(-1)
        return min(max(0.0 if math.isnan(value) else value, number.low), number.high)

    def _ramp(self, control: int) -> Ramp:
        for own in self.own:
            if own.control == control:
                return own.ramp
        return self.ramps[control]


def _apply(op: Op, operands: tuple[float, float, float]) -> float:
    a, b, c = operands
    match op:
        case Op.ADD:
            return a + b
        case Op.SUBTRACT:
            return a - b
        case Op.MULTIPLY:
            return a * b
        case Op.DIVIDE:
            return maths.divide(a, b)
        case Op.POWER:
            return maths.power(a, b)
        case Op.MINIMUM:
            return a if a <= b or math.isnan(a) else b
        case Op.MAXIMUM:
            return a if a >= b or math.isnan(a) else b
        case Op.LESS:
            return float(a < b)
        case Op.LESS_EQUAL:
            return float(a <= b)
        case Op.GREATER:
            return float(a > b)
        case Op.GREATER_EQUAL:
            return float(a >= b)
        case Op.EQUAL:
            return float(a == b)
        case Op.NOT_EQUAL:
            return float(a != b)
        case Op.WHERE:
            return b if a else c
        case Op.ABSOLUTE:
            return abs(a)
        case Op.FLOOR:
            return maths.floor(a)
        case Op.SQRT:
            return maths.sqrt(a)
        case Op.EXP:
            return maths.exp(a)
        case Op.EXP2:
            return maths.exp2(a)
        case Op.LOG2:
            return maths.log2(a)
        case Op.SIN:
            return maths.sin(a)
        case _:
            return maths.tanh(a)
