"""The tracer's values stand in for arrays and record what numpy code does, for compiling."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from synthaudio.dsp.graph.copies import Copies, depth
from synthaudio.schema.errors import PresetError

F32, F64, I32, U32, BOOL = map(np.dtype, ("float32", "float64", "int32", "uint32", "bool"))

MAX_OPERATIONS = 40_000  # the time to compile grows faster than these
_TYPE_RANK = {dtype: rank for rank, dtype in enumerate((BOOL, I32, U32, F32, F64))}
COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
BITWISE = {"bitwise_and", "bitwise_or", "bitwise_xor"}
INSTRUCTIONS = {
    *("add", "subtract", "multiply", "divide", "negative", "sqrt", "left_shift", "right_shift"),
    *COMPARISONS,
    *BITWISE,
}
_NEUTRAL = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1}
# Functions that are written in terms of those instructions; approximations.py fills this in.
COMPOSITES: dict[str, Callable[..., Any]] = {}


class UpdateRate(IntEnum):
    """The rate says how often a value can change, and so where in the loop it is computed."""

    CONSTANT = 0
    NOTE = 1  # only when a command arrives
    SLOW = 2  # a function of time alone, such as an envelope
    AUDIO = 3


class Tape:
    """A tape records every distinct operation of one trace, in order."""

    def __init__(self) -> None:
        self._known: dict[tuple[Any, ...], Value] = {}
        self._smooth = False
        self.corners: dict[int, list[Value]] = {}

    def record(
        self,
        op: str,
        dtype: np.dtype[Any],
        *args: "Value",
        detail: Any = None,
        update_rate: UpdateRate = UpdateRate.CONSTANT,
        copies: Copies | None = None,
    ) -> "Value":
        """Return the value of an operation. It differs among `copies`, and as its operands do."""
        key = (op, dtype, detail, *(arg.id for arg in args))
        if key not in self._known:
            if len(self._known) >= MAX_OPERATIONS:
                raise PresetError(
                    f"this graph needs over {MAX_OPERATIONS:,} operations a sample;"
                    " split it into several instruments"
                )
            update_rate = max([update_rate, *(arg.update_rate for arg in args)])
            if update_rate is UpdateRate.SLOW and dtype.kind in "iu" and not self._smooth:
                update_rate = UpdateRate.AUDIO  # whole numbers cannot be interpolated
            value = Value(self, len(self._known), op, dtype, args, detail, update_rate)
            value.copies = max([copies, *(arg.copies for arg in args)], key=depth)
            self._known[key] = value
        value = self._known[key]
        if dtype == BOOL and op in COMPARISONS:
            self.corner(value, value)
        return value

    def constant(self, number: Any, dtype: np.dtype[Any]) -> "Value":
        return self.record("constant", dtype, detail=np.array(number).astype(dtype).tobytes())

    def across(self, copies: Copies, how: str, value: "Value") -> "Value":
        """Combine a value of all these copies into one: by `add`, `maximum` or `bitwise_or`."""
        combined = self.record(
            "across", value.dtype, value, detail=(copies, how), update_rate=UpdateRate.NOTE
        )
        combined.copies = copies.outer
        return combined

    def corner(self, value: "Value", sign: "Value") -> None:
        """Record that `value` may jump or bend wherever `sign` changes."""
        if sign.update_rate is UpdateRate.SLOW and not self._smooth:
            self.corners.setdefault(value.id, []).append(sign)

    @contextmanager
    def smooth(self) -> Iterator[None]:
        """Trace a smooth function, whose branches and bit tricks must not count as corners."""
        outer, self._smooth = self._smooth, True
        yield
        self._smooth = outer


class Value(NDArrayOperatorsMixin):
    """A traced value stands for one number a voice, known only by the operation that makes it."""

    __slots__ = ("args", "copies", "detail", "dtype", "id", "op", "tape", "update_rate")

    def __init__(
        self,
        tape: Tape,
        id: int,
        op: str,
        dtype: np.dtype[Any],
        args: tuple["Value", ...],
        detail: Any,
        update_rate: UpdateRate,
    ) -> None:
        self.tape, self.id, self.op, self.dtype = tape, id, op, dtype
        self.args, self.detail, self.update_rate = args, detail, update_rate
        self.copies: Copies | None = None

    @property
    def number(self) -> Any:
        """Return the value of a constant, or None for anything else."""
        return np.frombuffer(self.detail, self.dtype)[0] if self.op == "constant" else None

    def astype(self, dtype: Any) -> "Value":
        """Convert to another type. Floats saturate when they become integers, and NaN gives 0."""
        dtype = np.dtype(dtype)
        if dtype not in (F32, F64, I32, U32, BOOL):
            refuse(f"astype({dtype})")
        if dtype == self.dtype:
            return self
        if dtype == BOOL:
            return self._apply("not_equal", self, 0)
        if self.dtype.kind == "f" and dtype.kind != "f":
            return self.tape.record("convert", dtype, saturate(self, dtype))
        if self.op == "constant":
            return self.tape.constant(self.number, dtype)
        return self.tape.record("convert", dtype, self)

    def view(self, dtype: Any) -> "Value":
        dtype = np.dtype(dtype)
        if dtype not in (F32, I32, U32) or self.dtype.itemsize != 4:
            refuse(f"view({dtype}) of {self.dtype}")
        return self.tape.record("view", dtype, self)

    def __bool__(self) -> NoReturn:
        raise PresetError("a signal cannot decide an `if`, as voices differ; use np.where")

    def __float__(self) -> NoReturn:
        raise PresetError("a signal is not one number; use numpy's functions, not math's")

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        refuse("making an array of a signal")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        if method != "__call__" or kwargs.keys() - {"out"}:
            refuse(f"np.{ufunc.__name__}.{method} with those arguments")
        return self._apply(ufunc.__name__, *args)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is np.where:
            return self._select(*args)
        if function.__name__ not in COMPOSITES or kwargs:
            refuse(f"np.{function.__name__}")
        return COMPOSITES[function.__name__](*args)

    def _unify(self, args: tuple[Any, ...], real: bool = False) -> list["Value"]:
        """Bring operands to the broadest of their types. Plain floats count as float32."""
        dtype = max(F32 if real else BOOL, *map(_type_of, args), key=_TYPE_RANK.__getitem__)
        return [
            arg.astype(dtype) if isinstance(arg, Value) else self.tape.constant(arg, dtype)
            for arg in args
        ]

    def _select(self, condition: Any, *options: Any) -> "Value":
        yes, no = self._unify(options, real=not any(isinstance(o, Value) for o in options))
        if not isinstance(condition, Value):
            return yes if condition else no
        condition = condition.astype(BOOL)
        if condition.op == "constant" or yes is no:
            return yes if condition.number else no
        return self.tape.record("select", yes.dtype, condition, yes, no)

    def _apply(self, op: str, *operands: Any) -> "Value":
        if op not in INSTRUCTIONS and op not in COMPOSITES:
            refuse(f"np.{op}")
        args = self._unify(operands, real=op in ("divide", "sqrt"))
        if all(arg.op == "constant" for arg in args):
            folded = getattr(np, op)(*(arg.number for arg in args))
            return self.tape.constant(folded, folded.dtype)
        if op in COMPOSITES:
            composite: Value = COMPOSITES[op](*args)
            return composite
        dtype = args[0].dtype
        if dtype == BOOL and op not in BITWISE:
            return self._apply(op, *(arg.astype(I32) for arg in args))
        if dtype.kind == "f" and (op in BITWISE or op.endswith("shift")):
            refuse(f"np.{op} of floats")
        if op.endswith("shift"):
            args[1] = args[1] & 31  # a longer shift is undefined
        return _simplified(op, *args)


def _type_of(operand: Any) -> np.dtype[Any]:
    if isinstance(operand, Value):
        return operand.dtype
    if isinstance(operand, float | np.floating):
        return F32
    if not isinstance(operand, int | np.integer | np.bool_):
        refuse(f"mixing a signal with {type(operand).__name__}")
    return BOOL if isinstance(operand, bool | np.bool_) else I32


def _simplified(op: str, *args: Value) -> Value:
    """Record an instruction, dropping identities and hoisting work to a slower update rate."""
    first, last = args[0], args[-1]
    if op in ("add", "multiply") and first.update_rate < last.update_rate:
        return _simplified(op, last, first)
    if last.op == "constant" and last.number == _NEUTRAL.get(op):
        return first
    # By way of a reciprocal, index / 41 would fall short of 1.
    is_of_index = first.copies and first.update_rate is UpdateRate.NOTE
    if op == "divide" and last.update_rate < first.update_rate and not is_of_index:
        quotient: Value = first * (1 / last)
        return quotient
    if (
        op == first.op == "multiply"
        and max(last.update_rate, first.args[1].update_rate) < first.args[0].update_rate
    ):
        product: Value = first.args[0] * (first.args[1] * last)
        return product
    return first.tape.record(op, BOOL if op in COMPARISONS else first.dtype, *args)


def saturate(x: Any, dtype: np.dtype[Any]) -> Any:
    """Bring floats into an integer type's range; LLVM's cast is undefined outside it."""
    limits = np.iinfo(dtype)
    highest = float(np.nextafter(x.dtype.type(limits.max + 1), x.dtype.type(0)))
    x = np.where(x == x, x, 0)
    x = np.where(x > limits.min, x, limits.min)
    return np.where(x < highest, x, highest)


def refuse(what: str) -> NoReturn:
    known = ", ".join(sorted({*INSTRUCTIONS, *COMPOSITES, "where"}))
    raise PresetError(f"{what} cannot be compiled. A node may use: {known}")
