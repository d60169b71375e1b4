"""These are the 128-bit routines that LLVM's WebAssembly expects a C library to supply."""

_MULTIPLY = """
define hidden {i64, i64} @__multi3(i64 %a, i64 %a.high, i64 %b, i64 %b.high) noinline {
  %a0 = and i64 %a, 4294967295
  %a1 = lshr i64 %a, 32
  %b0 = and i64 %b, 4294967295
  %b1 = lshr i64 %b, 32
  %p00 = mul i64 %a0, %b0
  %p10 = mul i64 %a1, %b0
  %p01 = mul i64 %a0, %b1
  %p11 = mul i64 %a1, %b1
  %carry = lshr i64 %p00, 32
  %t = add i64 %p10, %carry
  %t0 = and i64 %t, 4294967295
  %t1 = lshr i64 %t, 32
  %u = add i64 %p01, %t0
  %u1 = lshr i64 %u, 32
  %x = mul i64 %a, %b.high
  %y = mul i64 %a.high, %b
  %s1 = add i64 %p11, %t1
  %s2 = add i64 %s1, %u1
  %s3 = add i64 %s2, %x
  %high = add i64 %s3, %y
  %low = mul i64 %a, %b
  %half = insertvalue {i64, i64} poison, i64 %low, 0
  %whole = insertvalue {i64, i64} %half, i64 %high, 1
  ret {i64, i64} %whole
}"""


def _shift(name: str, instruction: str) -> str:
    """Define a shift. `far` is the half that bits leave, and `near` the one that they enter."""
    is_left = instruction == "shl"
    far, near = ("low", "high") if is_left else ("high", "low")
    along, back = ("shl", "lshr") if is_left else ("lshr", "shl")
    return f"""
define hidden {{i64, i64}} @{name}(i64 %low, i64 %high, i32 %count) noinline {{
  %whole = zext i32 %count to i64
  %n = and i64 %whole, 63
  %rest = sub i64 63, %n
  %far = {instruction} i64 %{far}, %n
  %once = {back} i64 %{far}, 1
  %crossing = {back} i64 %once, %rest
  %staying = {along} i64 %{near}, %n
  %near = or i64 %staying, %crossing
  %almost = {instruction} i64 %{far}, 63
  %filling = {instruction} i64 %almost, 1
  %is.short = icmp ult i64 %whole, 64
  %{near}.new = select i1 %is.short, i64 %near, i64 %far
  %{far}.new = select i1 %is.short, i64 %far, i64 %filling
  %half = insertvalue {{i64, i64}} poison, i64 %low.new, 0
  %result = insertvalue {{i64, i64}} %half, i64 %high.new, 1
  ret {{i64, i64}} %result
}}"""


_SHIFTS = {"__ashlti3": "shl", "__lshrti3": "lshr", "__ashrti3": "ashr"}
HELPERS = _MULTIPLY + "".join(map(_shift, _SHIFTS, _SHIFTS.values()))
