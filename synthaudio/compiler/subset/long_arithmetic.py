"""This LLVM text does the arithmetic that needs more than 128 bits.

Written in place, it would be bulky, or LLVM would call a C library that an exported player lacks.
A result of `{i128, i1}` is a number, and whether the true one was too large for it.
"""

HELPERS = """
define internal fastcc i256 @multiply(i128 %a, i128 %b) alwaysinline #0 {
  %a.wide = sext i128 %a to i256
  %b.wide = sext i128 %b to i256
  %product = mul i256 %a.wide, %b.wide
  ret i256 %product
}

define internal fastcc {i128, i1} @narrow(i256 %number) alwaysinline #0 {
  %low = trunc i256 %number to i128
  %back = sext i128 %low to i256
  %differs = icmp ne i256 %back, %number
  %half = insertvalue {i128, i1} poison, i128 %low, 0
  %result = insertvalue {i128, i1} %half, i1 %differs, 1
  ret {i128, i1} %result
}

; This gives the quotient of two numbers that have no sign, and whether anything is left over.
; It doubles the divisor until that is too large, and then takes one digit each time it halves it.
define internal fastcc {i256, i1} @divide(i256 %a, i256 %b) noinline #0 {
entry:
  br label %double
double:
  %large = phi i256 [%b, %entry], [%larger, %double]
  %doublings = phi i64 [0, %entry], [%more, %double]
  %larger = shl i256 %large, 1
  %more = add i64 %doublings, 1
  %is.enough = icmp ugt i256 %larger, %a
  br i1 %is.enough, label %halve, label %double
halve:
  %part = phi i256 [%large, %double], [%half, %halve]
  %left = phi i64 [%doublings, %double], [%fewer, %halve]
  %rest = phi i256 [%a, %double], [%new.rest, %halve]
  %digits = phi i256 [0, %double], [%quotient, %halve]
  %fits = icmp uge i256 %rest, %part
  %less = sub i256 %rest, %part
  %new.rest = select i1 %fits, i256 %less, i256 %rest
  %digit = zext i1 %fits to i256
  %moved = shl i256 %digits, 1
  %quotient = or i256 %moved, %digit
  %half = lshr i256 %part, 1
  %fewer = sub i64 %left, 1
  %is.last = icmp eq i64 %left, 0
  br i1 %is.last, label %done, label %halve
done:
  %is.inexact = icmp ne i256 %new.rest, 0
  %first = insertvalue {i256, i1} poison, i256 %quotient, 0
  %result = insertvalue {i256, i1} %first, i1 %is.inexact, 1
  ret {i256, i1} %result
}

define internal fastcc {i128, i1} @multiply_shift(i128 %a, i128 %b, i64 %count) noinline #0 {
  %product = call fastcc i256 @multiply(i128 %a, i128 %b)
  %count.wide = zext i64 %count to i256
  %shifted = ashr i256 %product, %count.wide
  %result = call fastcc {i128, i1} @narrow(i256 %shifted)
  ret {i128, i1} %result
}

define internal fastcc {i128, i1} @multiply_divide(i128 %a, i128 %b, i128 %c) noinline #0 {
  %product = call fastcc i256 @multiply(i128 %a, i128 %b)
  %divisor = sext i128 %c to i256
  %product.size = call i256 @llvm.abs(i256 %product, i1 0)
  %divisor.size = call i256 @llvm.abs(i256 %divisor, i1 0)
  %signs = xor i256 %product, %divisor
  %negative = icmp slt i256 %signs, 0
  %division = call fastcc {i256, i1} @divide(i256 %product.size, i256 %divisor.size)
  %size = extractvalue {i256, i1} %division, 0
  %inexact = extractvalue {i256, i1} %division, 1
  %down = sext i1 %inexact to i256
  %minus = sub i256 %down, %size
  %quotient = select i1 %negative, i256 %minus, i256 %size
  %result = call fastcc {i128, i1} @narrow(i256 %quotient)
  ret {i128, i1} %result
}

; The quotient is taken to 62 or 63 bits, with the last one set if anything was left over.
define internal fastcc double @true_divide(i128 %a, i128 %b) noinline #0 {
  %a.moved = add i128 %a, 9007199254740992
  %b.moved = add i128 %b, 9007199254740992
  %both = or i128 %a.moved, %b.moved
  %are.floats = icmp ult i128 %both, 18014398509481984
  br i1 %are.floats, label %short, label %long
short:
  %a.word = trunc i128 %a to i64
  %b.word = trunc i128 %b to i64
  %a.float = sitofp i64 %a.word to double
  %b.float = sitofp i64 %b.word to double
  %ratio = fdiv double %a.float, %b.float
  ret double %ratio
long:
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
  %division = call fastcc {i256, i1} @divide(i256 %top, i256 %bottom)
  %quotient = extractvalue {i256, i1} %division, 0
  %inexact = extractvalue {i256, i1} %division, 1
  %digits = trunc i256 %quotient to i64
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
