"""Arithmetic and comparison, which give CPython's result or else a fault."""

import ast

from synthaudio.compiler.subset.conversions import convert, is_whole, items_of, present
from synthaudio.compiler.subset.typesystem import (
    BOOL,
    FLOAT,
    INT,
    WIDE,
    Object,
    OutsideSubset,
    Tuple,
)
from synthaudio.compiler.subset.writer import Value, Writer, integer

# LLVM would call the C library for what these do, and an exported player has none to call.
HELPERS = """
define internal fastcc i256 @floor_divide(i256 %a, i256 %b) noinline #0 {
  %a.size = call i256 @llvm.abs(i256 %a, i1 0)
  %b.size = call i256 @llvm.abs(i256 %b, i1 0)
  %signs = xor i256 %a, %b
  %negative = icmp slt i256 %signs, 0
  %almost = sub i256 %b.size, 1
  %extra = select i1 %negative, i256 %almost, i256 0
  %top = add i256 %a.size, %extra
  %size = udiv i256 %top, %b.size
  %minus = sub i256 0, %size
  %quotient = select i1 %negative, i256 %minus, i256 %size
  ret i256 %quotient
}

; The quotient is taken to 62 or 63 bits, with the last one set if anything was left over.
define internal fastcc double @true_divide(i128 %a, i128 %b) noinline #0 {
  %a.size = call i128 @llvm.abs(i128 %a, i1 0)
  %b.size = call i128 @llvm.abs(i128 %b, i1 0)
  %a.zeros = call i128 @llvm.ctlz(i128 %a.size, i1 0)
  %b.zeros = call i128 @llvm.ctlz(i128 %b.size, i1 0)
  %a.shift = and i128 %a.zeros, 127
  %a.high = shl i128 %a.size, %a.shift
  %b.high = shl i128 %b.size, %b.zeros
  %a.wide = zext i128 %a.high to i256
  %top = shl i256 %a.wide, 62
  %bottom = zext i128 %b.high to i256
  %quotient = call fastcc i256 @floor_divide(i256 %top, i256 %bottom)
  %digits = trunc i256 %quotient to i64
  %digits.wide = zext i64 %digits to i256
  %product = mul i256 %digits.wide, %bottom
  %inexact = icmp ne i256 %product, %top
  %last = zext i1 %inexact to i64
  %marked = or i64 %digits, %last
  %rounded = sitofp i64 %marked to double
  %power.wide = sub i128 %b.zeros, %a.zeros
  %power = trunc i128 %power.wide to i64
  %exponent = add i64 %power, 961
  %bits = shl i64 %exponent, 52
  %scale = bitcast i64 %bits to double
  %size = fmul double %rounded, %scale
  %minus = fneg double %size
  %signs = xor i128 %a, %b
  %negative = icmp slt i128 %signs, 0
  %result = select i1 %negative, double %minus, double %size
  ret double %result
}
"""

_OF_FLOATS = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
_CHECKED = {ast.Add: "sadd", ast.Sub: "ssub", ast.Mult: "smul"}
_BITWISE = {ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor"}
_TESTS = {ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}
_OVERFLOW, _BY_ZERO = "the integer is too large", "division by zero"
Operator = type[ast.operator]


def number(out: Writer, value: Value) -> Value:
    """Return an operand as an int, a Wide or a float."""
    value = present(out, value)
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
        size = out(f"call double @llvm.fabs(double {out.double(value)})")
        out.require(out(f"fcmp olt double {size}, {2**63}.0"), "the float has no 64-bit integer")
        return integer(out(f"fptosi double {out.double(value)} to i64"))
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
        return _narrowed(out, _product(out, a, b))
    if op in _CHECKED:
        pair = f"{{{kind}, i1}}"
        result = out(f"call {pair} @llvm.{_CHECKED[op]}.with.overflow({kind} {a}, {kind} {b})")
        out.forbid(out(f"extractvalue {pair} {result}, 1"), _OVERFLOW)
        return out(f"extractvalue {pair} {result}, 0")
    if op in (ast.LShift, ast.RShift):
        out.require(out.compare("ult", b, kind[1:], kind), "the shift is negative or too long")
        if op is ast.RShift:
            return out(f"ashr {kind} {a}, {b}")
        shifted = out(f"shl {kind} {a}, {b}")
        out.require(out.compare("eq", out(f"ashr {kind} {shifted}, {b}"), a, kind), _OVERFLOW)
        return shifted
    if op not in (ast.FloorDiv, ast.Mod):
        raise OutsideSubset("** and @ work only on constants")
    if kind == "i128":
        quotient = _divided(out, out(f"sext i128 {a} to i256"), b)
    else:
        quotient = _floor_divide(out, a, b)
    return (
        out(f"sub {kind} {a}, {out(f'mul {kind} {quotient}, {b}')}") if op is ast.Mod else quotient
    )


def _floor_divide(out: Writer, a: str, b: str) -> str:
    out.require(out.compare("ne", b, "0"), _BY_ZERO)
    lowest, minus_one = out.compare("eq", a, str(-(2**63))), out.compare("eq", b, "-1")
    out.forbid(out(f"and i1 {lowest}, {minus_one}"), _OVERFLOW)
    quotient, rest = out(f"sdiv i64 {a}, {b}"), out(f"srem i64 {a}, {b}")
    opposite = out.compare("slt", out(f"xor i64 {rest}, {b}"), "0")
    too_high = out(f"and i1 {out.compare('ne', rest, '0')}, {opposite}")
    return out(f"sub i64 {quotient}, {out.boolean(too_high).word}")


def _product(out: Writer, a: str, b: str) -> str:
    return out(f"mul i256 {out(f'sext i128 {a} to i256')}, {out(f'sext i128 {b} to i256')}")


def _divided(out: Writer, top: str, bottom: str) -> str:
    out.require(out.compare("ne", bottom, "0", "i128"), _BY_ZERO)
    bottom = out(f"sext i128 {bottom} to i256")
    return _narrowed(out, out(f"call fastcc i256 @floor_divide(i256 {top}, i256 {bottom})"))


def _narrowed(out: Writer, huge: str) -> str:
    narrow = out(f"trunc i256 {huge} to i128")
    out.require(out.compare("eq", out(f"sext i128 {narrow} to i256"), huge, "i256"), _OVERFLOW)
    return narrow


def scaled(out: Writer, op: Operator, a: Value, b: Value, c: Value) -> Value:
    """Work out `a * b // c` or `a * b >> c`, where a Wide product may have 256 bits."""
    a, b, c = (number(out, each) for each in (a, b, c))
    kinds = {a.type, b.type, c.type}
    if FLOAT in kinds or kinds == {INT}:
        return binary(out, op, binary(out, ast.Mult, a, b), c)
    product = _product(out, out.i128(a), out.i128(b))
    if op is ast.FloorDiv:
        return out.from_i128(_divided(out, product, out.i128(c)))
    count = to_int(out, c).word
    out.require(out.compare("ult", count, "256"), "the shift is negative or too long")
    count = out(f"zext i64 {count} to i256")
    return out.from_i128(_narrowed(out, out(f"ashr i256 {product}, {count}")))


def _true_divide(out: Writer, a: Value, b: Value) -> Value:
    top, bottom = out.i128(a), out.i128(b)
    out.require(out.compare("ne", bottom, "0", "i128"), _BY_ZERO)
    return out.from_double(out(f"call fastcc double @true_divide(i128 {top}, i128 {bottom})"))


def negative(out: Writer, value: Value) -> Value:
    value = number(out, value)
    if value.type == FLOAT:
        return out.from_double(out(f"fneg double {out.double(value)}"))
    return binary(out, ast.Sub, integer(0), value)


def compare(out: Writer, op: type[ast.cmpop], a: Value, b: Value) -> str:
    """Return the condition. Tuples compare item by item, and objects by identity."""
    if op not in _TESTS:
        raise OutsideSubset("`in` works only on a tuple that is written out")
    if op is ast.NotEq:
        return out.negated(compare(out, ast.Eq, a, b))
    a, b, test = present(out, a), present(out, b), _TESTS[op]
    if isinstance(a.type, Tuple):
        result = "true" if test in ("eq", "le", "ge") else "false"
        for x, y in reversed(list(zip(items_of(a), items_of(b), strict=True))):
            same, decided = compare(out, ast.Eq, x, y), compare(out, op, x, y)
            result = out(f"select i1 {same}, i1 {result}, i1 {decided}")
        return result
    if isinstance(a.type, Object) and test == "eq":
        return out.compare("eq", a.word, convert(out, b, a.type).word)
    a, b = number(out, a), number(out, b)
    if FLOAT in (a.type, b.type):
        left, right = (out.double(_exactly_float(out, each)) for each in (a, b))
        return out(f"fcmp o{test} double {left}, {right}")
    test = test if test == "eq" else f"s{test}"
    if WIDE in (a.type, b.type):
        return out.compare(test, out.i128(a), out.i128(b), "i128")
    return out.compare(test, a.word, b.word)


def _exactly_float(out: Writer, value: Value) -> Value:
    """Python compares an integer with a float exactly, which a conversion can do only to 2**53."""
    if value.type == FLOAT:
        return value
    value = to_int(out, value)
    small = out.compare("ule", out(f"add i64 {value.word}, {2**53}"), str(2**54))
    out.require(small, "the integer is too large to compare with a float")
    return convert(out, value, FLOAT)
