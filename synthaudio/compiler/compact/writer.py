"""A compact writer makes less code than the usual one, chiefly by not reporting faults."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import count

from synthaudio.compiler.subset.typesystem import NONE, Type
from synthaudio.compiler.subset.writer import Value, Writer

_ENDING = "unreachable\nfault:\nunreachable\ntrap:\ncall void @llvm.trap()\nunreachable\n}"


def _row(size: int) -> str:
    return "{" + ", ".join(["i64"] * size) + "}"


class CompactWriter(Writer):
    """In this writer's code a failed `assert` traps, and every other check is taken to hold."""

    lanes = 4
    padding = "undef"
    attributes = "optsize minsize"

    def text(self, name: str, parameters: int, is_inlined: bool, is_recursive: bool) -> str:
        """Return the whole function. LLVM chooses what to inline, and the stack has no limit."""
        return self._text(name, parameters, "")

    def _text(self, name: str, parameters: int, attributes: str) -> str:
        signature = ", ".join(["i64 %region", *(f"i64 %p{n}" for n in range(parameters))])
        head = f'{_row(self.result.size)} @"{name}"({signature}) {attributes} #0'
        body = "\n".join([*self._slots, "br label %b0", "b0:", *self._lines, _ENDING])
        # An offset that is known not to wrap becomes part of its load or store.
        body = body.replace("getelementptr", "getelementptr inbounds nuw")
        return f"define internal fastcc {head} {{\n{body}"

    @staticmethod
    def entry_text(symbol: str, inner: str) -> str:
        return f"""define i64 @{symbol}(i64 %region, i64 %words) #0 {{
            call fastcc {_row(0)} @"{inner}"(i64 %region, i64 %words)
            ret i64 0
            }}"""

    def insist(self, condition: str, cause: str) -> None:
        self.jump_unless(condition, "trap")

    def require_marked(self, variable: str, cause: str) -> None:
        pass

    def call(self, name: str, result: Type, words: Sequence[str]) -> Value:
        kind, given = _row(result.size), ", ".join(f"i64 {word}" for word in (self.region, *words))
        returned = self(f'call fastcc {kind} @"{name}"({given})')
        parts = [self(f"extractvalue {kind} {returned}, {n}") for n in range(result.size)]
        return Value(result, parts)

    def return_words(self, words: Sequence[str]) -> None:
        kind, returned = _row(self.result.size), "undef"
        for index, word in enumerate(words):
            returned = self(f"insertvalue {kind} {returned}, i64 {word}, {index}")
        self.end(f"ret {kind} {returned}")

    def idiom(self, write: Callable[..., Value], *operands: Value) -> Value:
        """Make an idiom a function. It is named after its text, so that all its uses share it."""
        inner, names = CompactWriter(NONE, self._number_fault), (f"%p{n}" for n in count())
        result = write(inner, *(Value(v.type, [next(names) for _ in v.words]) for v in operands))
        inner.result, words = result.type, [word for value in operands for word in value.words]
        inner.return_words(result.words)
        name = hashlib.sha256(inner._text("", len(words), "").encode()).hexdigest()[:16]
        self.helpers += [*inner.helpers, inner._text(name, len(words), "noinline")]
        return self.call(name, result.type, words)
