"""This module compiles arithmetic, which gives CPython's result or else a fault."""

import ast

from synthaudio.compiler.subset.conversions import convert, is_whole, without_none
from synthaudio.compiler.subset.typesystem import BOOL, FLOAT, INT, WIDE, OutsideSubset
from synthaudio.compiler.subset.writer import Value, Writer, integer

_OF_FLOATS = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
_CHECKED = {ast.Add: "sadd", ast.Sub: "ssub", ast.Mult: "smul"}
_BITWISE = {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
_OVERFLOW, _BY_ZERO = "the integer is too large", "division by zero"
Operator = type[ast.operator]


def number(out: Writer, value: Value) -> Value:
    """Return an operand as an int, a Wide or a float."""
    value = without_none(out, value)
    if is_whole(value.type):
        return integer(value.word)
    if value.type not in (WIDE, FLOAT):
        raise OutsideSubset(f"expected a number, not {value.type}")
    return value


def to_float(out: Writer, value: Value) -> Value:
    value = number(out, value)
    if value.type == WIDE:
        return _true_divide(out, value, integer(1))
    return convert(out, value, FLOAT)


def to_int(out: Writer, value: Value) -> Value:
    """Round towards zero, as `int` does."""
    value = number(out, value)
    if value.type == FLOAT:
        x = out.double(value)
        above = out(f"fcmp oge double {x}, {-(2**63)}.0")
        below = out(f"fcmp olt double {x}, {2**63}.0")
        out.require(out(f"and i1 {above}, {below}"), "the float has no 64-bit integer")
        return integer(out(f"fptosi double {x} to i64"))
    if value.type == WIDE:
        low, high = value.words
        out.require(out.compare("eq", out(f"ashr i64 {low}, 63"), high), _OVERFLOW)
    return integer(value.words[0])


def binary(out: Writer, op: Operator, a: Value, b: Value) -> Value:
    if op in _BITWISE and a.type == b.type == BOOL:
        return Value(BOOL, (out(f"{_BITWISE[op]} i64 {a.word}, {b.word}"),))
    a, b = number(out, a), number(out, b)
    if FLOAT in (a.type, b.type):
        if op not in _OF_FLOATS:
            raise OutsideSubset("floats have only + - * and /")
        x, y = (out.double(to_float(out, each)) for each in (a, b))
        if op is ast.Div:
            out.require(out(f"fcmp une double {y}, 0.0"), _BY_ZERO)
        return out.from_double(out(f"{_OF_FLOATS[op]} double {x}, {y}"))
    if op is ast.Div:
        return _true_divide(out, a, b)
    if op in (ast.LShift, ast.RShift):
        b = to_int(out, b)
    if WIDE in (a.type, b.type):
        return out.from_i128(_of_integers(out, op, "i128", out.i128(a), out.i128(b)))
    return integer(_of_integers(out, op, "i64", a.word, b.word))


def _of_integers(out: Writer, op: Operator, kind: str, a: str, b: str) -> str:
    if op in _BITWISE:
        return out(f"{_BITWISE[op]} {kind} {a}, {b}")
    if op is ast.Mult and kind == "i128":
        return _checked(out, kind, f"@multiply_shift(i128 {a}, i128 {b}, i64 0)")
    if op in _CHECKED:
        return _checked(out, kind, f"@llvm.{_CHECKED[op]}.with.overflow({kind} {a}, {kind} {b})")
    if op is ast.RShift:
        return out(f"ashr {kind} {a}, {_shift_count(out, kind, b, int(kind[1:]))}")
    if op is ast.LShift:
        count = _shift_count(out, kind, b, int(kind[1:]))
        shifted = out(f"shl {kind} {a}, {count}")
        is_intact = out.compare("eq", out(f"ashr {kind} {shifted}, {count}"), a, kind)
        # A count that was cut down turns -1 into the lowest number, which is not the answer.
        is_exact = out(
            f"or i1 {out.compare('eq', count, b, kind)}, {out.compare('eq', a, '0', kind)}"
        )
        out.require(out(f"and i1 {is_intact}, {is_exact}"), _OVERFLOW)
        return shifted
    if op not in (ast.FloorDiv, ast.Mod):
        raise OutsideSubset("** and @ work only on constants")
    if op is ast.Mod and not b.isdigit():
        # Dividing by 1 leaves the same as by -1, and cannot overflow.
        b = out(f"select i1 {out.compare('eq', b, '-1', kind)}, {kind} 1, {kind} {b}")
    quotient = _multiply_divide(out, a, "1", b) if kind == "i128" else _floor_divide(out, a, b)
    if op is ast.FloorDiv:
        return quotient
    return out(f"sub {kind} {a}, {out(f'mul {kind} {quotient}, {b}')}")


def _checked(out: Writer, kind: str, call: str) -> str:
    """Make a call that gives a number, and whether it overflowed."""
    pair, convention = f"{{{kind}, i1}}", "" if call.startswith("@llvm") else "fastcc "
    result = out(f"call {convention}{pair} {call}")
    out.forbid(out(f"extractvalue {pair} {result}, 1"), _OVERFLOW)
    return out(f"extractvalue {pair} {result}, 0")


def _shift_count(out: Writer, kind: str, count: str, bits: int) -> str:
    if count.isdigit():
        return str(min(int(count), bits - 1))
    out.require(out.compare("sge", count, "0", kind), "the shift is negative")
    return out(f"call {kind} @llvm.umin({kind} {count}, {kind} {bits - 1})")


def _floor_divide(out: Writer, a: str, b: str) -> str:
    if b.isdigit() and int(b).bit_count() == 1:
        return out(f"ashr i64 {a}, {int(b).bit_length() - 1}")
    return out.idiom(_quotient, integer(a), integer(b)).word


def _quotient(out: Writer, top: Value, bottom: Value) -> Value:
    a, b = top.word, bottom.word
    out.require(out.compare("ne", b, "0"), _BY_ZERO)
    lowest, minus_one = out.compare("eq", a, str(-(2**63))), out.compare("eq", b, "-1")
    out.forbid(out(f"and i1 {lowest}, {minus_one}"), _OVERFLOW)
    quotient, rest = out(f"sdiv i64 {a}, {b}"), out(f"srem i64 {a}, {b}")
    opposite = out.compare("slt", out(f"xor i64 {rest}, {b}"), "0")
    too_high = out(f"and i1 {out.compare('ne', rest, '0')}, {opposite}")
    return integer(out(f"sub i64 {quotient}, {out.boolean(too_high).word}"))


def _multiply_divide(out: Writer, a: str, b: str, c: str) -> str:
    out.require(out.compare("ne", c, "0", "i128"), _BY_ZERO)
    return _checked(out, "i128", f"@multiply_divide(i128 {a}, i128 {b}, i128 {c})")


def scaled(out: Writer, op: Operator, a: Value, b: Value, c: Value) -> Value:
    """Work out `a * b // c` or `a * b >> c`, where a Wide product may have 256 bits."""
    a, b, c = (number(out, each) for each in (a, b, c))
    kinds = {a.type, b.type, c.type}
    if FLOAT in kinds or kinds == {INT}:
        return binary(out, op, binary(out, ast.Mult, a, b), c)
    x, y = out.i128(a), out.i128(b)
    if op is ast.FloorDiv:
        return out.from_i128(_multiply_divide(out, x, y, out.i128(c)))
    count = _shift_count(out, "i64", to_int(out, c).word, 256)
    return out.from_i128(_checked(out, "i128", f"@multiply_shift(i128 {x}, i128 {y}, i64 {count})"))


def quotient_and_remainder(out: Writer, a: Value, b: Value) -> list[Value]:
    """Compile `divmod` with one division. The product may wrap, as the remainder always fits."""
    a, b = number(out, a), number(out, b)
    quotient = binary(out, ast.FloorDiv, a, b)
    if quotient.type == INT:
        whole = out(f"mul i64 {quotient.word}, {b.word}")
        return [quotient, integer(out(f"sub i64 {a.word}, {whole}"))]
    whole = out(f"mul i128 {out.i128(quotient)}, {out.i128(b)}")
    return [quotient, out.from_i128(out(f"sub i128 {out.i128(a)}, {whole}"))]


def _true_divide(out: Writer, a: Value, b: Value) -> Value:
    top, bottom = out.i128(a), out.i128(b)
    out.require(out.compare("ne", bottom, "0", "i128"), _BY_ZERO)
    return out.from_double(out(f"call fastcc double @true_divide(i128 {top}, i128 {bottom})"))


def negative(out: Writer, value: Value) -> Value:
    value = number(out, value)
    if value.type == FLOAT:
        return out.from_double(out(f"fneg double {out.double(value)}"))
    return binary(out, ast.Sub, integer(0), value)
