"""Preset errors say what is wrong, and at which file, line and key."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, Self

KeyPath = tuple[str | int, ...]
MAX_MISTAKES = 50
_MOST_CHOICES = 32


class Within(str):
    """This step of a key path enters the module of that name. `source` is the file that has it."""

    source: Any

    def __new__(cls, name: str, source: Any = None) -> Self:
        within = super().__new__(cls, name)
        within.source = source
        return within


def key_name(path: KeyPath) -> str:
    """Return a key path as messages spell it, with list entries counted from 1."""

    def spelt(key: str | int) -> str:
        if isinstance(key, Within):
            return f" -> modules.{key}"
        return f"[{key + 1}]" if isinstance(key, int) else f".{key}"

    return "".join(map(spelt, path)).removeprefix(".").removeprefix(" -> ")


class Mistake(NamedTuple):
    """A mistake is one problem in a preset, with as much of its location as is known."""

    cause: str
    path: KeyPath = ()
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}" if self.line else self.file
        parts = (place, key_name(self.path), self.cause)
        return ": ".join(_printable(part, 1000) for part in parts if part)


class PresetError(ValueError):
    """A preset, or something asked of one, is wrong. The message lists each mistake."""

    def __init__(self, *mistakes: Mistake | str, salvaged: Any = None) -> None:
        super().__init__(*mistakes)
        self.mistakes = [Mistake(m) if isinstance(m, str) else m for m in mistakes]
        # As much of the value as could be read, in which to look for more mistakes.
        self.salvaged = salvaged

    def __str__(self) -> str:
        return "\n".join(map(str, self.mistakes))

    def under(self, *path: str | int) -> Self:
        """Return a copy with `path` put before each key. Mistakes that have a file keep theirs."""
        return type(self)(
            *(m if m.file else m._replace(path=(*path, *m.path)) for m in self.mistakes)
        )


class LimitError(PresetError):
    """A size limit has been passed, which also ends the search for more mistakes."""


class Mistakes(list[Mistake]):
    """A list of mistakes is collected as a preset is read, so that all are reported at once."""

    def add(self, cause: str, *path: str | int) -> None:
        self.add_error(PresetError(cause), *path)

    def add_error(self, error: PresetError, *path: str | int) -> None:
        """Add an error's mistakes under `path`. Raises `LimitError` if the search must end."""
        self.extend(error.under(*path).mistakes)
        if isinstance(error, LimitError):
            raise LimitError(*self) from None
        if len(self) > MAX_MISTAKES:
            more = f"stopped looking after {MAX_MISTAKES} mistakes"
            raise LimitError(*self[:MAX_MISTAKES], more) from None

    @contextmanager
    def at(self, *path: str | int) -> Iterator[None]:
        """Catch a `PresetError` from the block, and add its mistakes under `path`."""
        try:
            yield
        except PresetError as error:
            self.add_error(error, *path)

    def raise_if_any(self, salvaged: Any = None) -> None:
        """Raise the collected mistakes as one error. `salvaged` is whatever could be read."""
        if self:
            raise PresetError(*self, salvaged=salvaged)


@contextmanager
def at_key(*path: str | int) -> Iterator[None]:
    """Put `path` before the keys of any `PresetError` that the block raises."""
    try:
        yield
    except PresetError as error:
        raise error.under(*path) from None


def _printable(text: str, longest: int) -> str:
    """Return the text as one short line, without characters that could control a terminal."""
    text = text if len(text) <= longest else f"{text[: longest - 3]}..."
    return "".join(letter if letter.isprintable() else " " for letter in text)


def shown(value: object) -> str:
    """Return a value as its writer would recognise it, short enough for a message."""
    if isinstance(value, dict | list | tuple):
        return "a table" if isinstance(value, dict) else "a list"
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    text = _printable(str(value).lower() if isinstance(value, bool) else str(value), 60)
    return f'"{text}"' if isinstance(value, str) else text


def cycle(names: Sequence[str]) -> str:
    """Return a message saying that these names form a cycle."""
    brief = names if len(names) <= 12 else [*names[:8], "...", *names[-2:]]
    return f"{' -> '.join(brief)} is a cycle"


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that `name` is probably a misspelling of, or None."""
    from difflib import get_close_matches

    name = str(name)[:100].lower()
    letters, spellings = set(name), {choice.lower(): choice for choice in sorted(known)[:2000]}
    # Comparing in full costs the square of the length, so first sift by something cheap.
    count = min(_MOST_CHOICES, 2**14 // (len(name) ** 2 + 1) + 1)
    likely = heapq.nsmallest(
        count, spellings, lambda c: len(letters ^ set(c)) + abs(len(c) - len(name))
    )
    begun = [choice for choice in likely if len(choice) > 2 and name.startswith(choice)]
    close = get_close_matches(name, likely, 1, 0.75) or begun or get_close_matches(name, likely, 1)
    return spellings[close[0]] if close else None


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Return a message that `name` is not a known `what`, with the nearest or the choices."""
    choices = sorted(known)
    if close := nearest(name, choices):
        hint = f'did you mean "{close}"?'
    elif choices:
        more = ["..."] * (len(choices) > _MOST_CHOICES)
        hint = f"choose from {', '.join([*choices[:_MOST_CHOICES], *more])}"
    else:
        hint = "there are none"
    return f"unknown {what} {shown(name)}; {hint}"


def dependency_order(needs: Mapping[str, Iterable[str]]) -> list[str]:
    """Return the names, each after those that it needs. Raises `PresetError` for a cycle."""
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        loop = error.args[1]
        raise PresetError(cycle(loop)).under(loop[0]) from None
