"""A survey finds the code that a program cannot need, given the data that it will start from.

It is LLVM's propagation of constants, run on a model of the program in which each fact is one
global variable. That takes all code to be dead and every fact to be fixed, and gives way only
where code that can run shows otherwise.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import count

from synthaudio.compiler import linkable
from synthaudio.compiler.compact.given import Facts
from synthaudio.compiler.compact.writer import CompactWriter
from synthaudio.compiler.subset import facts
from synthaudio.compiler.subset.translation import translate
from synthaudio.compiler.subset.typesystem import Type

_ANYTHING = "anything"  # a fact that may have any value
# These three instructions are the writer's own. The model and the program each replace them.
_NOTE = re.compile(r'note "(.+)" (.+)')
_RECALL = re.compile(r'= recall "(.+)" (.+)')
_KEEP = re.compile(r'keep "(.+)" (\d+) (.+)')
_BLOCK = re.compile(r"\n(b\d+:)(.*?)(?=\n(?:b\d+|fault):)", re.DOTALL)
_VISIT = re.compile(r"@visit\(i32 (\d+)\)")
_PROBE = re.compile(r'@"probe (.+)"\(\) \{\s*ret i64 (-?\d+)')


class _SurveyedWriter(CompactWriter):
    """This writer says where each fact is given a value, and where it is read."""

    def note(self, fact: str, word: str | None = None) -> None:
        self.write(f'note "{fact}" {word or self.recall(_ANYTHING, "0")}')

    def recall(self, fact: str, word: str) -> str:
        return self(f'recall "{fact}" {word}')

    def keep(self, fact: str, pointers: Sequence[str], words: Sequence[str]) -> None:
        for pointer, word in zip(pointers, words, strict=True):
            self.write(f'keep "{fact}" {len(words)} store i64 {word}, ptr {pointer}')

    def one_of(self, condition: str, members: Sequence[Type], others: Sequence[Type]) -> str:
        is_no_other = self(f"or i1 {condition}, {self.negated(self._is_any_present(others))}")
        return self(f"and i1 {is_no_other}, {self._is_any_present(members)}")

    def _is_any_present(self, members: Sequence[Type]) -> str:
        total = "0"
        for member in members:
            total = self(f"or i64 {total}, {self.recall(facts.presence_of(member), '1')}")
        return self.compare("ne", total, "0")

    def compare(self, test: str, a: str, b: str, kind: str = "i64") -> str:
        """Spell out that no index is under a length of 0, which LLVM's propagation misses."""
        result = super().compare(test, a, b, kind)
        if test != "ult":
            return result
        return self(f"and i1 {result}, {self.compare('ne', b, '0', kind)}")


def compact_text(classes: Iterable[type], given: Facts) -> str:
    """Return compact LLVM text for these classes, which is right only for data with these facts.

    It lacks the blocks that cannot run, and the stores to fields that nothing reads. So no other
    code may read a field, and no entry may be passed an object or a tuple outside that data.
    """
    text = translate(classes, _SurveyedWriter).text
    findings = linkable.with_constants_propagated(_model(text, {**given, _ANYTHING: None}))
    live, numbers = set(map(int, _VISIT.findall(findings))), count()
    text = _BLOCK.sub(lambda m: m[0] if next(numbers) in live else f"\n{m[1]}\nunreachable", text)
    read, fixed = {fact for fact, _ in _RECALL.findall(text)}, dict(_PROBE.findall(findings))

    def kept(found: re.Match[str]) -> str:
        fact, words, store = found.groups()
        return store if fact in read and (fact not in fixed or words != "1") else ""

    text = _KEEP.sub(kept, _NOTE.sub("", text))
    return _RECALL.sub(lambda m: f"= bitcast i64 {fixed.get(m[1], m[2])} to i64", text)


def _model(text: str, given: Facts) -> str:
    """Return a model that calls `visit` in each block, and has a probe that returns each fact."""
    lines, numbers = ["declare void @visit(i32)"], count()
    for fact in sorted({fact for fact, _ in _RECALL.findall(text) + _NOTE.findall(text)}):
        first = given.get(fact, 0 if facts.begins_at_zero(fact) else "undef")
        variable = "external global i64" if first is None else f"internal global i64 {first}"
        probe = f'define i64 @"probe {fact}"() {{\n%v = load i64, ptr @"{fact}"\nret i64 %v\n}}'
        lines += [f'@"{fact}" = {variable}', probe]
    text = _BLOCK.sub(lambda m: f"\n{m[1]}\ncall void @visit(i32 {next(numbers)}){m[2]}", text)
    text = _RECALL.sub(r'= load i64, ptr @"\1"', _KEEP.sub("", text))
    return "\n".join([*lines, _NOTE.sub(r'store i64 \2, ptr @"\1"', text)])
