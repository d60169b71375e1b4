"""A kernel for WebAssembly rounds as the engine's does, wherever a difference would grow.

An oscillator accumulates any error in its pitch, a resonant filter magnifies one in its tuning, and
a comparison can turn on the last bit. So the values that lead to those get the engine's fused
multiply-add. WebAssembly has none, so it is done in doubles.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from synthaudio.compiler.kernels.instructions import ELEMENTS, operations
from synthaudio.compiler.kernels.kernel import samples_at_once, width_for
from synthaudio.compiler.kernels.loop import LoopEmitter
from synthaudio.compiler.kernels.traced_program import TracedProgram
from synthaudio.dsp.graph.trace import F32, F64, I32, UpdateRate, Value

LANES, _ENGINE_LANES = 4, 8
_MARK = " ; fuse"
_COMPARISONS = ("less", "less_equal", "greater", "greater_equal")
_REGISTER = re.compile(r"%v\d+\b")
_LABEL = re.compile(r"^ *(?=\w+:$)", re.MULTILINE)
_OPERATION = re.compile(rf"(%v\d+) = (f\w+) contract <(\d+) x float> (.+), (.+){_MARK}")
_CALL = re.compile(r"@(fadd|fsub)\.([01])\.(\d+)\(.*\)")
_SAMPLES = re.compile(r"^samples:.*^samples_done:", re.DOTALL | re.MULTILINE)


class FusingEmitter(LoopEmitter):
    """This emitter marks the operations whose rounding matters, and then fuses those."""

    whole_numbers = 0

    def __init__(self, traced: TracedProgram, inputs: Sequence[str], voices: int) -> None:
        stores = traced.stores.values()
        everything = _ancestors([*traced.outputs, *stores])
        pitches = _ancestors(step for phase in stores for step in phase.args if step.op == "turn")
        # At audio rate the errors mostly cancel, and only a wave that has edges shows what is left.
        if not any(value.op == "gather" for value in everything):
            pitches = [value for value in pitches if value.update_rate < UpdateRate.AUDIO]
        pitches += _ancestors(value for value in everything if _is_count(value))
        others = _ancestors(v for v in everything if _is_threshold(v) or _is_tuning(v))
        self._sensitive = {value.id for value in (*pitches, *others)}
        self._glides = any(value.update_rate is UpdateRate.SLOW for value in pitches)
        # A group of voices shares its intervals of control rate, so a glide needs the same groups.
        lanes = _ENGINE_LANES if self._glides else LANES
        super().__init__(
            traced, inputs, width_for(voices, lanes), samples_at_once(voices, _ENGINE_LANES)
        )
        whole = "\n".join(self.text)
        uses = Counter(_REGISTER.findall(whole))
        fused = "".join(_fused(block, uses) for block in _LABEL.split(whole))
        fused = _SAMPLES.sub(lambda loops: _CALL.sub(r"\g<0> alwaysinline", loops[0]), fused)
        self.text = [fused, *(_multiply_add(*each) for each in sorted(set(_CALL.findall(fused))))]

    def _binary(self, value: Value, a: str, b: str) -> str:
        register = super()._binary(value, a, b)
        if value.id in self._exact:
            self.text[-1] += _MARK
        return register

    def _from_pool(self, value: Value) -> str:
        """Keep one copy of a constant, as WebAssembly spreads it over the lanes as it loads."""
        number = self(f"load {ELEMENTS[value.dtype]}, ptr {self._pooled(value, 1)}, align 4")
        return self.splat(number, value.dtype)

    def _positions(self, first: str) -> str:
        return first

    def _position(self, positions: str) -> str:
        """Work a position out, which saves a table. V8 converts a vector quicker than a scalar."""
        position = self(f"trunc i64 {self(f'add i64 {positions}, {self.sample}')} to i32")
        return self(f"sitofp {self.vector(I32)} {self.splat(position, I32)} to {self.vector(F32)}")

    @cached_property
    def _exact(self) -> set[int]:
        """Return the ids of the sensitive values, and of those that interpolate them."""
        control = self.control
        lines = [value for id, value in control.stand_ins.items() if id in self._sensitive]
        roots = [*lines, *control.updates.values(), control.too_long] if self._glides else lines
        return self._sensitive | {value.id for value in _ancestors(roots)}


def _ancestors(roots: Iterable[Value]) -> list[Value]:
    """Return these values, and all from which they are worked out."""
    return operations(roots, lambda _: False)


def _is_threshold(value: Value) -> bool:
    """Tell whether a value compares two signals. A check of a voice's level does not."""
    are_signals = all(a.dtype == F32 and a.update_rate is UpdateRate.AUDIO for a in value.args)
    return value.op in _COMPARISONS and are_signals and value.args[0].op != "absolute"


def _is_count(value: Value) -> bool:
    """Tell whether a value rounds a moving float64 to a whole number, as a pulse's count does."""
    is_whole = value.op == "convert" and value.dtype == I32 and value.args[0].dtype == F64
    return is_whole and value.update_rate > UpdateRate.NOTE


def _is_tuning(value: Value) -> bool:
    """Tell whether a value divides as in tuning a resonator for a note, or a filter each sample."""
    return value.op == "divide" and value.update_rate in (UpdateRate.NOTE, UpdateRate.AUDIO)


def _fused(block: str, uses: Counter[str]) -> str:
    """As LLVM does, fuse a product with a sum in the same block, if nothing else uses it."""
    products: dict[str, list[str]] = {}

    def rewrite(found: re.Match[str]) -> str:
        name, operation, lanes, *operands = found.groups()
        if operation == "fmul" and uses[name] == 2:
            products[name] = operands
        place = next((n for n, operand in enumerate(operands) if operand in products), None)
        if operation == "fmul" or place is None:
            return found[0]
        floats, terms = f"<{lanes} x float>", (*products[operands[place]], operands[1 - place])
        arguments = ", ".join(f"{floats} {term}" for term in terms)
        return f"{name} = call {floats} @{operation}.{place}.{lanes}({arguments})"

    return _OPERATION.sub(rewrite, block)


def _multiply_add(operation: str, place: str, lanes: str) -> str:
    """Define an addition or subtraction whose operand at `place` is a product, rounded once.

    It is bulky, so only an export inlines it, and only in the loops over samples.
    """
    floats, doubles = f"<{lanes} x float>", f"<{lanes} x double>"
    return f"""
define internal {floats} @{operation}.{place}.{lanes}({floats} %a, {floats} %b, {floats} %c)
    nounwind {{
  %x = fpext {floats} %a to {doubles}
  %y = fpext {floats} %b to {doubles}
  %term = fpext {floats} %c to {doubles}
  %product = fmul {doubles} %x, %y
  %sum = {operation} {doubles} {"%product, %term" if place == "0" else "%term, %product"}
  %rounded = fptrunc {doubles} %sum to {floats}
  ret {floats} %rounded
}}"""
