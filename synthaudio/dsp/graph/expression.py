"""The parser turns text such as "freq * 2 + wobble * 30" into a tree, and never calls `eval`."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Generic, NoReturn, TypeVar

from synthaudio.dsp.graph.functions import FUNCTIONS, LOOK_UP, MAX_ENTRIES
from synthaudio.schema.errors import PresetError, shown, unknown
from synthaudio.schema.limits import SYMBOLS

MAX_LENGTH = 10_000
MAX_DEPTH = 64

_LETTER = r"(?:[^\W\d]|[^\x00-\xbf\s×÷\u2000-\u2bff])"  # vowel signs are not \w in every script
NAME = rf"{_LETTER}(?:{_LETTER}|\d)*"
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{NAME}(?:\.{NAME})*)"
    r"|\*\*|[<>=!]=|\S"
)
_PERCENT = re.compile(r"(?<=[0-9])%(?![\w(.\[])|%\s*(?:[)*/,]|$)")
_COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_BINDING = {"+": 2, "-": 2, "*": 3, "/": 3, "%": 3, "**": 5} | dict.fromkeys(_COMPARISONS, 1)
_SIGN_BINDING = 4
_HINTS = {
    "^": "write a power as **",
    ",": "write decimals with a point",
    "[": "only a table of its own can be looked up, as in [1, 2.76, 5.4][index]",
    "=": "compare with ==",
    "#": "a note's name cannot go here; hz(3) is the frequency 3 semitones above A4",
    ")": "this bracket was never opened",
}
_UNITS = ("s", "sec", "ms", "hz", "khz", "db", "bpm")
_TYPESET = str.maketrans("−–×÷", "--*/")

Term = TypeVar("Term")


class ExpressionParser(Generic[Term]):
    """The parser reads one expression. Numbers become floats; `name` and `call` make the rest."""

    def __init__(
        self,
        text: str,
        name: Callable[[str], Term],
        call: Callable[[str, Sequence[Term | float]], Term],
    ) -> None:
        if len(text) > MAX_LENGTH:
            raise PresetError(f"an expression may have {MAX_LENGTH} characters, not {len(text)}")
        self.make_name, self.make_call = name, call
        self.text = unicodedata.normalize("NFC", text).translate(_TYPESET)
        self.tokens = list(_TOKEN.finditer(self.text))[::-1]
        SYMBOLS.spend(len(self.tokens))

    def whole(self) -> Term | float:
        number = self.expression(0, 0)
        if self.tokens:
            self.fail_after_operand("expected an operator such as + or *")
        return number

    def peek(self) -> str:
        return self.tokens[-1][0] if self.tokens else ""

    def accept(self, symbol: str) -> bool:
        found = self.peek() == symbol
        if found:
            self.tokens.pop()
        return found

    def fail(self, cause: str) -> NoReturn:
        place = f"at {shown(self.peek())}" if self.tokens else "at the end"
        raise PresetError(f"cannot read {shown(self.text)} {place}: {cause}")

    def fail_after_operand(self, cause: str) -> NoReturn:
        if self.peek().lower() in _UNITS:
            self.fail("leave out units: numbers are seconds or hertz, and db(-6) is a gain")
        self.fail(_HINTS.get(self.peek(), cause))

    def expression(self, weakest: int, depth: int) -> Term | float:
        if depth > MAX_DEPTH:
            self.fail(f"it nests more than {MAX_DEPTH} deep")
        left, compared = self.operand(depth), False
        while (binding := _BINDING.get(self.peek(), 0)) > weakest:
            if binding == 1 and compared:
                self.fail("comparisons do not chain; multiply them, as in (a < b) * (b < c)")
            if _PERCENT.match(self.text, self.tokens[-1].start()):
                self.fail("write a share as a fraction, such as 0.5")
            compared |= binding == 1
            symbol = self.tokens.pop()[0]
            right = self.expression(binding - (symbol == "**"), depth + 1)
            left = self.make_call(symbol, (left, right))
        return left

    def operand(self, depth: int) -> Term | float:
        if self.accept("-"):
            inner = self.expression(_SIGN_BINDING, depth + 1)
            return -inner if isinstance(inner, float) else self.make_call("*", (inner, -1.0))
        if self.accept("+"):
            return self.expression(_SIGN_BINDING, depth + 1)
        if self.accept("("):
            return self.closed(self.expression(0, depth + 1))
        if self.accept("["):
            return self.look_up(depth)
        if not self.tokens or not self.tokens[-1].lastgroup:
            self.fail("expected a number, a name or a bracket")
        if self.tokens[-1].lastgroup == "number":
            if not math.isfinite(float(self.peek())):
                self.fail("that number is too large")
            return float(self.tokens.pop()[0])
        name = self.tokens.pop()[0]
        return self.call(name, depth) if self.accept("(") else self.make_name(name)

    def call(self, name: str, depth: int) -> Term | float:
        if name not in FUNCTIONS:
            raise PresetError(unknown("function", name, FUNCTIONS))
        args = self.listed(depth)
        _, least, most = FUNCTIONS[name]
        call = self.closed(self.make_call(name, args))
        if not least <= len(args) <= most:
            count = least if least == most else f"{least} to {most}"
            raise PresetError(f"{name}() takes {count} value{'s' * (most > 1)}, not {len(args)}")
        return call

    def look_up(self, depth: int) -> Term | float:
        entries = self.listed(depth)
        self.closed(0.0, "]")
        if len(entries) > MAX_ENTRIES:
            raise PresetError(f"a table may have {MAX_ENTRIES:,} entries, not {len(entries):,}")
        if not self.accept("["):
            self.fail("say which entry of the table, as in [1, 2.76, 5.4][index]")
        return self.closed(self.make_call(LOOK_UP, (self.expression(0, depth + 1), *entries)), "]")

    def listed(self, depth: int) -> list[Term | float]:
        """Read expressions with commas between. A table may have one at its end too."""
        items = [self.expression(0, depth + 1)]
        while self.accept(",") and self.peek() != "]":
            items.append(self.expression(0, depth + 1))
        return items

    def closed(self, number: Term | float, bracket: str = ")") -> Term | float:
        if not self.accept(bracket):
            self.fail_after_operand("expected a closing bracket")
        return number
