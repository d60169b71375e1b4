"""The player's JavaScript is minified here: it loses its comments and spaces, and gets short names.

No minifier installs with pip on every platform. This one reads only as much of the language as the
player uses: each statement ends in a semicolon, and an object has no methods.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from string import ascii_uppercase, digits
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<dropped> \s+ | //[^\n]* | /\*\*.*?\*/ )
    | /\*.*?\*/ | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | \d[\w.]* | \w+ | \.\.\.
    | => | [=!]==? | \+\+ | -- | .""",
    re.DOTALL | re.VERBOSE,
)
_TEMPLATE = re.compile(r".(?:\\.|[^`\\])*?(?:`|\$\{)", re.DOTALL)  # up to its end, or to a `${`
_REGEX = re.compile(r"/(?![/*])(?:\\.|\[[^]]*]|[^/])+/\w*")
_NUMBERS = re.compile(r"^const \[?([A-Z_, ]+)]? = \[?([\d., ]+)]?;", re.MULTILINE)  # to inline
_OURS = re.compile(r"[a-z_]\w*|[A-Z_]+")  # and so a class keeps its name
_RESERVED = frozenset(
    """async await break case catch class const continue default else export extends false for
    function if import in let new null of return static super switch this throw true try typeof
    undefined while URL addEventListener currentTime fetch globalThis registerProcessor
    removeEventListener setTimeout""".split()  # noqa: SIM905
)
_BEFORE_OBJECT = (*"(,=:[?&|", "...", "const", "let", "return")
_BEFORE_MEMBER = (*"{};", "static", "async", "get")
_LETTERS = "etnrsiaolcudhpmfgbvywkxjqz_$"  # the commonest first, as gzip spends least on those
_OBJECT, _CLASS = "object", "class"  # kinds of brace


class _Token(NamedTuple):
    text: str
    brackets: tuple[str, ...]  # those that are open around it


def _tokens(source: str) -> Iterator[_Token]:
    at, last, opened, is_class = 0, ";", list[str](), False
    while at < len(source):
        is_template = source[at] == "`" or (source[at] == "}" and opened[-1] == "${")
        is_regex = not re.match(r"[\w)\]]", last) and _REGEX.match(source, at)
        found = (_TEMPLATE if is_template else _REGEX if is_regex else _TOKEN).match(source, at)
        assert found
        text, at = found[0], found.end()
        if found.lastgroup == "dropped":
            continue
        if text[0] in ")]}":
            opened.pop()
        yield _Token(text, tuple(opened))
        if text == "{":
            is_object = last in _BEFORE_OBJECT or last.endswith("${")
            opened.append(_CLASS if is_class else _OBJECT if is_object else "{")
        elif text in "([" or (is_template and text.endswith("${")):
            opened.append(text[-2:])
        last, is_class = text, text == "class" or (is_class and text != "{")


def _is_variable(last: str, token: _Token, following: str) -> bool:
    inside = token.brackets[-1:]
    is_key = inside == (_OBJECT,) and last in "{," and following == ":"
    is_member = last == "." or (inside == (_CLASS,) and last in _BEFORE_MEMBER)
    return bool(_OURS.fullmatch(token.text)) and not (
        token.text in _RESERVED or is_key or is_member
    )


def _outer_names(tokens: list[_Token]) -> dict[str, str]:
    """Give a short name to all that the module declares. What it exports keeps its own."""
    shorts = iter([*ascii_uppercase, *(a + b for a in _LETTERS for b in digits)])
    names, statement = dict[str, str](), list[str]()
    for text, brackets in tokens:
        is_declared = statement[-1:] == ["function"] or (
            "const" in statement and "=" not in statement
        )
        if is_declared and _OURS.fullmatch(text):
            names[text] = text if "export" in statement else next(shorts)
        if not brackets:
            statement = [] if text in ";}" else [*statement, text]
    return names


def minified(source: str) -> str:
    """Return a module that does the same in fewer bytes."""
    tokens = [end := _Token(";", ()), *_tokens(_NUMBERS.sub("", source)), end]
    outer, inner, words = _outer_names(tokens), dict[str, str](), []
    for names, numbers in _NUMBERS.findall(source):
        outer |= zip(names.split(", "), numbers.split(", "), strict=True)
    for (last, _), token, (following, _) in zip(tokens, tokens[1:], tokens[2:], strict=False):
        word = text = token.text
        if _is_variable(last, token, following):
            word = outer.get(text) or inner.setdefault(text, _LETTERS[len(inner)])
            if token.brackets[-1:] == (_OBJECT,) and last in "{," and following in (*",}=",):
                word = f"{text}:{word}"
        # Each statement of the module, and each method, uses the same few names, as gzip likes.
        if text in ";}" and token.brackets in ((), (_CLASS,)):
            inner = {}
        if text + following not in (";}", ",}", ",)"):
            words.append(word)
    return "".join(a + " " * _would_join(a, b) for a, b in pairwise([*words, "\n"])) + "\n"


def _would_join(first: str, second: str) -> bool:
    return bool(re.fullmatch(r"\w\w|\+\+|--", first[-1] + second[0]))
