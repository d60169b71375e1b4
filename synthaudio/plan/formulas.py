"""An expression that the sequencer reads is traced here into a formula."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from synthaudio.dsp.graph.functions import CONSTANTS
from synthaudio.dsp.graph.node import NumberKind
from synthaudio.dsp.graph.signal import Call, Name, Signal, terms
from synthaudio.runtime.core.formula import Formula, Instruction, Op
from synthaudio.schema.record import Record


class _Register(NDArrayOperatorsMixin):
    """This stands in for a number, so that a function's numpy code writes its own instructions."""

    dtype = np.float64

    def __init__(self, tracer: "_Tracer", number: int) -> None:
        self.tracer, self.number = tracer, number

    def astype(self, dtype: Any) -> "_Register":
        return self

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **_: Any) -> Any:
        return self.tracer.apply(Op[ufunc.__name__.upper()], *operands)

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> Any:
        if function is np.clip:
            return np.minimum(np.maximum(operands[0], operands[1]), operands[2])
        return self.tracer.apply(Op[function.__name__.upper()], *operands)


class _Tracer:
    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.values: list[float] = []

    def register(self, value: "float | _Register") -> _Register:
        if isinstance(value, _Register):
            return value
        self.values.append(value)
        return _Register(self, len(self.values) - 1)

    def apply(self, op: Op, *operands: "float | _Register") -> _Register:
        return self.add(op, *(self.register(operand).number for operand in operands))

    def add(self, op: Op, *numbers: int) -> _Register:
        result = self.register(0.0)
        self.instructions.append(Instruction(op, result.number, *numbers))
        return result


class Formulas:
    """This reads numbers for one preset. `controls` numbers its params, under their full names."""

    def __init__(self, controls: Mapping[str, int]) -> None:
        self._controls = controls

    def field(self, record: Record, name: str, scope: str = "") -> Any:
        """Return a record's field as a number, a formula, or whatever else it holds."""
        value = getattr(record, name)
        if not isinstance(value, Signal):
            return value
        kind = record.fields[name].kind
        assert isinstance(kind, NumberKind)
        return self.number(value, kind, scope)

    def number(self, value: float | Signal, kind: NumberKind, scope: str = "") -> float | Formula:
        if not isinstance(value, Signal):
            return value
        tracer, registers = _Tracer(), dict[int, _Register]()
        for term in terms(value):
            if isinstance(term, Call):
                register = term.apply([registers[id(operand)] for operand in term.args])
            elif isinstance(term, Name) and scope + term.name in self._controls:
                register = tracer.add(Op.PARAM, self._controls[scope + term.name])
            else:
                constant: Any = CONSTANTS[term.name] if isinstance(term, Name) else term
                register = tracer.register(constant)
            registers[id(term)] = register
        return Formula(
            tracer.instructions, np.array(tracer.values, np.float64), kind.low, kind.high
        )
