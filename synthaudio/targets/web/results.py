"""A function that returns several words is made to leave all but the first in fixed places.

Those lie at the start of memory, past the far end of the stack. LLVM would give each caller a frame
for them, which makes a download 2% larger. It can also use WebAssembly's own multiple results, but
that is experimental, and version 22 then compiles the runtime wrongly.
"""

import re
from itertools import count

_ROW = r"(?:\{ i64(?:, i64)+ \}|i128)"
# What is said of the old result, such as its range, goes with it.
_DEFINITION = re.compile(rf"^define internal fastcc [^@{{]*?{_ROW} @", re.MULTILINE)
_RETURN = re.compile(rf"ret ({_ROW}) (.*)")
_CALL = re.compile(rf"(%\S+) = (?:tail )?call fastcc [^@{{]*?({_ROW}) (@.*)")
_EFFECTS = re.compile(r"\b(memory\([^)]*\)|speculatable|returned)")  # which are no longer true


def with_fixed_results(text: str) -> str:
    """Rewrite the text of a module that has been optimised. It then needs inlining and `sroa`."""
    rows = sorted({row for row, _ in _RETURN.findall(text)} | {c[1] for c in _CALL.findall(text)})
    names = (f"%first.{number}" for number in count())

    def at_return(found: re.Match[str]) -> str:
        name, (row, value) = next(names), found.groups()
        return f'{name} = call i64 @"put {row}"({row} {value})\nret i64 {name}'

    def at_call(found: re.Match[str]) -> str:
        name, (result, row, call) = next(names), found.groups()
        return f'{name} = call fastcc i64 {call}\n{result} = call {row} @"get {row}"(i64 {name})'

    text = _DEFINITION.sub("define internal fastcc i64 @", _EFFECTS.sub("", text))
    text = _CALL.sub(at_call, _RETURN.sub(at_return, text))
    return "\n".join([text, *map(_helpers, rows)])


def _words(row: str) -> int:
    return row.count("i64") or 2


def _helpers(row: str) -> str:
    """Define the functions that put a row of words in their places, and get it back."""
    put, get = [f"store {row} %row, ptr %room"], ["store i64 %first, ptr %room"]
    for n in range(1, _words(row)):
        place = f"%at{n} = getelementptr i64, ptr %room, i64 {n}"
        word = f"inttoptr (i32 {8 * n} to ptr)"
        put += [place, f"%w{n} = load i64, ptr %at{n}", f"store i64 %w{n}, ptr {word}"]
        get += [place, f"%w{n} = load i64, ptr {word}", f"store i64 %w{n}, ptr %at{n}"]
    begin = f"alwaysinline {{\n%room = alloca {row}"
    put = [f'define internal i64 @"put {row}"({row} %row) {begin}', *put]
    get = [f'define internal {row} @"get {row}"(i64 %first) {begin}', *get]
    put += ["%first = load i64, ptr %room", "ret i64 %first", "}"]
    get += [f"%row = load {row}, ptr %room", f"ret {row} %row", "}"]
    return "\n".join(put + get)
