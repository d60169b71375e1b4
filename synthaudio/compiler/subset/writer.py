"""This module writes the LLVM text of one function, in terms of typed rows of words."""

import re
import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

from synthaudio.compiler.subset.typesystem import BOOL, FLOAT, INT, NONE, WIDE, Type

DEEPEST = 500  # recursive calls, which must fit on the small stack of an audio thread
_TARGETS = re.compile(r"label %(\w+)")


class Value(NamedTuple):
    """A value is a type and its words. Each word is an i64 register, or a number as text."""

    type: Type
    words: Sequence[str]

    @property
    def word(self) -> str:
        (word,) = self.words
        return word


NOTHING = Value(NONE, ())


def integer(word: str | int) -> Value:
    return Value(INT, (str(word),))


def float_word(number: float) -> str:
    return str(struct.unpack("q", struct.pack("d", number))[0])


def result_type(size: int) -> str:
    """Return LLVM's type for a result: a fault's number, or 0, and then the value's words."""
    return "{" + ", ".join(["i64"] * (1 + size)) + "}"


class Writer:
    """A writer collects the instructions of one function.

    `number_fault` gives each cause of a fault the number under which it is reported.
    """

    lanes = 16  # of a loop over arrays, where their number cannot change the result
    padding = "0"  # for the words of a union that its member leaves over
    attributes = "optsize"  # of every function

    def __init__(self, result: Type, number_fault: Callable[[str], int]) -> None:
        self.result, self._number_fault = result, number_fault
        self.region = "%region"  # where new objects go
        self.callees: list[str] = []
        self.helpers: list[str] = []  # the text of functions that others may have written too
        self._slots: list[str] = []
        self._lines: list[str] = []
        self._faults: list[str] = []
        self._block, self._count = "start", 0
        # A mark says that a variable has been assigned. These are the ones that are set on every
        # path to here, and to each label.
        self._marks: frozenset[str] | None = frozenset()  # None where nothing leads
        self._marks_at: dict[str, frozenset[str]] = {}
        self._tested_marks: dict[str, None] = {}
        self._settings: list[tuple[int, str]] = []  # each mark, and a line after which it is set

    def __call__(self, instruction: str) -> str:
        """Add an instruction, and return the register of its result."""
        self._count += 1
        self._lines.append(f"%v{self._count} = {instruction}")
        return f"%v{self._count}"

    def write(self, instruction: str) -> None:
        self._lines.append(instruction)

    @property
    def length(self) -> int:
        return len(self._slots) + len(self._lines)

    def text(self, name: str, parameters: int, is_inlined: bool, is_recursive: bool) -> str:
        """Return the whole function. It takes %region and %depth, then %p0, %p1 and so on."""
        result, words = result_type(self.result.size), (f"i64 %p{n}" for n in range(parameters))
        signature = ", ".join(["i64 %region", "i64 %depth", *words])
        attributes = "alwaysinline #0" if is_inlined else "#0"
        lines = [f'define internal fastcc {result} @"{name}"({signature}) {attributes} {{']
        lines += [
            "entry:",
            *self._slots,
            *(f"{mark} = alloca i1\nstore i1 0, ptr {mark}" for mark in self._tested_marks),
            f"%deeper = add i64 {'%depth, 1' if is_recursive else '0, 0'}",
        ]
        faults = self._faults
        if is_recursive:
            lines += [f"%is.shallow = icmp ult i64 %depth, {DEEPEST}"]
            lines += ["br i1 %is.shallow, label %start, label %fault, !prof !0"]
            faults = [*faults, f"[{self._number_fault('the recursion is too deep')}, %entry]"]
        else:
            lines += ["br label %start"]
        body = list(self._lines)
        for line, mark in self._settings:
            if mark in self._tested_marks:
                body[line] += f"\nstore i1 1, ptr {mark}"
        lines += ["start:", *body, "unreachable"]
        if faults:
            lines += ["fault:", f"%fault.number = phi i64 {', '.join(faults)}"]
            lines += [f"%failed = insertvalue {result} poison, i64 %fault.number, 0"]
            lines += [f"ret {result} %failed"]
        return "\n".join([*lines, "}"])

    @staticmethod
    def entry_text(symbol: str, inner: str) -> str:
        """Return the function by which other code calls `inner`. It gives a fault's number."""
        return f"""define i64 @{symbol}(i64 %region, i64 %words) #0 {{
            %result = call fastcc {result_type(0)} @"{inner}"(i64 %region, i64 0, i64 %words)
            %fault = extractvalue {result_type(0)} %result, 0
            ret i64 %fault
            }}"""

    # Control flow

    def new_label(self) -> str:
        self._count += 1
        return f"b{self._count}"

    def begin(self, label: str) -> None:
        """Fall through into a new block."""
        self.end(f"br label %{label}", label)

    def end(self, terminator: str, following: str | None = None) -> None:
        """Finish this block, and go on writing in another, which may be unreachable."""
        self._block = following or self.new_label()
        self._lines += [terminator, f"{self._block}:"]
        if (marks := self._marks) is not None:
            for label in _TARGETS.findall(terminator):
                self._marks_at[label] = self._marks_at.get(label, marks) & marks
        self._marks = self._marks_at.get(self._block)

    def jump(self, label: str) -> None:
        self.end(f"br label %{label}")

    def jump_unless(self, condition: str, label: str) -> None:
        onward = self.new_label()
        self.end(f"br i1 {condition}, label %{onward}, label %{label}", onward)

    def require(self, condition: str, cause: str) -> None:
        """Fault unless the condition holds."""
        self._leave_unless(condition, str(self._number_fault(cause)))

    def insist(self, condition: str, cause: str) -> None:
        """Fault unless the condition of an `assert` holds."""
        self.require(condition, cause)

    def forbid(self, condition: str, cause: str) -> None:
        """Fault if the condition holds."""
        self._faults.append(f"[{self._number_fault(cause)}, %{self._block}]")
        onward = self.new_label()
        self.end(f"br i1 {condition}, label %fault, label %{onward}, !prof !1", onward)

    def _leave_unless(self, condition: str, number: str) -> None:
        self._faults.append(f"[{number}, %{self._block}]")
        onward = self.new_label()
        self.end(f"br i1 {condition}, label %{onward}, label %fault, !prof !0", onward)

    def call(self, name: str, result: Type, words: Sequence[str]) -> Value:
        """Call a compiled function, and pass on its fault if it has one."""
        self.callees.append(name)
        kind = result_type(result.size)
        given = ", ".join(f"i64 {word}" for word in (self.region, "%deeper", *words))
        returned = self(f'call fastcc {kind} @"{name}"({given})')
        fault, *words = (
            self(f"extractvalue {kind} {returned}, {n}") for n in range(1 + result.size)
        )
        self._leave_unless(self.compare("eq", fault, "0"), fault)
        return Value(result, words)

    def return_words(self, words: Sequence[str]) -> None:
        kind, returned = result_type(self.result.size), "zeroinitializer"
        for index, word in enumerate(words, 1):
            returned = self(f"insertvalue {kind} {returned}, i64 {word}, {index}")
        self.end(f"ret {kind} {returned}")

    def idiom(self, write: Callable[..., Value], *operands: Value) -> Value:
        """Write code that recurs all through a program, as `write(writer, *operands)` does."""
        return write(self, *operands)

    # Variables and memory

    def variable(self, size: int) -> list[str]:
        """Return a pointer for each word of a new local variable."""
        first = len(self._slots)
        self._slots += [f"%s{first + n} = alloca i64" for n in range(size)]
        return [f"%s{first + n}" for n in range(size)]

    def mark(self, variable: str) -> None:
        """Note that the line just written has assigned the variable with this pointer."""
        if self._marks is not None and (mark := f"{variable}.set") not in self._marks:
            self._marks |= {mark}
            self._settings.append((len(self._lines) - 1, mark))

    def require_marked(self, variable: str, cause: str) -> None:
        """Fault if the variable is unassigned. Where it cannot be, this writes nothing."""
        if self._marks is not None and (mark := f"{variable}.set") not in self._marks:
            self._tested_marks[mark] = None
            self.require(self(f"load i1, ptr {mark}"), cause)

    def scratch(self, kind: str) -> str:
        """Return a pointer to a new local variable of one of LLVM's own types."""
        self._slots.append(f"%s{len(self._slots)} = alloca {kind}")
        return f"%s{len(self._slots) - 1}"

    def pointers(self, address: str, first: int, size: int) -> list[str]:
        """Return a pointer for each of some words that lie `first` words past an address."""
        base = self(f"inttoptr i64 {address} to ptr")
        offsets = range(first, first + size)
        return [self(f"getelementptr i64, ptr {base}, i64 {n}") if n else base for n in offsets]

    def load(self, pointers: Sequence[str]) -> list[str]:
        return [self(f"load i64, ptr {pointer}") for pointer in pointers]

    def store(self, pointers: Sequence[str], words: Sequence[str]) -> None:
        for pointer, word in zip(pointers, words, strict=True):
            self.write(f"store i64 {word}, ptr {pointer}")

    # What a survey is told (see `facts.py`). Here it adds nothing to the code

    def note(self, fact: str, word: str | None = None) -> None:
        """Say that a fact may have this value, or with no word, any value."""

    def recall(self, fact: str, word: str) -> str:
        """Return a word, which is one of a fact's values."""
        return word

    def keep(self, fact: str, pointers: Sequence[str], words: Sequence[str]) -> None:
        """Store a field, which need not be done if its fact is never recalled."""
        self.store(pointers, words)

    def one_of(self, condition: str, members: Sequence[Type], others: Sequence[Type]) -> str:
        """Return the condition, which says that a union holds one of `members`, not of `others`."""
        return condition

    # Between words and LLVM's own types

    def compare(self, test: str, a: str, b: str, kind: str = "i64") -> str:
        return self(f"icmp {test} {kind} {a}, {b}")

    def negated(self, condition: str) -> str:
        return self(f"xor i1 {condition}, true")

    def select(self, condition: str, yes: Sequence[str], no: Sequence[str]) -> list[str]:
        return [
            self(f"select i1 {condition}, i64 {a}, i64 {b}") for a, b in zip(yes, no, strict=True)
        ]

    def boolean(self, condition: str) -> Value:
        return Value(BOOL, (self(f"zext i1 {condition} to i64"),))

    def double(self, value: Value) -> str:
        return self(f"bitcast i64 {value.word} to double")

    def from_double(self, register: str) -> Value:
        return Value(FLOAT, (self(f"bitcast double {register} to i64"),))

    def i128(self, value: Value) -> str:
        if value.type != WIDE and not value.word.startswith("%"):
            return value.word
        if value.type != WIDE:
            return self(f"sext i64 {value.word} to i128")
        low, high = (self(f"zext i64 {word} to i128") for word in value.words)
        return self(f"or i128 {low}, {self(f'shl i128 {high}, 64')}")

    def from_i128(self, register: str) -> Value:
        halves = register, self(f"lshr i128 {register}, 64")
        return Value(WIDE, [self(f"trunc i128 {half} to i64") for half in halves])
